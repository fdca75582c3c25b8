#include "cli/ring_options.h"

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

bool ring_options_apply(const Arguments *arguments, Capture *capture, Error *error)
{
    const char *given = first_given(arguments);
    if (given && capture_has(capture, CAPTURE_MODE) && capture_mode(capture) != MODE_RING) {
        error_set(error, ERROR_USAGE, "--%s needs the ring, and --mode %s has none", given,
                  capture_mode_name(capture_mode(capture)));
        return error_hint(error, "leave one of them out");
    }
    return !given || capture_set(capture, CAPTURE_MODE, "ring", error);
}
