#include "engine/record/run/run.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/record/run/folder.h"
#include "engine/record/run/step.h"
#include "engine/trace/side_files.h"

/* A child that outlives its parent by a moment is part of the run. */
#define LINGER_NS (3 * NS_PER_S)
#define SILENCE_NOTED_AFTER_NS (3 * NS_PER_S)

static const RunStep *const steps[] = {&run_step_perf, &run_step_narrow, &run_step_counters,
                                       &run_step_ring, &run_step_waits};

typedef struct {
    Run run;
    RunFolder folder;
    void *states[COUNT_OF(steps)];
    const Progress *progress;
    bool noted_silence;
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

static const char *program_name(const Run *run)
{
    return run->options->plan->command.items[0];
}

/* The other steps steer the runtime, which a run through perf does without. */
static const RunStep *step_at(const Run *run, size_t index)
{
    static const RunStep idle;
    return (steps[index] == &run_step_perf) == (run->options->perf != NULL) ? steps[index] : &idle;
}

static bool prepare(Recording *recording, Error *error)
{
    Run *run = &recording->run;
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

/* A server without hooks should not run for an hour before anyone says so. */
static bool on_tick(void *context, uint64_t passed_ns, uint64_t timeout_ns)
{
    Recording *recording = context;
    if (!run_folder_has_new_trace(&recording->folder) && passed_ns > SILENCE_NOTED_AFTER_NS &&
        !recording->noted_silence) {
        recording->noted_silence = true;
        if (!recording->run.options->perf && !run_binaries_have_hooks(&recording->run.binaries))
            run_note(&recording->run,
                     "nothing is recorded yet: %s has no hooks, so only instrumented programs and "
                     "libraries that it starts will show",
                     program_name(&recording->run));
    }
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
                      .context = recording,
                      .on_output = on_output,
                      .on_created = on_created,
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

static bool check_trace(Recording *recording, const JobResult *result, Error *error)
{
    const Run *run = &recording->run;
    if (run_folder_has_new_trace(&recording->folder))
        return true;
    bool ended_early = result->stop != JOB_NOT_STOPPED || result->status != 0;
    if (!ended_early || !run_binaries_have_hooks(&run->binaries))
        return run_binaries_explain(&run->binaries, program_name(run), error);
    char *ending = run_describe_ending(result);
    error_set(error, result->stop == JOB_CANCELLED ? ERROR_CANCELLED : ERROR_SYSTEM,
              "%s %s before it recorded anything", program_name(run), ending);
    free(ending);
    return error_hint(error, "%s",
                      result->stop == JOB_NOT_STOPPED ? "check that it runs by itself"
                                                      : "let it run for longer");
}

static void record_ending(const Run *run, const JobResult *result)
{
    static const EndingCause causes[] = {[JOB_NOT_STOPPED] = ENDED_BY_ITSELF,
                                         [JOB_TIMED_OUT] = ENDED_BY_TIMEOUT,
                                         [JOB_CANCELLED] = ENDED_BY_USER};
    EndingRecord ending = {.end_ns = result->end_ns,
                           .pid = (uint32_t)result->pid,
                           .cause = causes[result->stop],
                           .signal = (uint32_t)result->signal,
                           .status = result->signal ? 0 : (uint32_t)result->status};
    Error error;
    if (!ending_file_write(run->folder, &ending, &error))
        run_note(run, "the trace will not say how the program ended: %s", error.message);
    if (result->left_processes)
        run_note(run, "%s left processes running, which were stopped", program_name(run));
}

bool run_record(const RunOptions *options, const Progress *progress, JobResult *result,
                Error *error)
{
    *result = (JobResult){0};
    if (!options->plan->command.count)
        return error_set(error, ERROR_USAGE, "there is no command to run");
    Recording recording = {.run = {options, capture_with_environment(&options->plan->capture),
                                   path_absolute(options->folder)},
                           .progress = progress};
    Run *run = &recording.run;
    run_binaries_find(&run->binaries, &options->plan->command, options->exe);
    bool ok = run_folder_open(&recording.folder, options->folder, options->keep, error) &&
              (options->perf || run_binaries_check(&run->binaries, program_name(run), error)) &&
              prepare(&recording, error) &&
              run_folder_make_room(&recording.folder, options->keep, error) &&
              run_program(&recording, result, error) && collect(&recording, result, error) &&
              check_trace(&recording, result, error);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (step_at(run, i)->finish)
            steps[i]->finish(run, recording.states[i], ok ? result : NULL);
    if (ok)
        record_ending(run, result);
    run_folder_close(&recording.folder);
    run_binaries_free(&run->binaries);
    string_list_free(&run->environment);
    capture_free(&run->capture);
    free(run->folder);
    return ok;
}

bool run_check_hooks(const RunPlan *plan, const char *exe, Error *error)
{
    RunBinaries binaries;
    run_binaries_find(&binaries, &plan->command, exe);
    bool ok = !binaries.program || run_binaries_have_hooks(&binaries) ||
              run_binaries_explain(&binaries, plan->command.items[0], error);
    run_binaries_free(&binaries);
    return ok;
}

int run_exit_status(const JobResult *result)
{
    return result->stop == JOB_NOT_STOPPED ? result->status : 0;
}

char *run_describe_ending(const JobResult *result)
{
    if (result->stop == JOB_NOT_STOPPED)
        return job_describe_ending(result);
    return string_format("was %s %s", result->needed_kill ? "killed" : "stopped",
                         result->stop == JOB_TIMED_OUT ? "by the timeout" : "on request");
}
