/* --only and --skip. The runtime reads no symbols, so it is given addresses. */
#include "engine/base/files.h"
#include "engine/workflow/run_step.h"

#include <inttypes.h>

enum {
    MAX_NARROWING_FUNCTIONS = 1024
};

static const char *module_name(const Binary *binary)
{
    const char *build_id = binary_build_id(binary);
    return *build_id ? build_id : path_base_name(binary_path(binary));
}

/* "MODULE:ADDRESS,ADDRESS;MODULE:ADDRESS" */
static bool set_variable(Run *run, const char *variable, const RunFunctions *functions,
                         Error *error)
{
    if (functions->count > MAX_NARROWING_FUNCTIONS) {
        error_set(error, ERROR_USAGE, "%zu functions match, and a run can be narrowed by %d",
                  functions->count, MAX_NARROWING_FUNCTIONS);
        return error_hint(error, "select them in trace.config instead");
    }
    Text setting = {0};
    text_addf(&setting, "%s=", variable);
    ARRAY_EACH(found, functions) {
        bool is_first = found == functions->items;
        if (is_first || found[-1].binary != found->binary)
            text_addf(&setting, "%s%s:", is_first ? "" : ";", module_name(found->binary));
        else
            text_add_char(&setting, ',');
        text_addf(&setting, "%" PRIx64, found->function.address);
    }
    string_list_take(&run->environment, text_take(&setting));
    return true;
}

static bool narrow(Run *run, const char *variable, const StringList *names, Error *error)
{
    RunFunctions functions = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < names->count; i++)
        ok = run_binaries_find_function(&run->binaries, names->items[i], &functions, error);
    ok = ok && (!functions.count || set_variable(run, variable, &functions, error));
    ARRAY_FREE(&functions);
    return ok;
}

static bool prepare(Run *run, void **state, Error *error)
{
    (void)state;
    const RunPlan *plan = run->options->plan;
    return narrow(run, "TRACE_ONLY", &plan->only, error) &&
           narrow(run, "TRACE_SKIP", &plan->skip, error);
}

const RunStep run_step_narrow = {.prepare = prepare};
