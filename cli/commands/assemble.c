/* callsight assemble: what a compiler under the launcher runs in place of its assembler. */
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/compile/assembler/assembler.h"

#include <unistd.h>

static int run(const Arguments *arguments)
{
    StringList command = {0};
    Error error;
    if (assembler_prepare(&arguments->operands, &command, &error)) {
        execvp(command.items[0], command.items);
        error_from_errno(&error, "cannot run %s", command.items[0]);
    }
    string_list_free(&command);
    return say_error(&error);
}

const Command command_assemble = {
    .name = "assemble",
    .group = GROUP_HIDDEN,
    .summary = "Stand in for the assembler, to keep a program's tail calls",
    .operands = "ASSEMBLER... -- ARGS...",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .operands_are_a_command = true,
    .run = run,
};
