#include "engine/process/job.h"

#include "engine/base/units.h"
#include "engine/process/child.h"
#include "engine/process/spawn.h"
#include "engine/process/terminal.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEVER UINT64_MAX
#define DEFAULT_GRACE_NS (5 * NS_PER_S)
/* After Ctrl-C the program has had its SIGINT, and may be acting on it. */
#define INTERRUPT_GRACE_NS (2 * NS_PER_S)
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
    TerminalLoan terminal;
    int events, timer, cancellations;
    Stage stage;
    uint64_t deadline_ns; /* of the stage */
    uint64_t timeout_at_ns;
    bool has_exited;     /* the first process */
    bool is_empty;       /* nothing that it started is left */
    bool spares_daemons; /* only what the program left behind is being stopped */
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

/* No descriptor tells of a change of group, or that only daemons are left, so the job ticks. */
static void arm_timer(Job *job)
{
    uint64_t wake = MIN(job->deadline_ns, from_now(job->has_exited ? ENDING_TICK_NS : TICK_NS));
    struct itimerspec when = {.it_value = {(time_t)(wake / NS_PER_S), (long)(wake % NS_PER_S)}};
    timerfd_settime(job->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

static bool launch(Job *job, Error *error)
{
    const JobOptions *options = &job->options;
    if (job->events < 0 || job->timer < 0 || job->cancellations < 0)
        return error_from_errno(error, "cannot start a process");
    if (!spawn_held(options, &job->child, error))
        return false;
    pid_t pid = job->result.pid = job->child.keeper.program;
    if (options->on_created)
        options->on_created(options->context, pid);
    if (options->streams == JOB_TERMINAL) {
        terminal_loan_open(&job->terminal, job->child.keeper.pid);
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
                 .cancellations = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
    if (!options->grace_ns)
        job->options.grace_ns = DEFAULT_GRACE_NS;
    if (!launch(job, error)) {
        job_free(job);
        return NULL;
    }
    const int sources[] = {job->timer, job->cancellations, job->child.output,
                           job->child.keeper.socket};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        watch(job, sources[i]);
    job->deadline_ns = job->timeout_at_ns =
        options->timeout_ns ? from_now(options->timeout_ns) : NEVER;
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

static KeeperCensus signal_all(const Job *job, int number)
{
    return keeper_signal(&job->child.keeper, number, job->spares_daemons);
}

static void kill_all(const Job *job)
{
    signal_all(job, SIGKILL);
    if (!job->has_exited)
        kill(job->result.pid, SIGKILL);
}

static void enter_stage(Job *job, Stage stage)
{
    job->stage = stage;
    if (stage == STAGE_INTERRUPTED) {
        job->deadline_ns = from_now(MIN(INTERRUPT_GRACE_NS, job->options.grace_ns));
    } else if (stage == STAGE_TERMINATED) {
        signal_all(job, SIGTERM);
        signal_all(job, SIGCONT);
        job->deadline_ns = from_now(job->options.grace_ns);
    } else {
        kill_all(job);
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
            job->options.on_stopping(job->options.context, job->result.pid, reason);
        enter_stage(job, first_stage);
    } else if (job->stage < STAGE_KILLED) {
        enter_stage(job, job->stage + 1);
    }
}

/* A key's signal also goes to a program that has left the group which the terminal knows. */
static void pass_key_on(const Job *job, int number)
{
    pid_t group = job->has_exited ? -1 : getpgid(job->result.pid);
    if (group > 0 && group != job->terminal.group)
        kill(-group, number);
}

/* A shell's child leads its group, and so keeps the terminal after setpgid(0, 0). To match that,
 * the terminal goes along with the program, and the keeper too, to hear of a Ctrl-C. */
static void follow_group(Job *job)
{
    pid_t pid = job->result.pid;
    if (job->terminal.is_open && !job->has_exited && job->terminal.group != pid &&
        getpgid(pid) == pid && getsid(pid) == getsid(0) &&
        terminal_loan_follow(&job->terminal, pid))
        setpgid(job->child.keeper.pid, pid);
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
        if (is_key || number == SIGTSTP) {
            kill(-job->terminal.group, number);
            pass_key_on(job, number);
        }
    }
}

static void take_requests(Job *job)
{
    eventfd_t cancellations = 0;
    eventfd_read(job->cancellations, &cancellations);
    for (eventfd_t i = 0; i < MIN(cancellations, 2U); i++)
        stop(job, JOB_CANCELLED, STAGE_TERMINATED);
    take_our_signals(job);
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

/* The time for which we are suspended with the job does not count against it. */
static void note_stop(Job *job, int signal)
{
    uint64_t since_ns = clock_now_ns();
    if (job->terminal.is_open)
        terminal_loan_job_stopped(&job->terminal, signal);
    uint64_t paused_ns = clock_now_ns() - since_ns;
    job->deadline_ns += MIN(paused_ns, NEVER - job->deadline_ns);
    job->timeout_at_ns += MIN(paused_ns, NEVER - job->timeout_at_ns);
}

static void note_exit(Job *job, const KeeperReport *report)
{
    job->has_exited = true;
    job->result.end_ns = report->time_ns;
    job->result.status = exit_status_of(report->value);
    job->result.signal = WIFSIGNALED(report->value) ? WTERMSIG(report->value) : 0;
    job->result.user_ns = timeval_ns(report->usage.ru_utime);
    job->result.system_ns = timeval_ns(report->usage.ru_stime);
    if (job->stage == STAGE_RUNNING)
        job->deadline_ns = MIN(job->deadline_ns, from_now(job->options.linger_ns));
}

/* Nobody is left to say what becomes of the program, so it is ended. */
static void note_loss_of_keeper(Job *job, KeeperReport *report)
{
    kill_all(job);
    kill(-job->child.keeper.pid, SIGKILL);
    report->value = W_EXITCODE(0, SIGKILL);
    if (!job->has_exited)
        note_exit(job, report);
}

static void take_reports(Job *job)
{
    KeeperReport report;
    while (!job->is_empty && keeper_take_report(&job->child.keeper, &report)) {
        follow_group(job);
        if (report.kind == REPORT_INTERRUPTED) {
            stop(job, JOB_CANCELLED, STAGE_INTERRUPTED);
            pass_key_on(job, SIGINT);
        } else if (report.kind == REPORT_STOPPED) {
            note_stop(job, report.value);
        } else if (report.kind == REPORT_EXITED) {
            note_exit(job, &report);
        } else if (report.kind == REPORT_GONE) {
            note_loss_of_keeper(job, &report);
        }
        job->is_empty = report.kind == REPORT_EMPTY || report.kind == REPORT_GONE;
    }
}

/* Returns whether that is the end of the job. */
static bool end_lingering(Job *job)
{
    const JobOptions *options = &job->options;
    KeeperCensus left = signal_all(job, 0);
    if (left.daemon && options->timeout_ns && options->wants_daemons &&
        options->wants_daemons(options->context)) {
        job->deadline_ns = job->timeout_at_ns;
        return false;
    }
    job->spares_daemons = true;
    job->result.left_daemon = left.daemon;
    if (left.member)
        stop(job, JOB_TIMED_OUT, STAGE_TERMINATED);
    return !left.member;
}

/* Returns whether the job has ended. */
static bool keep_deadline(Job *job)
{
    bool is_late = clock_now_ns() >= job->deadline_ns;
    if (job->spares_daemons && !signal_all(job, 0).member)
        return true;
    if (job->stage == STAGE_KILLED) {
        kill_all(job);
        if (is_late && job->has_exited) {
            kill(-job->child.keeper.pid, SIGKILL);
            return true;
        }
        if (is_late)
            job->deadline_ns = from_now(KILL_PATIENCE_NS);
    } else if (is_late && job->stage == STAGE_RUNNING && job->deadline_ns < job->timeout_at_ns) {
        return end_lingering(job);
    } else if (is_late) {
        stop(job, JOB_TIMED_OUT, STAGE_TERMINATED);
    }
    return false;
}

bool job_poll(Job *job)
{
    if (job->stage == STAGE_ENDED)
        return true;
    follow_group(job);
    take_reports(job);
    take_requests(job);
    bool is_over = job->is_empty || keep_deadline(job);
    deliver_output(job);
    if (!is_over) {
        arm_timer(job);
        return false;
    }
    epoll_ctl(job->events, EPOLL_CTL_DEL, job->child.keeper.socket, NULL);
    keeper_dismiss(&job->child.keeper);
    terminal_loan_close(&job->terminal, job->result.signal != 0);
    job->stage = STAGE_ENDED;
    return true;
}

void job_free(Job *job)
{
    if (!job)
        return;
    if (job->stage != STAGE_ENDED && job->result.pid) {
        job->options.on_output = NULL;
        enter_stage(job, STAGE_KILLED);
        while (!job_poll(job))
            poll(&(struct pollfd){job->child.keeper.socket, POLLIN}, 1, ENDING_TICK_NS / NS_PER_MS);
    }
    int *owned[] = {&job->child.output, &job->child.gate, &job->cancellations, &job->timer,
                    &job->events};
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
