/* callsight scan: which sources a config instruments. */
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/base/files.h"
#include "engine/base/utf8.h"
#include "engine/compile/flags.h"
#include "engine/config/subtree.h"

static void print_line(const char *label, const char *text)
{
    fputs(label, stdout);
    utf8_write_printable(stdout, text);
    putchar('\n');
}

static void print_subtrees(const Survey *survey)
{
    ARRAY_EACH(rule, &selection_config(survey->selection)->rules) {
        if (rule->kind != RULE_INCLUDE_FUNC)
            continue;
        Subtree subtree;
        subtree_find(&subtree, survey->index, &rule->pattern, rule->depth, NULL, NULL);
        utf8_write_printable(stdout, subtree.config_lines.items[0]);
        printf(": subtree of %zu function%s in %zu file%s\n", subtree.functions.count,
               subtree.functions.count == 1 ? "" : "s", subtree.file_count,
               subtree.file_count == 1 ? "" : "s");
        subtree_free(&subtree);
    }
}

static void print_collisions(const Survey *survey)
{
    ExcludeLists lists;
    exclude_lists_make(&lists, survey);
    ARRAY_EACH(collision, &lists.collisions)
        print_line("collision: ", *collision);
    if (lists.collisions.count)
        puts("Collisions affect `flags` and the build fragments; `callsight build` is exact.");
    exclude_lists_free(&lists);
}

static void print_survey(const Survey *survey)
{
    const char *config = selection_config(survey->selection)->path;
    printf("%zu sources: %zu instrumented, %zu excluded (config: %s)\n", survey->sources,
           survey->instrumented_sources, survey->sources - survey->instrumented_sources,
           path_exists(config) ? config : "none");
    for (size_t i = 0; i < survey->files.count; i++) {
        const SourceFile *file = &survey->index->files.items[i];
        if (!file->is_header && !survey->files.items[i].is_instrumented)
            print_line("excluded: ", file->shown);
    }
    print_subtrees(survey);
    if (survey->functions.count)
        print_collisions(survey);
}

static int run_scan(const Arguments *arguments)
{
    const char *folder = argument_operand(arguments, 0, ".");
    Survey survey;
    Error error;
    ProgressLine line;
    ScanOptions options = {.files_only = true, .progress = progress_line_start(&line, "scanning")};
    bool ok = survey_read(&survey, folder, argument_text(arguments, "config"), options, &error);
    progress_line_clear(&line);
    if (ok) {
        print_survey(&survey);
        say_warnings(&survey.warnings);
        if (!survey.sources)
            say("warning: there is no C or C++ source under %s", folder);
    }
    survey_free(&survey);
    return ok ? 0 : say_error(&error);
}

static const Option options[] = {
    {"config", OPTION_PATH, "FILE", "The config; by default DIR/trace.config"},
    {0},
};

const Command command_scan = {
    .name = "scan",
    .group = GROUP_SET_UP,
    .summary = "Show which sources a config instruments",
    .operands = "[DIR]",
    .options = {options},
    .max_operands = 1,
    .run = run_scan,
};
