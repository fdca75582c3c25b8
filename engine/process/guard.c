#include "engine/process/guard.h"

#include "engine/base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHECK_MS = 20,
    DESCRIPTORS_CLOSED_BY_HAND = 4096
};

static void close_all_but_stdin(void)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 1U, ~0U, 0U) == 0)
        return;
#endif
    for (int fd = 1; fd < DESCRIPTORS_CLOSED_BY_HAND; fd++)
        close(fd);
}

static void stop_orphaned_group(pid_t group, uint64_t grace_ns)
{
    setpgid(0, 0);
    kill(-group, SIGTERM);
    kill(-group, SIGCONT);
    for (uint64_t waited = 0; waited < grace_ns; waited += CHECK_MS * NS_PER_MS) {
        if (kill(-group, 0) != 0)
            return;
        poll(NULL, 0, CHECK_MS);
    }
    kill(-group, SIGKILL);
}

/* Runs after a fork, with every signal blocked. A byte from the parent dismisses it. */
_Noreturn static void keep_guard(int socket, pid_t group, uint64_t grace_ns)
{
    prctl(PR_SET_NAME, "callsight-guard");
    dup2(socket, STDIN_FILENO);
    close_all_but_stdin();
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    struct pollfd sources[] = {{STDIN_FILENO, POLLIN},
                               {signalfd(-1, &interrupt, SFD_NONBLOCK), POLLIN}};
    while (!sources[0].revents) {
        poll(sources, COUNT_OF(sources), -1);
        struct signalfd_siginfo received;
        while (read(sources[1].fd, &received, sizeof received) > 0)
            if (received.ssi_code == SI_KERNEL)
                send(STDIN_FILENO, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    }
    char dismissal;
    if (read(STDIN_FILENO, &dismissal, 1) != 1)
        stop_orphaned_group(group, grace_ns);
    _exit(0);
}

bool guard_start(Guard *guard, pid_t group, bool joins_group, uint64_t grace_ns, Error *error)
{
    *guard = (Guard){.group = group, .socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(error, "cannot start a process");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        keep_guard(ends[1], group, grace_ns);
    if (pid < 0)
        error_from_errno(error, "cannot start a process");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    setpgid(pid, joins_group ? group : pid);
    guard->pid = pid;
    guard->socket = ends[0];
    return true;
}

int guard_take_interrupts(Guard *guard)
{
    char reports[16];
    ssize_t count = recv(guard->socket, reports, sizeof reports, MSG_DONTWAIT);
    if (count > 0)
        return (int)count;
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : -1;
}

bool guard_dismiss(Guard *guard)
{
    if (!guard->pid)
        return false;
    send(guard->socket, "", 1, MSG_NOSIGNAL);
    kill(guard->pid, SIGCONT);
    TEMP_FAILURE_RETRY(waitpid(guard->pid, NULL, 0));
    bool was_interrupted = guard_take_interrupts(guard) > 0;
    close(guard->socket);
    *guard = (Guard){.socket = -1};
    return was_interrupted;
}

/* A process whose first thread has ended shows as a zombie, though its other threads run. */
static bool is_running(pid_t pid)
{
    char text[512];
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
    return after_name &&
           sscanf(after_name,
                  ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d", &state,
                  &threads) == 2 &&
           (state != 'Z' || threads > 1);
}

bool guard_group_is_running(const Guard *guard)
{
    DIR *processes = kill(-guard->group, 0) == 0 ? opendir("/proc") : NULL;
    if (!processes)
        return false;
    bool found = false;
    for (struct dirent *entry; !found && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        found = pid > 0 && pid != guard->pid && getpgid(pid) == guard->group && is_running(pid);
    }
    closedir(processes);
    return found;
}
