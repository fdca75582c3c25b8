#include "engine/process/job.h"

#include "engine/base/units.h"
#include "engine/process/child.h"
#include "engine/process/guard.h"
#include "engine/process/spawn.h"
#include "engine/process/terminal.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEVER UINT64_MAX
#define DEFAULT_GRACE_NS (5 * NS_PER_S)
/* After Ctrl-C the program has had its SIGINT, and may be acting on it. */
#define INTERRUPT_GRACE_NS (2 * NS_PER_S)
/* A process in uninterruptible sleep outlasts even SIGKILL. */
#define KILL_PATIENCE_NS (2 * NS_PER_S)
#define TICK_NS (50 * NS_PER_MS)
#define ENDING_TICK_NS (10 * NS_PER_MS)

enum {
    READS_A_POLL = 64
};

typedef enum {
    STAGE_RUNNING,
    STAGE_INTERRUPTED,
    STAGE_TERMINATED,
    STAGE_KILLED,
    STAGE_ENDED,
} Stage;

struct Job {
    JobOptions options; /* its argv, folder and environment are gone after the start */
    JobResult result;
    Spawned child;
    Guard guard;
    TerminalLoan terminal;
    int events, timer, cancellations, exit_notice;
    Stage stage;
    uint64_t deadline_ns; /* of the stage */
    bool has_exited;      /* the first process */
};

