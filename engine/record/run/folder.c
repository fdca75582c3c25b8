#include "engine/record/run/folder.h"

#include "engine/base/files.h"
#include "engine/trace/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_kept(const RunFolder *folder, char *const *name)
{
    return folder->kept.count &&
           bsearch(name, folder->kept.items, folder->kept.count, sizeof *name, compare_names);
}

static bool move_trace(const char *from, const char *to, Error *error)
{
    StringList names = {0};
    bool ok = trace_folder_list(from, &names, error) && (!names.count || folder_create(to, error));
    for (size_t i = 0; ok && i < names.count; i++) {
        char *old_path = path_join(from, names.items[i]), *new_path = path_join(to, names.items[i]);
        ok = rename(old_path, new_path) == 0 ||
             error_from_errno(error, "cannot remove %s", old_path);
        free(old_path);
        free(new_path);
    }
    string_list_free(&names);
    return ok;
}

/* A file system without locks does without. */
static bool lock(RunFolder *folder, bool is_shared, Error *error)
{
    folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    folder->is_ours = folder->lock < 0 ||
                      flock(folder->lock, (is_shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0 ||
                      errno != EWOULDBLOCK;
    return folder->is_ours ||
           error_set(error, ERROR_SYSTEM, "another run is recording into %s", folder->path);
}

bool run_folder_open(RunFolder *folder, const char *path, bool keep, Error *error)
{
    *folder = (RunFolder){.path = string_copy(path),
                          .aside = path_join(path, ".earlier-trace"),
                          .lock = -1,
                          .was_created = !path_exists(path)};
    bool ok = folder_create(path, error) && (access(path, W_OK | X_OK) == 0 ||
                                             error_from_errno(error, "cannot write in %s", path));
    if (!ok || !lock(folder, keep, error))
        return error_hint(error, "choose another folder for the trace with --dir");
    unlink(folder->aside); /* never a folder; through a link, another trace would be removed */
    /* A run that was killed may have left the earlier trace aside. */
    if (trace_folder_has_trace(path))
        trace_folder_clear(folder->aside, NULL);
    ok = move_trace(folder->aside, path, error) && trace_folder_list(path, &folder->kept, error);
    ARRAY_SORT(&folder->kept, compare_names);
    return ok;
}

bool run_folder_make_room(RunFolder *folder, bool keep, Error *error)
{
    if (keep)
        return true;
    if (!move_trace(folder->path, folder->aside, error))
        return false;
    string_list_free(&folder->kept);
    return true;
}

bool run_folder_has_new_trace(RunFolder *folder)
{
    if (folder->has_new_trace)
        return true;
    StringList names = {0};
    trace_folder_list(folder->path, &names, NULL);
    ARRAY_EACH(name, &names) {
        TraceName parsed;
        if (trace_name_parse(*name, &parsed) && !trace_name_is_side_file(&parsed) &&
            !is_kept(folder, name))
            folder->has_new_trace = true;
    }
    string_list_free(&names);
    if (folder->has_new_trace)
        trace_folder_clear(folder->aside, NULL);
    return folder->has_new_trace;
}

static void remove_new_side_files(const RunFolder *folder)
{
    StringList names = {0};
    trace_folder_list(folder->path, &names, NULL);
    ARRAY_EACH(name, &names) {
        TraceName parsed;
        char *path = path_join(folder->path, *name);
        if (trace_name_parse(*name, &parsed) && trace_name_is_side_file(&parsed) &&
            !is_kept(folder, name))
            unlink(path);
        free(path);
    }
    string_list_free(&names);
}

void run_folder_close(RunFolder *folder)
{
    if (folder->is_ours && !folder->has_new_trace) {
        remove_new_side_files(folder);
        move_trace(folder->aside, folder->path, NULL);
    }
    if (folder->is_ours)
        rmdir(folder->aside);
    if (folder->is_ours && folder->was_created && !folder->has_new_trace)
        rmdir(folder->path);
    if (folder->lock >= 0)
        close(folder->lock);
    string_list_free(&folder->kept);
    free(folder->path);
    free(folder->aside);
}
