/* Samples of the program's stacks: beside the hooks, to divide the time that those do not, or in
 * their place. */
#include "engine/record/run/step.h"
#include "engine/record/sampling/sampler.h"

#include <signal.h>

/* A failure is kept for the end: a run that leaves no trace has one thing to say, not two. */
typedef struct {
    Sampler *sampler;
    bool is_needed, has_started;
    Error failure;
} Sampling;

static SamplerOptions options_of(const Run *run)
{
    const Capture *capture = &run->capture;
    if (run->options->perf)
        return sampler_options_of_backend(run->options->perf, run->folder);
    return (SamplerOptions){.folder = run->folder,
                            .byte_limit =
                                sampler_share_of_budget(capture_number(capture, CAPTURE_BUDGET_MB)),
                            .has_runtime = true,
                            .is_trace = run->samples_are_trace,
                            .missing = &run->missing_if_sampled,
                            .is_only_in_calls = capture_has(capture, CAPTURE_ONLY) ||
                                                capture_text(capture, CAPTURE_THREADS)};
}

static bool prepare(Run *run, void **state, Error *error)
{
    Sampling *sampling = *state = NEW(Sampling);
    SamplerOptions options = options_of(run);
    sampling->is_needed = run->options->perf;
    if (sampling->is_needed)
        string_list_add(&run->environment, "TRACE_ENABLE");
    if (options.is_trace || !capture_has(&run->capture, CAPTURE_WITHOUT_SAMPLES))
        sampling->sampler = sampler_create(&options, &sampling->failure);
    sampler_add_variable(sampling->sampler, &run->environment);
    return !sampling->is_needed || perf_backend_works(BACKEND_SAMPLE, error);
}

/* If nothing can watch, the program had better not run at all. */
static void created(Run *run, void **state, pid_t pid)
{
    (void)run;
    Sampling *sampling = *state;
    sampling->has_started = sampling->sampler && sampler_start(sampling->sampler, pid);
    if (sampling->is_needed && !sampling->has_started)
        kill(pid, SIGKILL);
}

static bool collect(Run *run, void *state, JobResult *result, Error *error)
{
    (void)run;
    Sampling *sampling = state;
    sampler_finish(sampling->sampler, &sampling->failure);
    sampling->sampler = NULL;
    if (!sampling->is_needed || sampling->failure.kind == ERROR_NONE)
        return true;
    if (!sampling->has_started)
        *result = (JobResult){0};
    if (error)
        *error = sampling->failure;
    return false;
}

static void finish(Run *run, void *state, const JobResult *result)
{
    Sampling *sampling = state;
    if (!sampling)
        return;
    const Error *failure = &sampling->failure;
    sampler_finish(sampling->sampler, NULL);
    if (result && failure->kind != ERROR_NONE)
        run_note(run, "samples are missing, so untimed code counts as its caller's time: %s%s%s",
                 failure->message, *failure->hint ? "; " : "", failure->hint);
    free(sampling);
}

const RunStep run_step_samples = {
    .prepare = prepare, .created = created, .collect = collect, .finish = finish};
