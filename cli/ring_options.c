#include "cli/ring_options.h"

#include "engine/record/run/ring.h"

#include <inttypes.h>

const Option ring_options[] = {
    {"ring", OPTION_COUNT, "MB", "Keep only each thread's latest calls, until a snapshot; else 4"},
    {"trigger", OPTION_TEXT, "FUNC",
     "Take a snapshot when it is called; . is magic_trace_stop_indicator; may be repeated"},
    {"slower-than", OPTION_TEXT, "FUNC=DURATION",
     "Take a snapshot when a call of it has taken longer; may be repeated"},
    {"snapshots", OPTION_COUNT, "N", "Keep N hits, not just the first; of slow calls, the slowest"},
    {"after", OPTION_DURATION, "DURATION", "Ignore the triggers for this long, to skip warm-up"},
    {0},
};

static const char *first_given(const Arguments *arguments)
{
    for (const Option *option = ring_options; option->name; option++)
        if (argument_given(arguments, option->name))
            return option->name;
    return NULL;
}

void ring_options_apply(const Arguments *arguments, RunPlan *plan)
{
    if (!first_given(arguments))
        return;
    run_plan_set(plan, "TRACE_MODE", "ring");
    run_plan_set(plan, "TRACE_RING_MB", argument_text(arguments, "ring"));
    run_plan_set(plan, "TRACE_SNAPSHOTS", argument_text(arguments, "snapshots"));
    if (argument_given(arguments, "after")) {
        char *after = string_format("%" PRIu64 "ns", argument_duration(arguments, "after"));
        run_plan_set(plan, "TRACE_AFTER", after);
        free(after);
    }
    argument_list(arguments, "trigger", &plan->triggers);
    argument_list(arguments, "slower-than", &plan->slower_than);
}

bool ring_options_check(const Arguments *arguments, Error *error)
{
    const char *given = first_given(arguments), *mode = argument_text(arguments, "mode");
    uint64_t snapshots = argument_count(arguments, "snapshots");
    if (given && mode && strcmp(mode, "ring") != 0) {
        error_set(error, ERROR_USAGE, "--%s needs the ring, and --mode %s has none", given, mode);
        return error_hint(error, "leave one of them out");
    }
    if (argument_given(arguments, "ring") && argument_count(arguments, "ring") == 0)
        return error_set(error, ERROR_USAGE, "--ring takes 1 MB or more");
    if (argument_given(arguments, "snapshots") && (snapshots < 1 || snapshots > MAX_SNAPSHOTS))
        return error_set(error, ERROR_USAGE, "--snapshots takes 1 to %d", MAX_SNAPSHOTS);
    return true;
}
