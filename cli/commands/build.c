/* callsight build: an instrumented copy of the project. */
#include "engine/build/build.h"
#include "cli/command.h"
#include "cli/messages.h"
#include "engine/base/files.h"
#include "engine/base/utf8.h"
#include "engine/compile/launcher.h"

#include <signal.h>

enum {
    MAX_LISTED = 20,
    MAX_JOBS = 4096
};

static const Option options[] = {
    {"hooks", OPTION_CHOICE, "source|binary",
     "Hook functions before inlining (source) or after it (binary, the default where the compiler "
     "can)"},
    {"config", OPTION_PATH, "FILE",
     "Which functions get hooks (default: the project's trace.config)"},
    {"system", OPTION_CHOICE, "make|cmake|meson|autotools", "The build system (default: detected)"},
    {"arg", OPTION_TEXT, "WORD",
     "An argument for make, cmake, meson setup or ./configure; repeatable, and kept for later "
     "builds",
     .letter = 'a'},
    {"target", OPTION_TEXT, "NAME", "What to build; repeatable, and kept for later builds",
     .letter = 't'},
    {"jobs", OPTION_COUNT, "N", "Commands to run at once (default: one a processor)",
     .letter = 'j'},
    {"clean", OPTION_FLAG, NULL, "Build from the start, forgetting earlier --arg and --target"},
    {0},
};

static volatile sig_atomic_t stop_signal;

static void note_signal(int number)
{
    stop_signal = number;
}

static bool should_go_on(void *context, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    return !stop_signal;
}

static void print_line(void *context, const char *line)
{
    (void)context;
    fprintf(stderr, "%s\n", line);
}

static void print_path(const char *before, const char *path)
{
    char *here = realpath(".", NULL);
    const char *inside = here ? path_within(path, here) : NULL;
    char *shown =
        string_format("%s%s", inside && !strchr(inside, '/') ? "./" : "", inside ? inside : path);
    Text word = {0};
    text_add_shell_word(&word, shown);
    fputs(before, stdout);
    utf8_write_printable(stdout, word.data);
    putchar('\n');
    text_free(&word);
    free(shown);
    free(here);
}

static void print_list(const char *title, const StringList *paths, size_t limit)
{
    if (paths->count)
        printf("Instrumented %s:\n", title);
    for (size_t i = 0; i < MIN(paths->count, limit); i++)
        print_path("  ", paths->items[i]);
    if (paths->count > limit)
        printf("  and %zu more\n", paths->count - limit);
}

static void print_result(const BuildResult *result)
{
    if (result->was_up_to_date)
        say("nothing was compiled: the instrumented build is up to date");
    print_list("libraries", &result->libraries, MAX_LISTED);
    print_list("programs", &result->programs, SIZE_MAX);
    if (result->programs.count)
        print_path("Try: callsight run -- ", result->programs.items[0]);
    else if (result->libraries.count)
        puts("Try: callsight run -- PROGRAM, with the library's folder in LD_LIBRARY_PATH");
}

static bool read_options(const Arguments *arguments, BuildOptions *build, Error *error)
{
    size_t folders = arguments->operands_before_dashes;
    *build = (BuildOptions){
        .folder = folders ? arguments->operands.items[0] : NULL,
        .config_path = argument_text(arguments, "config"),
        .hooks = hooks_named(argument_text(arguments, "hooks")),
        .system = build_system_named(argument_text(arguments, "system")),
        .command = arguments->operands.count > folders ? arguments->operands.items + folders : NULL,
        .jobs = (unsigned)MIN(argument_count(arguments, "jobs"), MAX_JOBS),
        .clean = argument_given(arguments, "clean"),
        .on_line = print_line,
    };
    argument_list(arguments, "arg", &build->arguments);
    argument_list(arguments, "target", &build->targets);
    if (folders > 1) {
        error_set(error, ERROR_USAGE, "build takes one folder, not %zu", folders);
        return error_hint(error, "put a build command after --");
    }
    if (build->command &&
        (build->system || build->jobs || build->arguments.count || build->targets.count)) {
        error_set(error, ERROR_USAGE,
                  "--system, --arg, --target and --jobs do not apply to a command");
        return error_hint(error, "write them into the command itself");
    }
    return true;
}

static int run(const Arguments *arguments)
{
    static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(stopping_signals); i++)
        if (signal(stopping_signals[i], note_signal) == SIG_IGN)
            signal(stopping_signals[i], SIG_IGN);
    BuildOptions build;
    BuildResult result = {0};
    Error error;
    bool ok = read_options(arguments, &build, &error) &&
              build_run(&build, &(Progress){.report = should_go_on}, &result, &error);
    say_warnings(&result.warnings);
    if (ok)
        print_result(&result);
    int status = ok ? EXIT_SUCCESS : say_error(&error);
    if (!ok && (stop_signal || result.status))
        status = stop_signal ? 128 + stop_signal : result.status;
    build_result_free(&result);
    string_list_free(&build.arguments);
    string_list_free(&build.targets);
    return status;
}

const Command command_build = {
    .name = "build",
    .group = GROUP_RECORD,
    .summary = "Build an instrumented copy of a project, with no edits",
    .operands = "[DIR] [-- CMD...]",
    .description =
        "Detects Make, CMake, Meson or autotools, and builds under DIR/.callsight without touching "
        "the project's own files or objects. Later builds redo only what an edit or a new "
        "selection "
        "changes. CC, CXX, CFLAGS and LDFLAGS are passed on.\n\n"
        "With a command, it runs that in DIR itself, with instrumenting compilers first on PATH.",
    .options = {options},
    .max_operands = ANY_NUMBER,
    .run = run,
};
