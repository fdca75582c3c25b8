/* callsight cc: the compiler launcher. */
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/compile/launcher.h"

#include <stdio.h>
#include <unistd.h>

static const Option options[] = {
    {"hooks", OPTION_CHOICE, "source|binary",
     "Hook functions before inlining (source) or after it (binary, the default where the compiler "
     "can)"},
    {"config", OPTION_PATH, "FILE",
     "Which functions get hooks (default: the nearest trace.config, here or above)"},
    {0},
};

static int run(const Arguments *arguments)
{
    LaunchOptions launch = {
        .command = arguments->operands.items,
        .hooks = hooks_named(argument_text(arguments, "hooks")),
        .config_path = argument_text(arguments, "config"),
    };
    LaunchResult result;
    Error error;
    bool ok = launcher_run(&launch, &result, &error);
    fputs(text_string(&result.diagnostics), stderr);
    ARRAY_EACH(note, &result.notes)
        say("%s", *note);
    if (ok && result.command.count) {
        execvp(result.command.items[0], result.command.items);
        ok = error_from_errno(&error, "cannot run %s", result.command.items[0]);
    }
    int status = ok ? result.status : say_error(&error);
    launch_result_free(&result);
    return status;
}

const Command command_cc = {
    .name = "cc",
    .group = GROUP_RECORD,
    .summary = "Run a compiler with hooks and the runtime added",
    .operands = "COMPILER ARGS...",
    .description = "A launcher, like ccache: make CC='callsight cc gcc'. It adds hooks and -g when "
                   "compiling, and the runtime when linking. Give it the same --hooks for both.",
    .options = {options},
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .operands_are_a_command = true,
    .run = run,
};
