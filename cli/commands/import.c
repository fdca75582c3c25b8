/* callsight import: another tool's profile as a trace folder. */
#include "cli/importing.h"
#include "cli/messages.h"

static const Option import_options[] = {
    {"out", OPTION_PATH, "DIR", "The trace folder; a trace that is there is replaced", "traces"},
    {"kind", OPTION_CHOICE, "KIND", "What the input is, if it is not recognised",
     .choice_at = import_kind_at},
    {"unit", OPTION_CHOICE, "samples|ns|us|ms",
     "What the weights of folded stacks are; otherwise it is guessed"},
    {0},
};

static int import(const Arguments *arguments)
{
    ImportOptions options = {.folder = argument_text(arguments, "out"),
                             .kind = argument_text(arguments, "kind"),
                             .unit = argument_text(arguments, "unit")};
    if (!*options.folder) {
        say("--out needs the name of a folder");
        return EXIT_USAGE;
    }
    ImportResult result;
    int status = import_with_progress(argument_operand(arguments, 0, NULL), &options, &result);
    if (status == EXIT_SUCCESS) {
        ARRAY_EACH(notice, &result.notices)
            say("note: %s", *notice);
        printf("imported %s; see `callsight analyze %s` or `callsight browse %s`\n", result.summary,
               options.folder, options.folder);
    }
    import_result_free(&result);
    return status;
}

const Command command_import = {
    .name = "import",
    .group = GROUP_RECORD,
    .summary = "Turn perf's output, folded stacks or Chrome JSON into a trace",
    .operands = "FILE|-",
    .description =
        "Reads a branch trace or sampled stacks as `perf script` prints them, a perf.data file, "
        "folded stacks or Chrome JSON, plain or gzipped, and writes a trace folder that every "
        "other command reads. Lines that cannot be read are counted in a notice. If the import "
        "fails, the folder keeps its earlier trace.",
    .options = {import_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = import,
};
