#include "engine/process/scratch.h"

#include "engine/base/files.h"
#include "engine/base/private_files.h"
#include "engine/process/helper.h"

static void remove_folder(void *folder)
{
    path_remove_tree(folder, NULL);
}

const char *scratch_folder(Scratch *scratch, Error *error)
{
    if (scratch->folder)
        return scratch->folder;
    char *folder = path_join(temporary_folder(), "callsight-XXXXXX");
    if (!mkdtemp(folder)) {
        error_from_errno(error, "cannot make a temporary folder in %s", temporary_folder());
        error_hint(error, "set TMPDIR to a folder that can be written");
        free(folder);
        return NULL;
    }
    scratch->janitor = helper_start_janitor(-1, &scratch->lifeline, remove_folder, folder);
    return scratch->folder = folder;
}

void scratch_remove(Scratch *scratch)
{
    if (scratch->folder)
        remove_folder(scratch->folder);
    if (scratch->janitor > 0)
        helper_dismiss(scratch->janitor, scratch->lifeline);
    free(scratch->folder);
    *scratch = (Scratch){0};
}
