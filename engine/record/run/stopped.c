/* A stop also ends the program's children, whose deaths we do not see. Without a record of when,
 * the calls that they were in would end at their last event, and a hang would take no time. */
#include "engine/base/units.h"
#include "engine/record/run/step.h"
#include "engine/trace/probe.h"
#include "engine/trace/side_files.h"

typedef struct {
    ProcessIds recording; /* when the stop began */
    EndingRecord ending;
} Stop;

static void stopping(Run *run, void *state, pid_t pid, JobStop reason)
{
    (void)pid;
    Stop *stop = state;
    stop->recording = trace_recording_processes(run->folder);
    stop->ending =
        (EndingRecord){.end_ns = clock_now_ns(),
                       .cause = reason == JOB_CANCELLED ? ENDED_BY_USER : ENDED_BY_TIMEOUT,
                       .status = ENDING_STATUS_UNSEEN};
}

static bool prepare(Run *run, void **state, Error *error)
{
    (void)run;
    (void)error;
    *state = NEW(Stop);
    return true;
}

/* What was only left behind by a program that ended by itself was not stopped by the timeout. */
static void finish(Run *run, void *state, const JobResult *result)
{
    Stop *stop = state;
    if (!stop)
        return;
    if (result && result->stop == JOB_NOT_STOPPED)
        stop->ending.cause = ENDED_BY_ITSELF;
    ARRAY_EACH(pid, &stop->recording) {
        stop->ending.pid = *pid;
        if (result && *pid != (uint32_t)result->pid)
            ending_file_write(run->folder, &stop->ending, NULL);
    }
    ARRAY_FREE(&stop->recording);
    free(stop);
}

const RunStep run_step_stopped = {.prepare = prepare, .stopping = stopping, .finish = finish};
