/* Keeps the names and lines of a run in its folder, while its binaries are still those that ran. */
#include "engine/base/files.h"
#include "engine/record/run/step.h"
#include "engine/symbols/earlier_runtime.h"
#include "engine/trace/keep_names.h"
#include "engine/trace/legacy/program.h"

static bool may_leave_itself_unnamed(Binary *binary)
{
    return binary && binary_is_program(binary) && !binary_has_runtime(binary) &&
           (binary_hook_calls(binary) & HOOK_CALLS_PROFILE_FUNC);
}

/* Before the first event, so that the browser can follow the run. */
static void created(Run *run, void **state, pid_t pid)
{
    (void)state;
    Binary *chosen = run->binaries.exe ? run->binaries.exe : run->binaries.program;
    bool is_certain = may_leave_itself_unnamed(chosen);
    chosen = is_certain ? chosen : NULL;
    ARRAY_EACH(binary, &run->binaries.all) {
        if (is_certain || !may_leave_itself_unnamed(*binary))
            continue;
        if (!chosen)
            chosen = *binary;
        else if (binary_has_earlier_runtime(*binary))
            run_note(run,
                     "a process that gets no sample is taken for %s; to be sure, run %s by itself",
                     binary_path(chosen), binary_path(*binary));
    }
    if (!chosen || run->options->perf || !run->binaries.brings_runtime)
        return;
    if (binary_has_earlier_runtime(chosen))
        run_note(run, "%s " EARLIER_RUNTIME_ADVICE, path_base_name(binary_path(chosen)));
    Error error;
    if (!legacy_program_write(run->folder, (uint32_t)pid, chosen, &error))
        run_note(run, "the trace will need --exe to be read: %s", error.message);
}

/* A trace that cannot be read has a better explanation coming, from its report. */
static void finish(Run *run, void *state, const JobResult *result)
{
    (void)state;
    Error error;
    if (result &&
        !trace_keep_names(run->folder, (uint32_t)result->pid, run->binaries.debug_file, &error) &&
        error.kind == ERROR_SYSTEM)
        run_note(run, "the trace will need the program's binaries to be read: %s", error.message);
}

const RunStep run_step_names = {.created = created, .finish = finish};
