/* callsight attach: profiles a process that is already running. */
#include "cli/backend.h"
#include "cli/messages.h"
#include "cli/report.h"

static const Option attach_options[] = {
    {"dir", OPTION_PATH, "DIR", "Where the trace goes", "traces"},
    {"timeout", OPTION_DURATION, "SECONDS", "Record for this long, then print the report"},
    {0},
};

static int attach(const Arguments *arguments)
{
    if (backend_is_chosen(arguments))
        return backend_attach(arguments, argument_operand(arguments, 0, NULL));
    say("attach needs --backend sample or --backend pt");
    return EXIT_USAGE;
}

const Command command_attach = {
    .name = "attach",
    .group = GROUP_RECORD,
    .summary = "Profile a process that is already running",
    .operands = "PID",
    .description = "Records until the timeout, Ctrl-C or the end of the process, and prints the "
                   "report. The process runs on.",
    .options = {attach_options, backend_options, report_options, range_options, symbol_options},
    .max_operands = 1,
    .run = attach,
};
