#include "cli/importing.h"
#include "cli/messages.h"
#include "cli/report.h"

static int analyze(const Arguments *arguments)
{
    if (operand_needs_import(arguments))
        return run_on_import(arguments, analyze);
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
    .operands = "[DIR|FILE]",
    .description = "DIR is the trace folder, `traces` by default. A FILE of a kind that `import` "
                   "reads is imported first.",
    .options = {report_options, range_options, symbol_options},
    .max_operands = 1,
    .run = analyze,
};
