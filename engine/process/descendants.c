#include "engine/process/descendants.h"

#include "engine/base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_STEPS_UP = 4096
};

#define SKIP_4 "%*s %*s %*s %*s "

/* A process whose first thread has ended shows as a zombie, though its other threads run. */
static bool read_running(pid_t pid, Descendant *process)
{
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[MAX(size, 0)] = '\0';
    const char *after_name = strrchr(text, ')');
    char state;
    int threads;
    unsigned long long start;
    if (!after_name ||
        sscanf(after_name, ") %c %d %d %d " SKIP_4 SKIP_4 SKIP_4 "%*s %d %*s %llu", &state,
               &process->parent, &process->group, &process->session, &threads, &start) != 6)
        return false;
    process->pid = pid;
    process->start_ticks = start;
    return state != 'Z' || threads > 1;
}

/* When an ancestor ends during the climb, the process has a new parent, and the climb restarts. */
static bool read_descendant(pid_t pid, const Descendant *root, Descendant *process)
{
    Descendant above = {0};
    for (int step = 0; step < MAX_STEPS_UP; step++) {
        if (!above.pid || !read_running(above.parent, &above)) {
            if (!read_running(pid, process))
                return false;
            above = *process;
        }
        if (above.parent == root->pid)
            return true;
        if (above.parent <= 1 || above.start_ticks < root->start_ticks)
            return false;
    }
    return false;
}

static bool proc_is_ours(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

void descendants_visit(pid_t root, void (*visit)(void *context, const Descendant *process),
                       void *context)
{
    Descendant top, process;
    if (!proc_is_ours() || !read_running(root, &top))
        return;
    int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    _Alignas(struct dirent64) char entries[8192];
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size;) {
            const struct dirent64 *entry = (const void *)at;
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            if (pid > 0 && read_descendant(pid, &top, &process))
                visit(context, &process);
            at += entry->d_reclen;
        }
    }
    close(folder);
}
