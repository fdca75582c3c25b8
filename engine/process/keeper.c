#include "engine/process/keeper.h"

#include "engine/base/units.h"
#include "engine/process/descendants.h"
#include "engine/process/helper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHECK_MS = 10
};

typedef struct {
    const Keeper *keeper;
    pid_t session; /* the keeper's */
    int number;
    bool spares_daemons;
    KeeperCensus census;
} Signalling;

static void signal_one(void *context, const Descendant *process)
{
    Signalling *signalling = context;
    const Keeper *keeper = signalling->keeper;
    bool is_daemon = process->session != signalling->session && process->session != keeper->program;
    *(is_daemon ? &signalling->census.daemon : &signalling->census.member) = process->pid;
    if ((process->group != keeper->pid || signalling->number == SIGKILL) &&
        !(is_daemon && signalling->spares_daemons))
        kill(process->pid, signalling->number);
}

/* The job's own group is signalled as one, but for SIGKILL, which would end the keeper too. */
KeeperCensus keeper_signal(const Keeper *keeper, int number, bool spares_daemons)
{
    Signalling signalling = {keeper, getsid(keeper->pid), number, spares_daemons};
    if (number != SIGKILL)
        kill(-keeper->pid, number);
    descendants_visit(keeper->pid, signal_one, &signalling);
    return signalling.census;
}

static void send_report(const Keeper *keeper, KeeperReport report)
{
    report.time_ns = clock_now_ns();
    send(keeper->socket, &report, sizeof report, MSG_NOSIGNAL);
}

static int open_signal(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    return signalfd(-1, &one, SFD_NONBLOCK);
}

static void report_interrupts(const Keeper *keeper, int interrupts)
{
    struct signalfd_siginfo received;
    while (read(interrupts, &received, sizeof received) > 0)
        if (received.ssi_code == SI_KERNEL)
            send_report(keeper, (KeeperReport){REPORT_INTERRUPTED});
}

/* False once there is no child left. A Ctrl-C is reported before the death that it causes. */
static bool reap(const Keeper *keeper, int interrupts)
{
    for (;;) {
        KeeperReport report = {0};
        pid_t pid = wait4(-1, &report.value, WNOHANG | WUNTRACED | __WALL, &report.usage);
        report_interrupts(keeper, interrupts);
        if (pid <= 0)
            return pid == 0;
        report.kind = WIFSTOPPED(report.value) ? REPORT_STOPPED : REPORT_EXITED;
        if (report.kind == REPORT_STOPPED)
            report.value = WSTOPSIG(report.value);
        if (pid == keeper->program)
            send_report(keeper, report);
    }
}

static void stop_orphaned_job(const Keeper *keeper, uint64_t grace_ns)
{
    keeper_signal(keeper, SIGTERM, false);
    keeper_signal(keeper, SIGCONT, false);
    for (uint64_t start = clock_now_ns(), passed = 0;
         reap(keeper, -1) && passed < grace_ns + KILL_PATIENCE_NS;
         passed = clock_now_ns() - start) {
        if (passed >= grace_ns)
            keeper_signal(keeper, SIGKILL, false);
        poll(NULL, 0, CHECK_MS);
    }
    kill(-keeper->pid, SIGKILL);
}

_Noreturn static void keep(const Keeper *keeper, const JobOptions *options)
{
    const int kept[] = {keeper->socket, options->held_open ? options->held_open : -1};
    helper_close_others(kept, COUNT_OF(kept));
    send_report(keeper, (KeeperReport){REPORT_STARTED, keeper->program});
    struct pollfd sources[] = {
        {keeper->socket, POLLIN}, {open_signal(SIGINT), POLLIN}, {open_signal(SIGCHLD), POLLIN}};
    while (!sources[0].revents) {
        struct signalfd_siginfo received;
        while (read(sources[2].fd, &received, sizeof received) > 0)
            continue;
        if (!reap(keeper, sources[1].fd))
            send_report(keeper, (KeeperReport){REPORT_EMPTY});
        poll(sources, COUNT_OF(sources), -1);
    }
    stop_orphaned_job(keeper, options->grace_ns);
    _exit(0);
}

/* Returns only in the program's process. A captured job has a session with no terminal. */
static void become_keeper(Keeper *keeper, const JobOptions *options)
{
    keeper->pid = getpid();
    if (options->streams == JOB_CAPTURED)
        setsid();
    else
        setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    keeper->program = fork();
    if (keeper->program > 0)
        keep(keeper, options);
    if (keeper->program < 0) {
        send_report(keeper, (KeeperReport){REPORT_STARTED, -errno});
        _exit(0);
    }
    close(keeper->socket);
}

pid_t keeper_fork(Keeper *keeper, const JobOptions *options)
{
    int socket;
    pid_t pid = helper_fork("callsight-keep", &socket);
    if (pid < 0)
        return -1;
    *keeper = (Keeper){.pid = pid, .socket = socket};
    if (pid == 0) {
        become_keeper(keeper, options);
        return 0;
    }
    KeeperReport report = {.value = -ECHILD};
    TEMP_FAILURE_RETRY(recv(socket, &report, sizeof report, 0));
    if (report.value > 0)
        return keeper->program = report.value;
    keeper_dismiss(keeper);
    errno = -report.value;
    return -1;
}

/* A program that stops its whole group stops the keeper too, which must go on reporting. */
bool keeper_take_report(const Keeper *keeper, KeeperReport *report)
{
    siginfo_t stop = {0};
    if (waitid(P_PID, (id_t)keeper->pid, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid)
        kill(keeper->pid, SIGCONT);
    ssize_t size = recv(keeper->socket, report, sizeof *report, MSG_DONTWAIT);
    if (size == 0)
        *report = (KeeperReport){REPORT_GONE, .time_ns = clock_now_ns()};
    return size >= 0;
}

void keeper_dismiss(Keeper *keeper)
{
    if (keeper->pid)
        helper_dismiss(keeper->pid, keeper->socket);
    *keeper = (Keeper){.socket = -1};
}
