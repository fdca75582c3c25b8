/* The folder, environment and shell of one test. */
#include "tests/support/support.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/process/tool.h"

#include <stdio.h>
#include <unistd.h>

/* Criterion runs each test in a process of its own. */
static StringList kept;
static const char *sandbox;

static const char *keep(char *string)
{
    string_list_take(&kept, string);
    return string;
}

#define FORMAT_ARGUMENTS(result, format)                                                           \
    do {                                                                                           \
        Text text = {0};                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        text_vaddf(&text, format, arguments);                                                      \
        va_end(arguments);                                                                         \
        (result) = keep(text_take(&text));                                                         \
    } while (0)

const char *formatted(const char *format, ...)
{
    const char *result;
    FORMAT_ARGUMENTS(result, format);
    return result;
}

static const char *path_under(const char *variable, const char *relative)
{
    const char *folder = getenv(variable);
    cr_assert_not_null(folder, "%s is not set: run the tests through make", variable);
    return keep(path_join(folder, relative));
}

const char *repository_path(const char *relative)
{
    return path_under("CALLSIGHT_TEST_ROOT", relative);
}

const char *build_path(const char *relative)
{
    return path_under("CALLSIGHT_TEST_BUILD", relative);
}

const char *shared_path(const char *relative)
{
    const char *path = keep(path_absolute(repository_path(formatted("../shared/%s", relative))));
    if (!path_exists(path)) {
        cr_assert_not(string_equal(getenv("CI"), "true"), "%s is missing", path);
        /* Not cr_log_warn: Criterion fails a run that has warnings. */
        fprintf(stderr, "skipped: it reads %s, which is absent\n", path);
        cr_skip_test("%s is absent", path);
    }
    return path;
}

static void clear_environment(void)
{
    static const char *const prefixes[] = {
        "TRACE_",  "DEBUGINFOD_", "MAKEFLAGS=", "MFLAGS=", "MAKELEVEL=", "CC=",
        "CFLAGS=", "BUILD=",      "NO_COLOR=",  "TMUX=",   "BXFI_MAP="};
    StringList names = {0};
    for (char **entry = environ; *entry; entry++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (string_starts_with(*entry, prefixes[i]))
                string_list_take(&names, string_copy_bytes(*entry, strcspn(*entry, "=")));
    ARRAY_EACH(name, &names)
        unsetenv(*name);
    string_list_free(&names);
}

void sandbox_enter(void)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = path_join(temporary ? temporary : "/tmp", "callsight-test-XXXXXX");
    sandbox = keep(folder);
    cr_assert(mkdtemp(folder) && chdir(folder) == 0, "cannot create %s", folder);
    clear_environment();
    setenv("PATH", formatted("%s:%s", build_path(""), getenv("PATH")), 1);
    /* Shared, so that the runtime is compiled once for all tests. */
    setenv("CALLSIGHT_HOME", build_path("tests/home"), 1);
    setenv("XDG_CONFIG_HOME", formatted("%s/.config", folder), 1);
    setenv("LC_ALL", "C.UTF-8", 1);
}

void sandbox_leave(void)
{
    if (sandbox && chdir("/") == 0 && !getenv("CALLSIGHT_TEST_KEEP"))
        path_remove_tree(sandbox, NULL);
}

void write_file(const char *path, const char *contents)
{
    Error error;
    cr_assert(folder_create(keep(path_folder(path)), &error) &&
                  file_write(path, contents, strlen(contents), &error),
              "%s", error.message);
}

const char *read_file(const char *path)
{
    Text contents = {0};
    Error error;
    cr_assert(file_read(path, 1 << 30, &contents, &error), "%s", error.message);
    return keep(text_take(&contents));
}

Outcome shell(const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    ToolCall call = {.argv = (char *const[]){"/bin/sh", "-c", (char *)command, NULL}};
    ToolResult result;
    Error error;
    cr_assert(tool_run(&call, &result, &error), "%s", error.message);
    return (Outcome){result.status, keep(text_take(&result.output)),
                     keep(text_take(&result.errors))};
}

const char *must(const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    Outcome outcome = shell("%s", command);
    cr_assert_eq(outcome.status, 0, "`%s` exited with %d:\n%.2000s\n%.4000s", command,
                 outcome.status, outcome.out, outcome.err);
    return outcome.out;
}

void wait_until(const char *format, ...)
{
    const char *command;
    FORMAT_ARGUMENTS(command, format);
    uint64_t deadline = clock_now_ns() + 60 * NS_PER_S;
    while (shell("%s", command).status != 0) {
        cr_assert(clock_now_ns() < deadline, "`%s` never succeeded", command);
        usleep(20000);
    }
}

void assert_contains(const char *text, const char *part)
{
    cr_assert(strstr(text, part), "expected \"%s\" in:\n%.6000s", part, text);
}

void assert_lacks(const char *text, const char *part)
{
    cr_assert(!strstr(text, part), "did not expect \"%s\" in:\n%.6000s", part, text);
}

uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed += UINT64_C(0x9e3779b97f4a7c15);
    return hash_number(hash_number(*seed)) % bound;
}
