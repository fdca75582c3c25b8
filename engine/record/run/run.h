/* Records one run of a program into a trace folder. It blocks until the program has ended, so the
 * browser calls it on a worker thread, and cancels it through the Progress. */
#ifndef ENGINE_RECORD_RUN_RUN_H
#define ENGINE_RECORD_RUN_RUN_H

#include "engine/import/perf_backend.h"
#include "engine/process/job.h"
#include "engine/record/capture.h"
#include "engine/record/run/folder.h"

/* What to run and how: all that is remembered of a run. All zeros but the command is the default.
 * It owns its strings. */
typedef struct {
    StringList command;
    StringList environment; /* NAME=VALUE */
    Capture capture;        /* what the user chose; the environment may add to it */
    uint64_t timeout_ns;    /* 0: none */
    bool needs_terminal;    /* JOB_TERMINAL, else JOB_CAPTURED */

    /* These are for the front end, which makes the RunOptions and repeats the run. */
    char *exe;
    uint32_t repeats;   /* 0 is one run */
    bool is_as_built;   /* it means the user's own program, and not an instrumented copy */
    bool is_sampled;    /* with no hooks at all */
    uint64_t frequency; /* as in PerfOptions */
} RunPlan;

enum {
    MAX_REPEATS = 1000
};

/* Adds the words of a typed line, unquoted as a shell does it but not expanded. */
bool run_split_words(const char *line, StringList *words, Error *error);
/* The reverse. The caller frees it. */
char *run_join_words(const StringList *words);

/* The command as a shell would need it typed. The caller frees it. */
char *run_plan_command_line(const RunPlan *plan);
/* The line that it hands to `sh -c`, or NULL. */
const char *run_plan_shell_line(const RunPlan *plan);
/* Replaces the command by a typed line. One that needs a shell (pipes, variables, globs) runs
 * through `sh -c`. Fails on an open quote or an empty line. */
bool run_plan_set_command_line(RunPlan *plan, const char *line, Error *error);
/* Replaces the environment by typed words. Fails on one that is no NAME=VALUE. */
bool run_plan_set_environment(RunPlan *plan, const char *line, Error *error);
void run_plan_copy(RunPlan *copy, const RunPlan *plan);
void run_plan_free(RunPlan *plan);

typedef struct {
    const RunPlan *plan;
    const char *folder; /* of the trace */
    const char *config; /* trace.config, or NULL */
    const char *exe;    /* the traced program, where the command does not show it; or NULL */
    bool keep;          /* leaves earlier trace files in the folder */
    bool output_to_stderr;
    const PerfOptions *perf; /* not NULL: perf records the run, and the program needs no hooks */

    /* Either may be NULL. Both are called on the calling thread. */
    void *context;
    void (*on_output)(void *context, const char *bytes, size_t length);
    void (*on_note)(void *context, const char *note); /* one sentence for the user */
} RunOptions;

typedef struct {
    JobResult job;    /* its pid is 0 if nothing was started */
    bool has_content; /* else the trace is empty, and a note has said why */
    RunFolder folder;
} RunOutcome;

/* Succeeds if the program ran and left a trace, however it ended. The folder then holds that trace,
 * and stays locked, until the outcome is closed. On failure it holds the earlier trace. */
bool run_record(const RunOptions *options, const Progress *progress, RunOutcome *outcome,
                Error *error);
/* Unlocks the folder, where an empty trace makes way for the earlier one again. `job` stays. */
void run_outcome_close(RunOutcome *outcome);

/* The program's own status; 0 if a timeout or the user stopped it. */
int run_exit_status(const JobResult *result);
/* Such a run is reported, but is no sample of how long the program takes. */
static inline bool run_was_cut_short(const JobResult *result)
{
    return result->stop == JOB_CANCELLED || run_exit_status(result) != 0;
}
/* "exited with status 7", "was stopped by the timeout". The caller frees it. */
char *run_describe_ending(const JobResult *result);

#endif
