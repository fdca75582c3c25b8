#include "cli/messages.h"
#include "cli/report.h"

static int analyze(const Arguments *arguments)
{
    Error error;
    if (!report_check(arguments, &error) ||
        !report_print(arguments, argument_operand(arguments, 0, "traces"), &error))
        return say_error(&error);
    return EXIT_SUCCESS;
}

const Command command_analyze = {
    .name = "analyze",
    .group = GROUP_EXPLORE,
    .summary = "Print a report of a trace, or export it",
    .operands = "[DIR]",
    .description = "DIR is the trace folder, `traces` by default.",
    .options = {report_options, range_options, symbol_options},
    .max_operands = 1,
    .run = analyze,
};
