/* A run whose branches perf records, in place of the runtime. */
#include "engine/record/perf_recorder.h"
#include "engine/record/run/step.h"

#include <signal.h>

typedef struct {
    PerfRecorder *recorder;
    Error refusal;
} Perf;

static bool prepare(Run *run, void **state, Error *error)
{
    *state = NEW(Perf);
    string_list_add(&run->environment, "TRACE_ENABLE");
    return perf_backend_works(run->options->perf->backend, error);
}

/* If perf cannot watch, the program had better not run at all. */
static void created(Run *run, void **state, pid_t pid)
{
    Perf *perf = *state;
    perf->recorder = perf_recorder_start(pid, run->folder, &perf->refusal);
    if (!perf->recorder)
        kill(pid, SIGKILL);
}

static void stopping(Run *run, void *state, pid_t pid, JobStop reason)
{
    (void)reason;
    (void)run;
    (void)pid;
    const Perf *perf = state;
    if (perf->recorder)
        perf_recorder_snapshot(perf->recorder);
}

static bool collect(Run *run, void *state, JobResult *result, Error *error)
{
    const Perf *perf = state;
    if (!perf->recorder) {
        *result = (JobResult){0};
        if (error)
            *error = perf->refusal;
        return false;
    }
    char *command = run_plan_command_line(run->options->plan);
    bool ok = perf_recorder_finish(perf->recorder, command, NULL, error);
    free(command);
    return ok;
}

static void finish(Run *run, void *state, const JobResult *result)
{
    (void)run;
    (void)result;
    Perf *perf = state;
    if (perf)
        perf_recorder_free(perf->recorder);
    free(perf);
}

const RunStep run_step_perf = {.prepare = prepare,
                               .created = created,
                               .stopping = stopping,
                               .collect = collect,
                               .finish = finish};
