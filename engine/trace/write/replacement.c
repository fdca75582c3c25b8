#include "engine/trace/write/replacement.h"

#include "engine/base/files.h"
#include "engine/trace/folder.h"
#include "engine/trace/probe.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *folder;
    char *hidden, *staging, *aside, *replaced;
} Paths;

static Paths paths_in(const char *folder)
{
    char *hidden = path_join(folder, REPLACEMENT_FOLDER);
    return (Paths){folder, hidden, path_join(folder, REPLACEMENT_STAGING),
                   path_join(hidden, "aside"), path_join(hidden, "replaced")};
}

static void paths_free(Paths *paths)
{
    free(paths->hidden);
    free(paths->staging);
    free(paths->aside);
    free(paths->replaced);
}

/* Through a link, the files of another folder would be moved. */
static bool is_real_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool move_files(const char *from, const char *to,
                       bool (*list)(const char *folder, StringList *names, Error *error),
                       Error *error)
{
    StringList names = {0};
    bool ok = list(from, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *old_path = path_join(from, names.items[i]), *new_path = path_join(to, names.items[i]);
        ok = is_real_folder(old_path) || rename(old_path, new_path) == 0 || errno == ENOENT ||
             error_from_errno(error, "cannot move %s to %s", old_path, to);
        free(old_path);
        free(new_path);
    }
    string_list_free(&names);
    return ok;
}

bool replacement_put_aside(const char *folder, Error *error)
{
    Paths paths = paths_in(folder);
    bool ok =
        move_files(folder, paths.hidden, trace_folder_list, error) &&
        (mkdir(paths.aside, S_IRWXU) == 0 || error_from_errno(error, "cannot write in %s", folder));
    paths_free(&paths);
    return ok;
}

bool replacement_has_earlier_trace(const char *folder)
{
    char *hidden = path_join(folder, REPLACEMENT_FOLDER);
    bool has_one = trace_folder_has_trace(hidden);
    free(hidden);
    return has_one;
}

/* Where there is nothing to lose, an empty trace stays too, since its notices say why it is. */
bool replacement_recording_wins(const char *folder)
{
    return replacement_has_earlier_trace(folder) ? trace_has_content(folder, NULL)
                                                 : trace_folder_has_trace(folder);
}

static bool decide(const Paths *paths, Error *error)
{
    bool is_staged = is_real_folder(paths->staging);
    if (is_staged && !move_files(paths->staging, paths->folder, folder_list, error))
        return false;
    bool is_replaced = is_staged || replacement_recording_wins(paths->folder);
    if (!is_replaced && !trace_folder_clear(paths->folder, error))
        return false;
    return (is_replaced ? rename(paths->aside, paths->replaced) : rmdir(paths->aside)) == 0 ||
           error_from_errno(error, "cannot write in %s", paths->hidden);
}

bool replacement_settle(const char *folder, Error *error)
{
    Paths paths = paths_in(folder);
    bool ok = true;
    if (is_real_folder(paths.hidden)) {
        ok = !path_exists(paths.aside) || decide(&paths, error);
        if (ok)
            ok = path_exists(paths.replaced)
                     ? trace_folder_clear(paths.hidden, error)
                     : move_files(paths.hidden, folder, trace_folder_list, error);
    }
    ok = ok && path_remove_tree(paths.hidden, error);
    paths_free(&paths);
    return ok;
}
