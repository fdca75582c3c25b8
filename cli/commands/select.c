/* callsight select: a function's call subtree, and the config lines that select it. */
#include "cli/messages.h"
#include "cli/report.h"
#include "engine/base/utf8.h"
#include "engine/config/config.h"
#include "engine/config/subtree.h"
#include "engine/profile/model.h"

enum {
    DEEPEST_INDENT = 30
};

static void print_function(const SourceIndex *index, const char *name, const SourceFunction *source)
{
    utf8_write_printable(stdout, name);
    if (!source)
        return;
    fputs("  ", stdout);
    utf8_write_printable(stdout, index->files.items[source->file].shown);
    printf(":%u", source->line);
}

/* The list is nearest first, so a function's callees stand together after it. */
static void print_branches(const SourceIndex *index, const ReachedList *functions, uint32_t caller)
{
    for (uint32_t i = caller == NO_ID ? 0 : caller + 1; i < functions->count; i++) {
        const Reached *function = &functions->items[i];
        if (function->caller != caller)
            continue;
        printf("%*s", 2 + 2 * (int)MIN(function->depth, DEEPEST_INDENT), "");
        print_function(index, function->name, function->source);
        puts(function->needs_trace ? "  (seen in the trace)" : "");
        print_branches(index, functions, i);
    }
}

static bool print_subtree(const SourceIndex *index, const char *name, uint32_t depth,
                          const Profile *run, StringList *lines, Error *error)
{
    Subtree subtree;
    bool ok = subtree_find(&subtree, index, &(Pattern){(char *)name}, depth, run, error);
    if (ok) {
        printf("%s: %zu function%s in %zu file%s\n", name, subtree.functions.count,
               subtree.functions.count == 1 ? "" : "s", subtree.file_count,
               subtree.file_count == 1 ? "" : "s");
        print_branches(index, &subtree.functions, NO_ID);
        putchar('\n');
        ARRAY_EACH(line, &subtree.config_lines)
            string_list_add_once(lines, *line);
    }
    subtree_free(&subtree);
    return ok;
}

static void print_config(const StringList *lines, const char *threads)
{
    puts("# Add to trace.config:");
    ARRAY_EACH(line, lines) {
        utf8_write_printable(stdout, *line);
        putchar('\n');
    }
    if (!threads)
        return;
    Text word = {0};
    text_add_shell_word(&word, threads);
    printf("\n# Set for the run:\nTRACE_THREADS=%s\n", text_string(&word));
    text_free(&word);
}

static bool print_selection(const Arguments *arguments, const SourceIndex *index,
                            const Profile *run, Error *error)
{
    uint32_t depth = argument_given(arguments, "depth")
                         ? (uint32_t)MIN(argument_count(arguments, "depth"), WHOLE_SUBTREE)
                         : WHOLE_SUBTREE;
    StringList names = {0}, lines = {0};
    argument_list(arguments, "function", &names);
    for (size_t i = 1; i < arguments->operands.count; i++) /* -f a b */
        string_list_add(&names, arguments->operands.items[i]);
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++)
        ok = print_subtree(index, names.items[i], depth, run, &lines, error);
    if (ok)
        print_config(&lines, argument_text(arguments, "threads"));
    string_list_free(&lines);
    string_list_free(&names);
    return ok;
}

static bool select_with_trace(const Arguments *arguments, const SourceIndex *index, Error *error)
{
    ReplayOptions options = {.source.folder = argument_text(arguments, "from-trace")};
    Catalog *catalog = catalog_create(&(SymbolOptions){.exe = argument_text(arguments, "exe")});
    Profile *run =
        profile_load_aloud(&options, catalog, (ModelOptions){0}, "reading the trace", error);
    bool ok = run != NULL;
    if (ok && run->nodes.count <= 1) {
        error_set(error, ERROR_UNSUPPORTED, "the trace in %s has no call paths",
                  options.source.folder);
        ok = error_hint(error, "record it with --mode events or --mode tree");
    }
    ok = ok && print_selection(arguments, index, run, error);
    profile_free(run);
    catalog_free(catalog);
    return ok;
}

static int run_select(const Arguments *arguments)
{
    Error error;
    bool lists_all = argument_given(arguments, "list");
    if (!lists_all && !argument_given(arguments, "function")) {
        error_set(&error, ERROR_USAGE, "select needs a function");
        error_hint(&error, "give --function NAME, or --list to see them all");
        return say_error(&error);
    }
    ProgressLine line;
    ScanOptions options = {.progress = progress_line_start(&line, "scanning")};
    SourceIndex *index = source_index_read(argument_operand(arguments, 0, "."), options, &error);
    progress_line_clear(&line);
    if (!index)
        return say_error(&error);
    say_warnings(&index->warnings);
    bool ok = true;
    if (lists_all) {
        ARRAY_EACH(function, &index->functions) {
            print_function(index, function->name, function);
            putchar('\n');
        }
    } else if (argument_given(arguments, "from-trace")) {
        ok = select_with_trace(arguments, index, &error);
    } else {
        ok = print_selection(arguments, index, NULL, &error);
    }
    source_index_free(index);
    return ok ? 0 : say_error(&error);
}

static const Option options[] = {
    {"function", OPTION_TEXT, "NAME", "A function to start from; may be repeated", NULL, 'f'},
    {"depth", OPTION_COUNT, "N", "How many calls down to go; by default all the way", NULL, 'd'},
    {"threads", OPTION_TEXT, "GLOB", "Also print the line that keeps only these threads", NULL,
     't'},
    {"list", OPTION_FLAG, NULL, "Print every function with its file", NULL, 'l'},
    {"from-trace", OPTION_PATH, "DIR", "Also follow the calls seen in this run"},
    {"exe", OPTION_PATH, "BIN", "The traced program, if that run does not name it"},
    {0},
};

const Command command_select = {
    .name = "select",
    .group = GROUP_SET_UP,
    .summary = "Show what a function calls, and the config lines that select it",
    .operands = "[DIR] [NAME...]",
    .description = "Reads the calls from the sources under DIR. Those through function pointers "
                   "and operators do not show there: --from-trace adds them from a run.",
    .options = {options},
    .max_operands = ANY_NUMBER,
    .run = run_select,
};
