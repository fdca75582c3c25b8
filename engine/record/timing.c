#include "engine/record/timing.h"

#include "engine/config/selection.h"
#include "engine/record/run/step.h"
#include "runtime/format.h"

static void add_functions_of_config(const RunBinaries *binaries, const Config *config,
                                    RunFunctions *found)
{
    ARRAY_EACH(binary, &binaries->all) {
        for (size_t i = 0, count = binary_function_count(*binary); i < count; i++) {
            BinaryFunction function = binary_function_at(*binary, i);
            if (config_times_function(config, function.symbol))
                ARRAY_PUSH(found, (RunFunction){*binary, function});
        }
    }
}

bool timing_list_functions(const RunBinaries *binaries, const StringList *names,
                           const char *config_path, Text *list, Error *error)
{
    Config config = {0};
    RunFunctions found = {0};
    bool ok = !config_path || config_load_if_present(&config, config_path, error);
    if (ok && config_has_rule(&config, RULE_TIME))
        add_functions_of_config(binaries, &config, &found);
    for (size_t i = 0; ok && i < names->count; i++)
        ok = run_binaries_find_function(binaries, names->items[i], &found, error);
    if (ok && !run_functions_list(&found, list, error))
        ok = error_hint(error, "name fewer, or time every call with --overhead off");
    ARRAY_FREE(&found);
    config_free(&config);
    return ok;
}

static bool prepare(Run *run, void **state, Error *error)
{
    (void)state;
    if (!capture_has(&run->capture, CAPTURE_OVERHEAD))
        string_list_addf(&run->environment, "TRACE_OVERHEAD=%d", TRACE_USUAL_OVERHEAD);
    Text list = {0};
    bool ok = timing_list_functions(&run->binaries, capture_list(&run->capture, CAPTURE_TIME),
                                    run->options->config, &list, error);
    const char *inherited = getenv("TRACE_TIME");
    if (ok && list.length)
        string_list_addf(&run->environment, "TRACE_TIME=%s%s%s", list.data,
                         inherited && *inherited ? ";" : "", inherited ? inherited : "");
    text_free(&list);
    return ok;
}

const RunStep run_step_timing = {.prepare = prepare};
