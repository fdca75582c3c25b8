/* Waiting: the runtime names the calls that wait, and the kernel's context switches are recorded
 * beside the events that they explain. */
#include "engine/record/run/step.h"
#include "engine/record/switches.h"
#include "runtime/format/locks.h"

enum {
    LARGEST_BUDGET_MB = 512,
    SHARE_OF_BUDGET = 8, /* one part in so many */
};

static uint64_t byte_limit(const Capture *capture)
{
    uint64_t megabytes = capture_number(capture, CAPTURE_BUDGET_MB);
    return (MIN(megabytes ? megabytes : UINT64_MAX, LARGEST_BUDGET_MB) << 20) / SHARE_OF_BUDGET;
}

static bool is_wanted(const Capture *capture)
{
    return !capture_has(capture, CAPTURE_WITHOUT_WAITS) && capture_mode(capture) == MODE_EVENTS;
}

/* The refusal is kept for the end: a run that leaves no trace has one thing to say, not two. */
typedef struct {
    SwitchRecorder *recorder;
    Error refusal;
} SwitchRecording;

static bool prepare(Run *run, void **state, Error *error)
{
    (void)state;
    (void)error;
    string_list_addf(&run->environment, TRACE_WAITS_VARIABLE "=%d",
                     !capture_has(&run->capture, CAPTURE_WITHOUT_WAITS));
    return true;
}

static void created(Run *run, void **state, pid_t pid)
{
    if (!is_wanted(&run->capture))
        return;
    SwitchRecording *waits = *state = NEW(SwitchRecording);
    waits->recorder =
        switch_recorder_start(pid, run->folder, byte_limit(&run->capture), &waits->refusal);
}

static void finish(Run *run, void *state, const JobResult *result)
{
    SwitchRecording *waits = state;
    if (!waits)
        return;
    const Error *refusal = &waits->refusal;
    if (waits->recorder)
        switch_recorder_stop(waits->recorder);
    else if (result)
        run_note(run, "waiting time is not recorded: %s%s%s", refusal->message,
                 *refusal->hint ? "; " : "", refusal->hint);
    free(waits);
}

const RunStep run_step_waits = {.prepare = prepare, .created = created, .finish = finish};
