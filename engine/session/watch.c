#include "engine/session/watch.h"

#include "engine/base/files.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#define CHANGES_OF_NAMES (IN_CREATE | IN_DELETE | IN_MOVE)

void folder_watch_open(FolderWatch *watch)
{
    *watch = (FolderWatch){inotify_init1(IN_NONBLOCK | IN_CLOEXEC), -1, -1, NULL};
}

void folder_watch_close(FolderWatch *watch)
{
    if (watch->events >= 0)
        close(watch->events);
    free(watch->awaited);
}

/* Empties the queue, and says whether any of it was about the folder. */
static bool take_events(const FolderWatch *watch)
{
    _Alignas(struct inotify_event) char buffer[4096];
    bool is_ours = false;
    for (ssize_t size; (size = read(watch->events, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;
            is_ours |= event->wd != watch->parent_watch || !event->len ||
                       string_equal(event->name, path_base_name(watch->awaited));
            at += sizeof *event + event->len;
        }
    }
    return is_ours;
}

static void replace_watch(const FolderWatch *watch, int *slot, const char *path, uint32_t mask)
{
    int fresh = inotify_add_watch(watch->events, path, mask);
    if (*slot >= 0 && *slot != fresh)
        inotify_rm_watch(watch->events, *slot);
    *slot = fresh;
}

/* The longest start of an absolute path whose parent exists. The caller frees it. */
static char *first_missing_or_last(const char *path)
{
    char *entry = string_copy(path), *parent = path_folder(entry);
    while (!path_is_folder(parent) && !string_equal(parent, entry)) {
        free(entry);
        entry = parent;
        parent = path_folder(entry);
    }
    free(parent);
    return entry;
}

/* False if folders on the way came or went meanwhile. */
static bool watch_nearest_parent(FolderWatch *watch, const char *folder)
{
    free(watch->awaited);
    watch->awaited = first_missing_or_last(folder);
    char *parent = path_folder(watch->awaited);
    replace_watch(watch, &watch->parent_watch, parent, CHANGES_OF_NAMES | IN_MOVE_SELF);
    take_events(watch);
    char *now = first_missing_or_last(folder);
    bool is_same = string_equal(now, watch->awaited);
    free(now);
    free(parent);
    return is_same;
}

void folder_watch_arm(FolderWatch *watch, const char *folder)
{
    if (watch->events < 0)
        return;
    char *path = path_absolute(folder);
    while (!watch_nearest_parent(watch, path))
        continue;
    replace_watch(watch, &watch->folder_watch, path, CHANGES_OF_NAMES | IN_MODIFY | IN_CLOSE_WRITE);
    free(path);
}

void folder_watch_wait(FolderWatch *watch, int interrupt)
{
    struct pollfd sources[] = {{interrupt, POLLIN}, {watch->events, POLLIN}};
    int timeout_ms = watch->events < 0 ? 1000 : -1;
    while (poll(sources, COUNT_OF(sources), timeout_ms) > 0 && !sources[0].revents &&
           !take_events(watch))
        continue;
}
