/* Sleeps until a folder changes, appears or disappears, so that an idle session uses no CPU. */
#ifndef ENGINE_SESSION_WATCH_H
#define ENGINE_SESSION_WATCH_H

#include <stdbool.h>

typedef struct {
    int events;                     /* an inotify descriptor, or -1 where there is none to be had */
    int folder_watch, parent_watch; /* the parent is the nearest that exists */
    char *awaited;                  /* its entry on the way to the folder */
} FolderWatch;

void folder_watch_open(FolderWatch *watch);
void folder_watch_close(FolderWatch *watch);
/* Forgets earlier changes, and watches this folder from now on. It need not exist. */
void folder_watch_arm(FolderWatch *watch, const char *folder);
/* Returns on a change, or when `interrupt` is readable. Without inotify, after a second. */
void folder_watch_wait(FolderWatch *watch, int interrupt);

#endif
