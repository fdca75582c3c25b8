#include "engine/session/watch.h"

#include "engine/base/files.h"

#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

void folder_watch_open(FolderWatch *watch)
{
    *watch = (FolderWatch){inotify_init1(IN_NONBLOCK | IN_CLOEXEC), -1, -1, NULL};
}

void folder_watch_close(FolderWatch *watch)
{
    if (watch->events >= 0)
        close(watch->events);
    free(watch->folder);
}

/* Empties the queue, and says whether any of it was about the folder. */
static bool take_events(const FolderWatch *watch)
{
    _Alignas(struct inotify_event) char buffer[4096];
    bool is_ours = false;
    for (ssize_t size; (size = read(watch->events, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;
            is_ours |= event->wd != watch->parent_watch ||
                       (event->len && string_equal(event->name, path_base_name(watch->folder)));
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

void folder_watch_arm(FolderWatch *watch, const char *folder)
{
    if (watch->events < 0)
        return;
    free(watch->folder);
    watch->folder = path_absolute(folder);
    char *parent = path_folder(watch->folder);
    uint32_t names = IN_CREATE | IN_DELETE | IN_MOVE;
    replace_watch(watch, &watch->parent_watch, parent, names);
    take_events(watch);
    replace_watch(watch, &watch->folder_watch, watch->folder, names | IN_MODIFY | IN_CLOSE_WRITE);
    free(parent);
}

void folder_watch_wait(FolderWatch *watch, int interrupt)
{
    struct pollfd sources[] = {{interrupt, POLLIN}, {watch->events, POLLIN}};
    int timeout_ms = watch->events < 0 ? 1000 : -1;
    while (poll(sources, COUNT_OF(sources), timeout_ms) > 0 && !sources[0].revents &&
           !take_events(watch))
        continue;
}
