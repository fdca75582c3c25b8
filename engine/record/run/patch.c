/* Gives hooks to programs and libraries that have none, through the preloaded runtime. */
#include "engine/base/files.h"
#include "engine/record/patching/preload.h"
#include "engine/record/patching/server.h"
#include "engine/record/run/step.h"
#include "engine/record/sampling/perf_source.h"

typedef struct {
    PatchTargets targets;
    PlanServer *server;
} Patching;

/* Planning before the run lets the other steps find the functions that options name. */
static bool plan_known_binaries(PatchTargets *targets, const RunBinaries *binaries)
{
    bool has_plan = false;
    ARRAY_EACH(binary, &binaries->all) {
        if (binary_is_program(*binary) &&
            !string_list_has(&targets->programs, binary_path(*binary)))
            continue;
        PlanFile *plan = patch_targets_plan(targets, *binary, binary_path(*binary));
        for (uint32_t i = 0; plan && i < plan_file_header(plan)->functions.count; i++)
            if (plan_file_functions(plan)[i].verdict == PLAN_TIMED)
                binary_expect_hooks(*binary, plan_file_functions(plan)[i].address);
        has_plan = has_plan || plan;
        plan_file_close(plan);
    }
    return has_plan;
}

static bool can_preload(const PatchTargets *targets, const RunBinaries *binaries)
{
    ARRAY_EACH(binary, &binaries->all)
        if (string_list_has(&targets->programs, binary_path(*binary)) &&
            patch_check_loadable(*binary, NULL))
            return true;
    return false;
}

static bool start(Run *run, Patching *patching, Error *error)
{
    char *preload = preload_variable(error);
    patching->server = preload ? plan_server_start(&patching->targets, error) : NULL;
    if (!patching->server) {
        free(preload);
        return false;
    }
    string_list_take(&run->environment, preload);
    string_list_addf(&run->environment, PLAN_SERVER_VARIABLE "=%s",
                     plan_server_name(patching->server));
    return true;
}

static bool prepare(Run *run, void **state, Error *error)
{
    const StringList *libraries = capture_list(&run->capture, CAPTURE_LIBRARIES);
    Patching *patching = *state = NEW(Patching);
    PatchTargets *targets = &patching->targets;
    run_binaries_add_libraries(&run->binaries, libraries);
    if (!patch_targets_choose(targets, &run->binaries, libraries, run->options->config, error))
        return false;
    run->samples_are_trace = !targets->is_rebuilt;
    if (libraries->count && !targets->programs.count && !targets->has_own_loader) {
        error_set(error, ERROR_USAGE, "--lib needs a program, and %s is none",
                  run_program_name(run));
        return error_hint(error, "name the program that it starts with --exe");
    }
    if (!targets->programs.count)
        return true;
    bool has_plan = plan_known_binaries(targets, &run->binaries);
    if (has_plan && capture_has(&run->capture, CAPTURE_WITHOUT_SAMPLES))
        run->samples_are_trace = false;
    Error cause;
    /* Without perf events, only the runtime can take samples. */
    bool is_needed = has_plan || libraries->count || capture_has(&run->capture, CAPTURE_MEMORY) ||
                     perf_source_access(&cause) == PERF_REFUSED;
    if (is_needed && can_preload(targets, &run->binaries) && !start(run, patching, &cause))
        run_note(run, "%s is only sampled: %s", run_program_name(run), cause.message);
    return true;
}

/* What a script or `make` starts is known only afterwards. */
static bool note_missed_program(const Run *run, const PatchTargets *targets)
{
    if (targets->is_rebuilt || targets->has_own_loader || run->binaries.exe ||
        run->glance.has_compiled_hooks)
        return false;
    const char *missed = patch_targets_missed(targets, &run->glance.programs);
    if (missed) {
        char *here = path_absolute(".");
        Text word = {0};
        text_add_shell_word(&word, path_within(missed, here) ? path_within(missed, here) : missed);
        run_note(run, "%s started %s, which was only sampled; `--exe %s` would give exact counts",
                 run_program_name(run), path_base_name(missed), word.data);
        text_free(&word);
        free(here);
    }
    return missed != NULL;
}

static void finish(Run *run, void *state, const JobResult *result)
{
    Patching *patching = state;
    if (!patching)
        return;
    PatchTargets *targets = &patching->targets;
    bool has_started = !patching->server || plan_server_stop(patching->server);
    /* Why a mere wrapper was not patched is of no interest. */
    if (result && note_missed_program(run, targets) && !patching->server)
        string_list_free(&targets->notes);
    ARRAY_EACH(note, &targets->notes)
        run_note(run, "%s", *note);
    if (result && !has_started)
        run_note(run, "%s did not start %s, or cleared LD_PRELOAD first", run_program_name(run),
                 targets->programs.items[0]);
    ARRAY_EACH(glob, &targets->libraries)
        if (result && !string_list_has(&targets->used_globs, *glob))
            run_note(run, "--lib '%s' matches no library that the program loaded", *glob);
    patch_targets_free(targets);
    free(patching);
}

const RunStep run_step_patch = {.prepare = prepare, .finish = finish};
