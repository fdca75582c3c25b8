#include "engine/trace/legacy/convert/convert.h"
#include "cli/messages.h"
#include "cli/report.h"
#include "engine/base/units.h"
#include "engine/base/utf8.h"

#include <inttypes.h>

static const Option options[] = {
    {"to", OPTION_CHOICE, "2", "The version to write", .fallback = "2"},
    {"out", OPTION_PATH, "DIR2", "The folder to write to", .letter = 'o'},
    {"force", OPTION_FLAG, NULL, "Replace a trace that the folder already holds"},
    {"snapshot", OPTION_COUNT, "N", "Convert only this snapshot"},
    {0},
};

static void print_conversion(const Conversion *conversion, const char *folder)
{
    Text command = {0};
    text_add(&command, "callsight analyze ");
    text_add_shell_word(&command, folder);
    text_add(&command, " --exe ");
    text_add_shell_word(&command, *conversion->program ? conversion->program : "PROGRAM");

    printf("Wrote %" PRIu64 " calls as %" PRIu64 " version 2 file%s (%s).\n", conversion->calls,
           conversion->files, conversion->files == 1 ? "" : "s",
           format_bytes(conversion->bytes).text);
    if (conversion->losses.count)
        puts("Version 2 cannot hold:");
    ARRAY_EACH(loss, &conversion->losses)
        printf("  - %s\n", *loss);
    fputs("To read them: ", stdout);
    utf8_write_printable(stdout, command.data);
    putchar('\n');
    text_free(&command);
}

static int run_convert(const Arguments *arguments)
{
    Error error = {0};
    uint64_t snapshot = argument_count(arguments, "snapshot");
    ConvertOptions request = {
        .source = {argument_operand(arguments, 0, "traces"), (uint32_t)MIN(snapshot, UINT32_MAX)},
        .destination = argument_text(arguments, "out"),
        .replace = argument_given(arguments, "force")};
    if (!request.destination || !*request.destination) {
        error_set(&error, ERROR_USAGE, "convert needs a folder to write to");
        error_hint(&error, "add --out DIR2");
        return say_error(&error);
    }

    SymbolOptions symbols = symbol_options_from(arguments);
    Catalog *catalog = catalog_create(&symbols);
    ProgressLine line;
    Conversion conversion;
    bool ok = convert_to_version_2(&request, catalog, progress_line_start(&line, "converting"),
                                   &conversion, &error);
    progress_line_clear(&line);
    say_warnings(&conversion.warnings);
    if (ok)
        print_conversion(&conversion, request.destination);
    conversion_free(&conversion);
    catalog_free(catalog);
    return ok ? EXIT_SUCCESS : say_error(&error);
}

const Command command_convert = {
    .name = "convert",
    .group = GROUP_EXPLORE,
    .summary = "Write a trace in the version 2 format, for your own readers",
    .operands = "[DIR] --to 2 --out DIR2",
    .description = "Writes the calls of DIR (default: traces) as version 2 event files, or as "
                   "summary files if it keeps only totals. The counts stay the same. Whatever the "
                   "trace has that version 2 cannot hold is listed.",
    .options = {options, symbol_options},
    .max_operands = 1,
    .run = run_convert,
};
