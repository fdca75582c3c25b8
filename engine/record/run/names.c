/* Keeps the names and lines of a run in its folder, while its binaries are still those that ran. */
#include "engine/record/run/step.h"
#include "engine/trace/keep_names.h"

/* A trace that cannot be read has a better explanation coming, from its report. */
static void finish(Run *run, void *state, const JobResult *result)
{
    (void)state;
    Error error;
    if (result && !trace_keep_names(run->folder, (uint32_t)result->pid, &error) &&
        error.kind == ERROR_SYSTEM)
        run_note(run, "the trace will need the program's binaries to be read: %s", error.message);
}

const RunStep run_step_names = {.finish = finish};
