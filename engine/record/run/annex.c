/* Room for the processes that shut themselves out of the trace folder. A run without it goes on,
 * and such a process then says in the trace where it stopped. */
#include "engine/record/annex.h"

#include "engine/record/run/step.h"
#include "runtime/format.h"

static bool prepare(Run *run, void **state, Error *error)
{
    (void)error;
    uint64_t min_free_mb = capture_number(&run->capture, CAPTURE_MIN_FREE_MB);
    string_list_add(&run->environment, TRACE_ANNEX_VARIABLE);
    *state = annex_create(run->folder, MIN(min_free_mb, UINT64_MAX >> 20) << 20, &run->environment);
    return true;
}

static void created(Run *run, void **state, pid_t pid)
{
    (void)run;
    (void)pid;
    if (*state)
        annex_close_inherited(*state);
}

static bool collect(Run *run, void *state, JobResult *result, Error *error)
{
    (void)run;
    (void)result;
    (void)error;
    if (state)
        annex_close(state);
    return true;
}

static void finish(Run *run, void *state, const JobResult *result)
{
    (void)run;
    (void)result;
    annex_free(state);
}

const RunStep run_step_annex = {
    .prepare = prepare, .created = created, .collect = collect, .finish = finish};
