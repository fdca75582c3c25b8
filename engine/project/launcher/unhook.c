#include "engine/project/launcher/unhook.h"

#include "engine/symbols/hook_sites.h"

#include <fcntl.h>
#include <unistd.h>

static bool undo_calls(const char *path, const HookSites *found, const bool *is_selected,
                       Error *error)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0;
    for (size_t i = 0; ok && i < found->calls.count; i++) {
        const HookSite *call = &found->calls.items[i];
        if (call->owner != NO_ID && !is_selected[call->owner])
            ok = pwrite(fd, call->branch.undone, call->branch.size, (off_t)call->file_offset) ==
                 call->branch.size;
    }
    if (fd >= 0 && close(fd) != 0)
        ok = false;
    return ok || error_from_errno(error, "cannot write %s", path);
}

bool unhook_binary(const char *path, const Selection *selection, Error *error)
{
    HookSites found;
    bool ok = hook_sites_find(&found, path, error);
    bool *is_selected = memory_alloc(found.owners.count + 1, sizeof *is_selected);
    for (size_t i = 0; i < found.owners.count; i++) {
        const HookOwner *owner = &found.owners.items[i];
        is_selected[i] = selection_has_function(
            selection, (FunctionPlace){owner->name, owner->file, owner->unit});
    }
    ok = ok && (found.calls.count == 0 || undo_calls(path, &found, is_selected, error));
    free(is_selected);
    hook_sites_free(&found);
    return ok;
}
