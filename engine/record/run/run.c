#include "engine/record/run/run.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/record/run/ending.h"
#include "engine/trace/probe.h"

/* A child that outlives its parent by a moment is part of the run. */
#define LINGER_NS (3 * NS_PER_S)

static const RunStep *const steps[] = {
    &run_step_perf,     &run_step_patch,   &run_step_narrow, &run_step_timing,  &run_step_arguments,
    &run_step_counters, &run_step_annex,   &run_step_ring,   &run_step_stopped, &run_step_waits,
    &run_step_memory,   &run_step_samples, &run_step_names};

typedef struct {
    Run run;
    RunFolder *folder;
    void *states[COUNT_OF(steps)];
    const Progress *progress;
} Recording;

void run_note(const Run *run, const char *format, ...)
{
    if (!run->options->on_note)
        return;
    Text note = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&note, format, arguments);
    va_end(arguments);
    run->options->on_note(run->options->context, text_string(&note));
    text_free(&note);
}

const char *run_program_name(const Run *run)
{
    return run->options->plan->command.items[0];
}

/* The other steps steer the runtime, which a run with a backend does without. */
static const RunStep *step_at(const Run *run, size_t index)
{
    static const RunStep idle;
    const PerfOptions *perf = run->options->perf;
    if (!perf)
        return steps[index] == &run_step_perf ? &idle : steps[index];
    const RunStep *only = perf->backend == BACKEND_PT ? &run_step_perf : &run_step_samples;
    bool is_used = steps[index] == only ||
                   (steps[index] == &run_step_names && perf->backend == BACKEND_SAMPLE);
    return is_used ? steps[index] : &idle;
}

static bool prepare(Recording *recording, Error *error)
{
    Run *run = &recording->run;
    string_list_add_all(&run->environment, &run->options->plan->environment);
    string_list_add(&run->environment, "TRACE_ENABLE=1");
    string_list_addf(&run->environment, "TRACE_DIR=%s", run->folder);
    string_list_add(&run->environment, "TRACE_SHM");
    capture_add_variables(&run->options->plan->capture, &run->environment);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const RunStep *step = step_at(run, i);
        if (step->prepare && !step->prepare(run, &recording->states[i], error))
            return false;
    }
    return true;
}

static void on_output(void *context, const char *bytes, size_t length)
{
    const RunOptions *options = ((Recording *)context)->run.options;
    if (options->on_output)
        options->on_output(options->context, bytes, length);
}

static void on_created(void *context, pid_t pid)
{
    Recording *recording = context;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (step_at(&recording->run, i)->created)
            steps[i]->created(&recording->run, &recording->states[i], pid);
}

static void on_stopping(void *context, pid_t pid, JobStop reason)
{
    Recording *recording = context;
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (step_at(&recording->run, i)->stopping)
            steps[i]->stopping(&recording->run, recording->states[i], pid, reason);
}

static bool wants_daemons(void *context)
{
    return trace_is_being_recorded(((Recording *)context)->run.folder);
}

static bool on_tick(void *context, uint64_t passed_ns, uint64_t timeout_ns)
{
    Recording *recording = context;
    run_folder_tick(recording->folder);
    return progress_report(recording->progress, passed_ns, timeout_ns, NULL);
}

static bool run_program(Recording *recording, JobResult *result, Error *error)
{
    const RunOptions *options = recording->run.options;
    JobOptions job = {.argv = options->plan->command.items,
                      .environment = &recording->run.environment,
                      .streams = options->plan->needs_terminal ? JOB_TERMINAL : JOB_CAPTURED,
                      .output_to_stderr = options->output_to_stderr,
                      .timeout_ns = options->plan->timeout_ns,
                      .linger_ns = LINGER_NS,
                      .held_open = run_folder_lifeline(recording->folder),
                      .context = recording,
                      .on_output = on_output,
                      .on_created = on_created,
                      .wants_daemons = wants_daemons,
                      .on_stopping = on_stopping};
    return job_run(&job, &(Progress){on_tick, recording}, result, error);
}

static bool collect(Recording *recording, JobResult *result, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const RunStep *step = step_at(&recording->run, i);
        if (step->collect && !step->collect(&recording->run, recording->states[i], result, error))
            return false;
    }
    return true;
}

/* What perf recorded is imported at the end, so until then the earlier trace can stay in place. */
static bool claim_folder(Recording *recording, Error *error)
{
    const RunOptions *options = recording->run.options;
    ClaimKind kind = options->perf ? CLAIM_STAGE : options->keep ? CLAIM_ADD : CLAIM_RECORD;
    if (!run_folder_open(recording->folder, options->folder, kind, error))
        return false;
    recording->run.folder =
        path_absolute(options->perf ? recording->folder->claim.staging : options->folder);
    return true;
}

bool run_record(const RunOptions *options, const Progress *progress, RunOutcome *outcome,
                Error *error)
{
    *outcome = (RunOutcome){0};
    JobResult *result = &outcome->job;
    if (!options->plan->command.count)
        return error_set(error, ERROR_USAGE, "there is no command to run");
    Recording recording = {
        .run.options = options, .folder = &outcome->folder, .progress = progress};
    Run *run = &recording.run;
    run->capture = capture_with_environment(&options->plan->capture);
    run_binaries_find(&run->binaries, &options->plan->command, options->exe);
    bool ok = claim_folder(&recording, error) && run_folder_make_room(recording.folder, error) &&
              prepare(&recording, error) && run_program(&recording, result, error) &&
              collect(&recording, result, error) && run_judge_trace(run, outcome, error);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (step_at(run, i)->finish)
            steps[i]->finish(run, recording.states[i], ok ? result : NULL);
    if (ok)
        run_record_ending(run, result);
    ok = ok && (!outcome->has_content || run_folder_commit(recording.folder, error));
    if (!ok)
        run_outcome_close(outcome);
    run_binaries_free(&run->binaries);
    string_list_free(&run->environment);
    string_list_free(&run->missing_if_sampled);
    string_list_free(&run->glance.programs);
    capture_free(&run->capture);
    free(run->folder);
    return ok;
}

void run_outcome_close(RunOutcome *outcome)
{
    run_folder_close(&outcome->folder);
}
