/* callsight init: copies the runtime and a build fragment into a project. */
#include "engine/project/init.h"
#include "cli/command.h"
#include "cli/messages.h"

#include <stdio.h>

/* Adding them a second time would define each rule twice. */
static void print_as_comments(const InitResult *result)
{
    printf("# %s uses callsight already. To compare, a new project gets these lines:\n#\n",
           result->build_file);
    StringList lines = {0};
    string_list_split(&lines, result->lines, "\n");
    ARRAY_EACH(line, &lines)
        printf("#   %s\n", *line);
    string_list_free(&lines);
}

static int run_init(const Arguments *arguments)
{
    const char *folder = argument_operand(arguments, 0, ".");
    const char *build = argument_text(arguments, "build");
    InitOptions options = {.with_stream_client = argument_given(arguments, "stream")};
    if (build)
        options.fragment = strcmp(build, "cmake") == 0 ? FRAGMENT_CMAKE : FRAGMENT_MAKE;
    InitResult result;
    Error error;
    bool ok = project_init(folder, options, &result, &error);
    ARRAY_EACH(note, &result.notes)
        say("note: %s", *note);
    if (ok) {
        /* All is a comment but the lines themselves, so the output can be appended as it is. */
        printf("# callsight: copied the runtime and %s to callsight/, and %s trace.config.\n",
               result.fragment == FRAGMENT_CMAKE ? "CallSight.cmake" : "Makefile.callsight",
               result.wrote_config ? "wrote" : "kept the existing");
        if (options.with_stream_client)
            printf("# The device client is callsight/trace_stream.c.\n");
        if (result.was_wired)
            print_as_comments(&result);
        else
            printf("# Add these lines to the end of %s:\n\n%s", result.build_file, result.lines);
        printf("\n# Then: %s\n", result.next_step);
    }
    init_result_free(&result);
    return ok ? 0 : say_error(&error);
}

static const Option options[] = {
    {"build", OPTION_CHOICE, "make|cmake", "The build system; CMake if there is a CMakeLists.txt"},
    {"stream", OPTION_FLAG, NULL, "Also copy the device client, trace_stream.c"},
    {0},
};

const Command command_init = {
    .name = "init",
    .group = GROUP_SET_UP,
    .summary = "Wire the hooks into a project's own Make or CMake build",
    .operands = "[DIR]",
    .description = "Copies the runtime and a build fragment to DIR/callsight/, writes a commented "
                   "trace.config unless there is one, and prints the lines to add to the build. "
                   "`callsight build` needs none of this.",
    .options = {options},
    .max_operands = 1,
    .run = run_init,
};
