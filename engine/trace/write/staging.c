#include "engine/trace/write/staging.h"

#include "engine/base/files.h"
#include "engine/trace/folder.h"

#include <unistd.h>

bool staging_begin(Staging *staging, const char *folder, Error *error)
{
    *staging = (Staging){.folder = string_copy(folder), .created_folder = !path_exists(folder)};
    if (!folder_create(folder, error))
        return false;
    char *path = path_join(folder, ".new-XXXXXX");
    if (!mkdtemp(path)) {
        error_from_errno(error, "cannot write in %s", folder);
        free(path);
        return false;
    }
    staging->path = path;
    return true;
}

bool staging_commit(Staging *staging, Error *error)
{
    StringList names = {0};
    bool ok =
        folder_list(staging->path, &names, error) && trace_folder_clear(staging->folder, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *from = path_join(staging->path, names.items[i]);
        char *to = path_join(staging->folder, names.items[i]);
        if (rename(from, to) != 0)
            ok = error_from_errno(error, "cannot create %s", to);
        free(from);
        free(to);
    }
    string_list_free(&names);
    staging->created_folder = staging->created_folder && !ok;
    return ok;
}

void staging_end(Staging *staging)
{
    if (staging->path)
        path_remove_tree(staging->path, NULL);
    if (staging->created_folder)
        rmdir(staging->folder);
    free(staging->path);
    free(staging->folder);
    *staging = (Staging){0};
}
