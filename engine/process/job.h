/* A child process that can be stopped with all that it started: a build or a traced program.
 *
 * It runs in a process group of its own, which it does not lead. Stopping sends SIGTERM to all that
 * it started, in whatever group or session, and SIGKILL after the grace period. The same happens
 * should callsight itself be killed. When the first process ends by itself, what it leaves behind
 * is stopped too, except for daemons: processes that have moved to a session of their own.
 *
 * Either call job_run, or start the job and call job_poll whenever job_descriptor is readable.
 * One thread drives a job; job_cancel alone may be called from anywhere. */
#ifndef ENGINE_PROCESS_JOB_H
#define ENGINE_PROCESS_JOB_H

#include "engine/base/progress.h"
#include "engine/base/text.h"

#include <stdint.h>
#include <sys/types.h>

typedef enum {
    /* No input. Output and errors go, in order, to `on_output`. The job cannot reach our terminal,
     * but writes to a dumb one of its own, so that lines come as they are printed. */
    JOB_CAPTURED,
    /* Our own stdin, stdout and stderr. If we are in the foreground of a terminal, the job gets it,
     * as from a shell: Ctrl-C stops the job, and Ctrl-Z suspends it and us. SIGINT, SIGTERM and
     * SIGHUP sent to us meanwhile cancel the job, provided that other threads block them. */
    JOB_TERMINAL,
} JobStreams;

typedef enum {
    JOB_NOT_STOPPED, /* it ended by itself */
    JOB_TIMED_OUT,
    JOB_CANCELLED, /* by job_cancel, Ctrl-C or a signal to us */
} JobStop;

/* Only what `context` points to must outlive job_start. */
typedef struct {
    char *const *argv;  /* argv[0] is searched on the job's own PATH */
    const char *folder; /* NULL: the current one */
    /* Changes to our environment: "NAME=value" sets and "NAME" removes. May be NULL. */
    const StringList *environment;
    JobStreams streams;
    bool output_to_stderr; /* JOB_TERMINAL: keeps our stdout free for a result */
    uint64_t timeout_ns;   /* 0: none */
    uint64_t grace_ns;     /* 0: five seconds */
    /* What the first process leaves behind, such as a daemon's child, may run on for this long
     * before it is stopped. */
    uint64_t linger_ns;
    /* A descriptor, or 0. If we die, a copy of it stays open until the job has been stopped. */
    int held_open;

    /* Each may be NULL. All but the last are called on the thread that drives the job. */
    void *context;
    void (*on_output)(void *context, const char *bytes, size_t length);
    void (*on_created)(void *context, pid_t pid); /* it exists, and has not yet run the program */
    /* Whether to wait for the timeout, when lingering is over and only daemons are left. */
    bool (*wants_daemons)(void *context);
    /* Before a timeout or cancel signals it. */
    void (*on_stopping)(void *context, pid_t pid, JobStop reason);
    /* Runs in the new process, in its folder, just before the program does: the place to confine
     * it. It must not allocate or lock. Returning false, with errno set, fails the start. */
    bool (*before_exec)(void *context);
} JobOptions;

typedef struct {
    pid_t pid;
    int status; /* the exit code, or 128 + signal */
    int signal; /* that killed the first process, or 0 */
    JobStop stop;
    int received_signal;       /* SIGTERM or SIGHUP, if we got one and should now end too; else 0 */
    bool needed_kill;          /* something outlasted the grace period */
    bool left_processes;       /* others outlived the first process, and were stopped */
    pid_t left_daemon;         /* one that runs on, or 0 */
    uint64_t start_ns, end_ns; /* of the first process, on CLOCK_MONOTONIC */
    uint64_t user_ns, system_ns; /* its CPU time, with that of the children it waited for */
} JobResult;

typedef struct Job Job;

/* Fails if the program cannot be started: ERROR_NOT_FOUND if there is none. */
Job *job_start(const JobOptions *options, Error *error);
/* Kills what still runs, and waits for it. */
void job_free(Job *job);

/* Readable when job_poll has something to do. */
int job_descriptor(const Job *job);
/* Delivers output and keeps the deadlines, without blocking. True once the job has ended. */
bool job_poll(Job *job);
/* Begins to stop the job; a second call kills it at once. Safe in any thread or signal handler. */
void job_cancel(Job *job);
/* Complete once the job has ended. */
const JobResult *job_result(const Job *job);

/* Starts a job and drives it to its end. `progress`, which may be NULL, is told the nanoseconds
 * passed and the timeout some 20 times a second, and cancels the job by returning false.
 * Fails only as job_start does: the result says how the job ended. */
bool job_run(const JobOptions *options, const Progress *progress, JobResult *result, Error *error);

/* "exited with status 7", "was killed by SIGSEGV". The caller frees it. */
char *job_describe_ending(const JobResult *result);

#endif
