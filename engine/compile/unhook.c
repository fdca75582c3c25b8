#include "engine/compile/unhook.h"

#include "engine/base/hash.h"
#include "engine/compile/cache.h"
#include "engine/symbols/hook_sites.h"
#include "engine/symbols/hookless.h"
#include "engine/symbols/selection_note.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define REMINDER "-finstrument-functions-exclude-function-list=" SELECTION_MARK

/* The selection last read from the cache: the functions of a unit come together. */
typedef struct {
    uint64_t key;
    Selection *selection;
} Recalled;

static char *kept_path(uint64_t key, Error *error)
{
    char *folder = cache_folder(error);
    char *path = folder ? string_format("%s/selection-%016" PRIx64, folder, key) : NULL;
    free(folder);
    return path;
}

bool unhook_add_reminder(const Selection *selection, StringList *command, Error *error)
{
    uint64_t key = hash_string(selection_digest(selection), selection_root(selection));
    char *path = kept_path(key, error);
    bool ok = path && (access(path, F_OK) == 0 || selection_save(selection, path, error));
    string_list_addf(command, REMINDER "%016" PRIx64, key);
    free(path);
    return ok;
}

/* NULL if the unit has none, or if the cache has lost it. */
static const Selection *recall(Recalled *recalled, const char *producer)
{
    const char *flag = producer ? strstr(producer, REMINDER) : NULL;
    if (!flag)
        return NULL;
    uint64_t key = strtoull(flag + strlen(REMINDER), NULL, 16);
    if (key != recalled->key) {
        Error ignored;
        char *path = kept_path(key, &ignored);
        selection_free(recalled->selection);
        *recalled = (Recalled){key, path ? selection_restore(path, &ignored) : NULL};
        free(path);
    }
    return recalled->selection;
}

/* Long no-ops cost less than the jump over a function's room. The call may have a prefix. */
static bool undo_room(int fd, const HookSite *call)
{
    static const char no_ops[] =
        "\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0"
        "\x66\x2e\x0f\x1f\x84\0\0\0\0\0";
    _Static_assert(sizeof no_ops == sizeof TRACE_ROOM, "they fill the room");
    char before[TRACE_ROOM_SIZE + 1];
    off_t start = (off_t)(call->file_offset - sizeof before);
    const char *room = pread(fd, before, sizeof before, start) == sizeof before
                           ? memmem(before, sizeof before, TRACE_ROOM, TRACE_ROOM_SIZE)
                           : NULL;
    return !room || pwrite(fd, no_ops, TRACE_ROOM_SIZE, start + (room - before)) == TRACE_ROOM_SIZE;
}

static bool undo_calls(const char *path, const HookSites *found, const bool *is_selected,
                       Error *error)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    bool ok = fd >= 0;
    for (size_t i = 0; ok && i < found->calls.count; i++) {
        const HookSite *call = &found->calls.items[i];
        if (call->owner != NO_ID && !is_selected[call->owner])
            ok = pwrite(fd, call->branch.undone, call->branch.size, (off_t)call->file_offset) ==
                     call->branch.size &&
                 undo_room(fd, call);
    }
    if (fd >= 0 && close(fd) != 0)
        ok = false;
    return ok || error_from_errno(error, "cannot write %s", path);
}

bool unhook_binary(const char *path, const Selection *selection, Error *error)
{
    StringList lines = selection_lines(selection);
    bool is_noted = selection_note_write(path, &lines, error);
    string_list_free(&lines);
    if (!is_noted)
        return false;
    bool has_own_rules = !selection_is_everything(selection);
    if (!has_own_rules && !hook_sites_have_flag(path, REMINDER))
        return true;
    HookSites found;
    Recalled recalled = {0};
    bool ok = hook_sites_find(&found, path, error);
    bool *is_selected = memory_alloc(found.owners.count + 1, sizeof *is_selected);
    for (size_t i = 0; i < found.owners.count; i++) {
        const HookOwner *owner = &found.owners.items[i];
        const Selection *rules = has_own_rules ? selection : recall(&recalled, owner->producer);
        is_selected[i] =
            !rules ||
            selection_has_function(rules, (FunctionPlace){owner->name, owner->file, owner->unit});
    }
    ok = ok && (found.calls.count == 0 || undo_calls(path, &found, is_selected, error));
    selection_free(recalled.selection);
    free(is_selected);
    hook_sites_free(&found);
    return ok;
}