static void watch(Job *job, int fd)
{
    if (fd >= 0)
        epoll_ctl(job->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

static void unwatch_and_close(Job *job, int *fd)
{
    if (*fd < 0)
        return;
    epoll_ctl(job->events, EPOLL_CTL_DEL, *fd, NULL);
    close(*fd);
    *fd = -1;
}

static uint64_t from_now(uint64_t ns)
{
    uint64_t now = clock_now_ns();
    return ns > NEVER - now ? NEVER : now + ns;
}

/* No descriptor tells of a stopped child or an emptied group, so the job also ticks. */
static void arm_timer(Job *job)
{
    uint64_t wake = MIN(job->deadline_ns, from_now(job->has_exited ? ENDING_TICK_NS : TICK_NS));
    struct itimerspec when = {.it_value = {(time_t)(wake / NS_PER_S), (long)(wake % NS_PER_S)}};
    timerfd_settime(job->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

/* Without one, as before Linux 5.3, the tick notices the exit. */
static int open_exit_notice(pid_t pid)
{
#ifdef SYS_pidfd_open
    return (int)syscall(SYS_pidfd_open, pid, 0);
#else
    return pid > 0 ? -1 : pid;
#endif
}

static bool launch(Job *job, Error *error)
{
    const JobOptions *options = &job->options;
    if (job->events < 0 || job->timer < 0 || job->cancellations < 0)
        return error_from_errno(error, "cannot start a process");
    if (!spawn_held(options, &job->child, error))
        return false;
    pid_t pid = job->result.pid = job->child.pid;
    bool has_terminal = options->streams == JOB_TERMINAL;
    if (!guard_start(&job->guard, pid, has_terminal, options->grace_ns, error))
        return false;
    job->exit_notice = open_exit_notice(pid);
    if (options->on_created)
        options->on_created(options->context, pid);
    if (has_terminal) {
        terminal_loan_open(&job->terminal, pid);
        watch(job, job->terminal.signals);
    }
    job->result.start_ns = clock_now_ns();
    return spawn_release(&job->child, options, error);
}

Job *job_start(const JobOptions *options, Error *error)
{
    Job *job = NEW(Job);
    *job = (Job){.options = *options,
                 .child = {.output = -1, .gate = -1},
                 .events = epoll_create1(EPOLL_CLOEXEC),
                 .timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
                 .cancellations = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                 .exit_notice = -1};
    if (!options->grace_ns)
        job->options.grace_ns = DEFAULT_GRACE_NS;
    if (!launch(job, error)) {
        job_free(job);
        return NULL;
    }
    const int sources[] = {job->timer, job->cancellations, job->exit_notice, job->child.output,
                           job->guard.socket};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        watch(job, sources[i]);
    job->deadline_ns = options->timeout_ns ? from_now(options->timeout_ns) : NEVER;
    arm_timer(job);
    return job;
}

static void deliver_output(Job *job)
{
    char block[16384];
    for (int i = 0; i < READS_A_POLL && job->child.output >= 0; i++) {
        ssize_t size = read(job->child.output, block, sizeof block);
        if (size < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (size <= 0)
            unwatch_and_close(job, &job->child.output);
        else if (job->options.on_output)
            job->options.on_output(job->options.context, block, (size_t)size);
    }
}

static void enter_stage(Job *job, Stage stage)
{
    job->stage = stage;
    if (stage == STAGE_INTERRUPTED) {
        job->deadline_ns = from_now(MIN(INTERRUPT_GRACE_NS, job->options.grace_ns));
    } else if (stage == STAGE_TERMINATED) {
        kill(-job->child.pid, SIGTERM);
        kill(-job->child.pid, SIGCONT);
        job->deadline_ns = from_now(job->options.grace_ns);
    } else {
        kill(-job->child.pid, SIGKILL);
        if (!job->has_exited)
            kill(job->child.pid, SIGKILL);
        job->result.needed_kill = true;
        job->deadline_ns = from_now(KILL_PATIENCE_NS);
    }
}

/* Each further request to stop goes one stage on. */
static void stop(Job *job, JobStop reason, Stage first_stage)
{
    if (job->stage == STAGE_RUNNING) {
        if (!job->has_exited || reason == JOB_CANCELLED)
            job->result.stop = reason;
        job->result.left_processes = job->has_exited && reason != JOB_CANCELLED;
        if (job->options.on_stopping)
            job->options.on_stopping(job->options.context, job->child.pid, reason);
        enter_stage(job, first_stage);
    } else if (job->stage < STAGE_KILLED) {
        enter_stage(job, job->stage + 1);
    }
}

static void take_our_signals(Job *job)
{
    struct signalfd_siginfo received;
    while (job->terminal.is_open && read(job->terminal.signals, &received, sizeof received) > 0) {
        int number = (int)received.ssi_signo;
        bool is_key = number == SIGINT && received.ssi_code == SI_KERNEL;
        if (number == SIGTERM || number == SIGHUP)
            job->result.received_signal = number;
        /* A signal may come twice, to us and to our group, and is then still one request. */
        if (is_key || (number != SIGTSTP && job->stage == STAGE_RUNNING))
            stop(job, JOB_CANCELLED, is_key ? STAGE_INTERRUPTED : STAGE_TERMINATED);
        if (is_key || number == SIGTSTP)
            kill(-job->child.pid, number);
    }
}

static void take_requests(Job *job)
{
    eventfd_t cancellations = 0;
    eventfd_read(job->cancellations, &cancellations);
    for (eventfd_t i = 0; i < MIN(cancellations, 2U); i++)
        stop(job, JOB_CANCELLED, STAGE_TERMINATED);
    int interrupts = guard_take_interrupts(&job->guard);
    if (interrupts < 0)
        epoll_ctl(job->events, EPOLL_CTL_DEL, job->guard.socket, NULL);
    for (int i = 0; i < interrupts; i++)
        stop(job, JOB_CANCELLED, STAGE_INTERRUPTED);
    take_our_signals(job);
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static void check_first_process(Job *job)
{
    int status = 0;
    struct rusage usage = {0};
    if (job->has_exited || wait4(job->child.pid, &status, WNOHANG | WUNTRACED, &usage) == 0)
        return;
    uint64_t now = clock_now_ns();
    if (WIFSTOPPED(status)) {
        if (job->terminal.is_open)
            terminal_loan_job_stopped(&job->terminal, WSTOPSIG(status));
        if (job->deadline_ns != NEVER)
            job->deadline_ns = from_now(subtract_or_zero(job->deadline_ns, now));
        return;
    }
    job->has_exited = true;
    job->result.end_ns = now;
    job->result.status = exit_status_of(status);
    job->result.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    job->result.user_ns = timeval_ns(usage.ru_utime);
    job->result.system_ns = timeval_ns(usage.ru_stime);
    unwatch_and_close(job, &job->exit_notice);
    if (job->stage == STAGE_RUNNING)
        job->deadline_ns = MIN(job->deadline_ns, from_now(job->options.linger_ns));
}

static void finish(Job *job)
{
    if (guard_dismiss(&job->guard) && job->result.stop == JOB_NOT_STOPPED)
        job->result.stop = JOB_CANCELLED;
    terminal_loan_close(&job->terminal, job->result.signal != 0);
    job->stage = STAGE_ENDED;
}

bool job_poll(Job *job)
{
    if (job->stage == STAGE_ENDED)
        return true;
    check_first_process(job);
    take_requests(job);
    bool is_late = clock_now_ns() >= job->deadline_ns;
    bool is_over = job->has_exited && ((is_late && job->stage == STAGE_KILLED) ||
                                       !guard_group_is_running(&job->guard));
    deliver_output(job);
    if (is_over) {
        finish(job);
        return true;
    }
    if (is_late && job->stage == STAGE_KILLED)
        job->deadline_ns = from_now(KILL_PATIENCE_NS);
    else if (is_late)
        stop(job, JOB_TIMED_OUT, STAGE_TERMINATED);
    arm_timer(job);
    return false;
}

void job_free(Job *job)
{
    if (!job)
        return;
    if (job->stage != STAGE_ENDED && job->child.pid > 0) {
        enter_stage(job, STAGE_KILLED);
        if (!job->has_exited)
            TEMP_FAILURE_RETRY(waitpid(job->child.pid, NULL, 0));
        job->result.signal = SIGKILL;
        finish(job);
    }
    int *owned[] = {&job->child.output,  &job->child.gate, &job->exit_notice,
                    &job->cancellations, &job->timer,      &job->events};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        unwatch_and_close(job, owned[i]);
    free(job);
}

int job_descriptor(const Job *job)
{
    return job->events;
}

void job_cancel(Job *job)
{
    int saved_errno = errno;
    eventfd_write(job->cancellations, 1);
    errno = saved_errno;
}

const JobResult *job_result(const Job *job)
{
    return &job->result;
}

bool job_run(const JobOptions *options, const Progress *progress, JobResult *result, Error *error)
{
    *result = (JobResult){.status = 127};
    Job *job = job_start(options, error);
    if (!job)
        return false;
    bool is_cancelled = false;
    while (!job_poll(job)) {
        uint64_t passed = clock_now_ns() - job->result.start_ns;
        if (!progress_report(progress, passed, options->timeout_ns, NULL) && !is_cancelled) {
            is_cancelled = true;
            job_cancel(job);
        }
        poll(&(struct pollfd){job->events, POLLIN}, 1, -1);
    }
    *result = job->result;
    job_free(job);
    return true;
}

char *job_describe_ending(const JobResult *result)
{
    if (!result->signal)
        return string_format("exited with status %d", result->status);
    const char *name = sigabbrev_np(result->signal);
    return name ? string_format("was killed by SIG%s", name)
                : string_format("was killed by signal %d", result->signal);
}
