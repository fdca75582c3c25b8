#include "engine/process/helper.h"

#include "engine/base/memory.h"
#include "engine/process/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    DESCRIPTORS_CLOSED_BY_HAND = 4096
};

pid_t helper_fork(const char *name, int *socket)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        prctl(PR_SET_NAME, name);
    else
        pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[pid != 0]);
    *socket = ends[pid == 0];
    if (pid < 0)
        close(*socket);
    return pid;
}

void helper_close_others(const int *kept, size_t count)
{
    int end = 0;
    for (size_t i = 0; i < count; i++)
        end = MAX(end, kept[i] + 1);
    bool is_rest_closed = false;
#ifdef SYS_close_range
    is_rest_closed = syscall(SYS_close_range, (unsigned)end, ~0U, 0U) == 0;
#endif
    for (int fd = 0; fd < end || (!is_rest_closed && fd < DESCRIPTORS_CLOSED_BY_HAND); fd++) {
        bool is_kept = false;
        for (size_t i = 0; i < count; i++)
            is_kept |= kept[i] == fd;
        if (!is_kept)
            close(fd);
    }
}

pid_t helper_start_janitor(int kept, int *lifeline, void (*tidy)(void *context), void *context)
{
    pid_t pid = helper_fork("callsight-tidy", lifeline);
    if (pid > 0)
        setpgid(pid, pid);
    if (pid != 0)
        return pid;
    helper_close_others((int[]){*lifeline, kept}, 2);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){*lifeline, POLLIN}, 1, -1));
    tidy(context);
    _exit(0);
}

void helper_dismiss(pid_t pid, int socket)
{
    kill(pid, SIGKILL);
    child_wait(pid);
    close(socket);
}
