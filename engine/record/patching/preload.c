#include "engine/record/patching/preload.h"

#include "engine/base/embedded.h"
#include "engine/base/hash.h"
#include "engine/base/private_files.h"

#include <inttypes.h>
#include <sys/statvfs.h>

static bool check_folder(const char *folder, Error *error)
{
    struct statvfs system;
    if (strpbrk(folder, " :$"))
        error_set(error, ERROR_UNSUPPORTED,
                  "the loader cannot preload from %s, as the path has a "
                  "space, a colon or a dollar sign",
                  folder);
    else if (statvfs(folder, &system) == 0 && (system.f_flag & ST_NOEXEC))
        error_set(error, ERROR_UNSUPPORTED, "%s is on a file system that runs no code", folder);
    else
        return true;
    return error_hint(error, "set CALLSIGHT_HOME to another folder");
}

char *preload_variable(Error *error)
{
    const EmbeddedFile *library = embedded_find("libcallsight-preload.so");
    char *folder = private_home_folder("cache", error), *variable = NULL;
    if (!folder)
        return NULL;
    char *path = string_format("%s/libcallsight-preload-%016" PRIx64 ".so", folder,
                               hash_bytes(HASH_SEED, library->data, library->size));
    const char *others = getenv("LD_PRELOAD");
    if (check_folder(folder, error) &&
        (path_exists(path) || private_file_write(path, library->data, library->size, error)))
        variable =
            string_format("LD_PRELOAD=%s%s%s", path, others ? ":" : "", others ? others : "");
    free(path);
    free(folder);
    return variable;
}
