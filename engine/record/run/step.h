/* What a feature adds to a run. Each step is one file and one row of `steps` in run.c. */
#ifndef ENGINE_RECORD_RUN_STEP_H
#define ENGINE_RECORD_RUN_STEP_H

#include "engine/record/run/binaries.h"
#include "engine/record/run/run.h"
#include "engine/trace/probe.h"

typedef struct {
    const RunOptions *options;
    Capture capture;        /* the plan's, with what the environment adds */
    char *folder;           /* absolute */
    StringList environment; /* as in JobOptions; steps add to it */
    RunBinaries binaries;
    bool samples_are_trace;        /* set by an earlier step, if the program may record no calls */
    StringList missing_if_sampled; /* notices, should the samples turn out to be the trace */
    TraceGlance glance;            /* at the trace, before the steps finish */
} Run;

/* Each may be NULL. `state` is the step's own, and starts as NULL. */
typedef struct {
    /* May refuse the run. The folder exists, and the earlier trace is out of the way. */
    bool (*prepare)(Run *run, void **state, Error *error);
    /* The process exists, and has not yet run the program. */
    void (*created)(Run *run, void **state, pid_t pid);
    /* A timeout or the user is about to stop it. */
    void (*stopping)(Run *run, void *state, pid_t pid, JobStop reason);
    /* The program has ended. A step that writes the trace itself does so now, or fails the run. */
    bool (*collect)(Run *run, void *state, JobResult *result, Error *error);
    /* Always called, to free the state. `result` is NULL unless the run left a trace. */
    void (*finish)(Run *run, void *state, const JobResult *result);
} RunStep;

const char *run_program_name(const Run *run);
void run_note(const Run *run, const char *format, ...) PRINTF_LIKE(2);
/* Adds the named functions as the runtime takes them: "MODULE:ADDRESS,ADDRESS;MODULE:ADDRESS". */
bool run_add_addresses(const Run *run, const StringList *names, Text *list, Error *error);
bool run_functions_list(const RunFunctions *functions, Text *list, Error *error);

extern const RunStep run_step_annex, run_step_arguments, run_step_counters, run_step_memory,
    run_step_names, run_step_narrow, run_step_patch, run_step_perf, run_step_ring, run_step_samples,
    run_step_stopped, run_step_timing, run_step_waits;

#endif
