/* --only and --skip. The runtime reads no symbols, so it is given addresses. */
#include "engine/record/run/step.h"

#include <inttypes.h>

enum {
    MAX_NARROWING_FUNCTIONS = 1024
};

bool run_functions_list(const RunFunctions *functions, Text *list, Error *error)
{
    if (functions->count > MAX_NARROWING_FUNCTIONS) {
        error_set(error, ERROR_USAGE, "%zu functions match, and an option takes at most %d",
                  functions->count, MAX_NARROWING_FUNCTIONS);
        return error_hint(error, "select them in trace.config instead");
    }
    ARRAY_EACH(found, functions) {
        bool is_first = found == functions->items;
        if (is_first || found[-1].binary != found->binary)
            text_addf(list, "%s%s:", is_first ? "" : ";", run_binary_name(found->binary));
        else
            text_add_char(list, ',');
        text_addf(list, "%" PRIx64, found->function.address);
    }
    return true;
}

bool run_add_addresses(const Run *run, const StringList *names, Text *list, Error *error)
{
    RunFunctions functions = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < names->count; i++)
        ok = run_binaries_find_function(&run->binaries, names->items[i], &functions, error);
    ok = ok && run_functions_list(&functions, list, error);
    ARRAY_FREE(&functions);
    return ok;
}

static bool narrow(Run *run, const char *variable, const StringList *names, Error *error)
{
    Text list = {0};
    bool ok = run_add_addresses(run, names, &list, error);
    if (ok && list.length) {
        StringList sorted = string_list_copy(names);
        string_list_sort(&sorted);
        char *joined = string_list_join(&sorted, ",");
        string_list_addf(&run->environment, "%s=%s", variable, list.data);
        string_list_addf(&run->environment, "%s_NAMES=%s", variable, joined);
        free(joined);
        string_list_free(&sorted);
    }
    text_free(&list);
    return ok;
}

static bool prepare(Run *run, void **state, Error *error)
{
    (void)state;
    return narrow(run, "TRACE_ONLY", capture_list(&run->capture, CAPTURE_ONLY), error) &&
           narrow(run, "TRACE_SKIP", capture_list(&run->capture, CAPTURE_SKIP), error);
}

const RunStep run_step_narrow = {.prepare = prepare};
