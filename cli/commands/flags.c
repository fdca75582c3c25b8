/* callsight flags: a config as compiler flags, for the build fragments and for scripts. */
#include "engine/compile/flags.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/base/files.h"
#include "engine/compile/compiler_command.h"

#include <ctype.h>

static bool is_for_clang(const Arguments *arguments)
{
    const char *kind = argument_text(arguments, "compiler");
    if (strcmp(kind, "auto") != 0)
        return strcmp(kind, "clang") == 0;
    CompilerCommand compiler;
    compiler_command_detect(&compiler, argument_text(arguments, "compiler-cmd"), NULL);
    bool is_clang = compiler.is_clang;
    compiler_command_free(&compiler);
    return is_clang;
}

/* Before '#', Make halves a run of backslashes; elsewhere it leaves them alone. */
static void print_for_make(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at[strspn(at, "\\")] == '#')
            putchar('\\');
        else if (*at == '$')
            putchar('$');
        putchar(*at);
    }
}

static void print_response_file(const StringList *words)
{
    ARRAY_EACH(word, words) {
        for (const char *at = *word; *at; at++)
            printf("%s%c", isspace((unsigned char)*at) || strchr("\\'\"", *at) ? "\\" : "", *at);
        putchar('\n');
    }
}

static void print_flags(const ExcludeLists *lists, const char *format)
{
    StringList words = {0};
    exclude_lists_add_flags(lists, &words);
    Text line = {0};
    ARRAY_EACH(word, &words) {
        text_add(&line, line.length ? " " : "");
        text_add_shell_word(&line, *word);
    }
    if (strcmp(format, "response") == 0) {
        print_response_file(&words);
    } else if (strcmp(format, "raw") == 0) {
        puts(text_string(&line));
    } else {
        fputs("CFLAGS_INSTRUMENT = $(CFLAGS_SYMBOLS) ", stdout);
        print_for_make(text_string(&line));
        putchar('\n');
    }
    text_free(&line);
    string_list_free(&words);
}

static void summarise(const Survey *survey, const ExcludeLists *lists)
{
    say("%zu sources: %zu instrumented, %zu excluded (config: %s)", survey->sources,
        survey->instrumented_sources, survey->sources - survey->instrumented_sources,
        selection_config(survey->selection)->path);
    ARRAY_EACH(entry, &lists->files)
        say("excluded file: %s", *entry);
    ARRAY_EACH(entry, &lists->functions)
        say("excluded function: %s", *entry);
}

static void warn_of_collisions(const StringList *collisions, size_t most)
{
    for (size_t i = 0; i < MIN(collisions->count, most); i++)
        say("warning: %s", collisions->items[i]);
    if (collisions->count > most)
        say("warning: and %zu more; --print lists them", collisions->count - most);
}

static bool report(const Arguments *arguments, const Survey *survey, Error *error)
{
    enum {
        COLLISIONS_SHOWN = 5
    };
    ExcludeLists lists;
    exclude_lists_make(&lists, survey);
    StringList warnings = string_list_copy(&survey->warnings);
    exclude_lists_find_naked(survey, &warnings);
    say_warnings(&warnings);
    string_list_free(&warnings);
    bool ok = !exclude_lists_are_needed(&lists) || !is_for_clang(arguments);
    if (ok) {
        bool is_verbose = argument_given(arguments, "print");
        if (is_verbose)
            summarise(survey, &lists);
        warn_of_collisions(&lists.collisions, is_verbose ? SIZE_MAX : COLLISIONS_SHOWN);
        print_flags(&lists, argument_text(arguments, "format"));
    } else {
        error_set(error, ERROR_UNSUPPORTED, "%s is selective, and Clang has no exclude lists",
                  selection_config(survey->selection)->path);
        error_hint(error, "use `callsight build` or `callsight cc`, which select under Clang, or "
                          "build with GCC");
    }
    exclude_lists_free(&lists);
    return ok;
}

static int run_flags(const Arguments *arguments)
{
    const char *config_path = argument_text(arguments, "config");
    const char *folder = argument_text(arguments, "scan");
    ScanOptions options = {.sources = &arguments->operands,
                           .with_own_sources = folder || !arguments->operands.count};
    Config config;
    Survey survey = {0};
    Error error;
    bool ok = config_load(&config, config_path, &error);
    options.files_only = !config.rules.count;
    ok = ok && survey_read(&survey, folder ? folder : ".", config_path, options, &error) &&
         report(arguments, &survey, &error);
    survey_free(&survey);
    config_free(&config);
    return ok ? 0 : say_error(&error);
}

static const Option options[] = {
    {"config", OPTION_PATH, "FILE", "The config", CONFIG_FILE_NAME},
    {"scan", OPTION_PATH, "DIR", "Take the sources under this folder too"},
    {"format", OPTION_CHOICE, "make|raw|response",
     "A Make assignment, shell words, or a file for the compiler's @FILE", "make"},
    {"compiler", OPTION_CHOICE, "auto|gcc|clang", "The kind of compiler", "auto"},
    {"compiler-cmd", OPTION_TEXT, "CC", "The compiler to ask its kind; by default $CC, else cc"},
    {"print", OPTION_FLAG, NULL, "Summarise the selection on stderr"},
    {0},
};

const Command command_flags = {
    .name = "flags",
    .group = GROUP_SET_UP,
    .summary = "Print the compiler flags for a config",
    .operands = "[-- SRCS...]",
    .description = "Prints -finstrument-functions and GCC's exclude lists. GCC matches those as "
                   "substrings, so an entry that would silence a selected function is left out, "
                   "with a warning. Spell the sources as the compiler will see them.",
    .options = {options},
    .max_operands = ANY_NUMBER,
    .run = run_flags,
};
