/* See tracing_support.h. */
#include "tests/runtime/tracing_support.h"

#include "engine/profile/model.h"
#include "engine/query/findings.h"

#include <inttypes.h>

const Toolchain gcc_source = {"gcc source", "gcc", "g++", "-finstrument-functions", "gcc"};
const Toolchain clang_source = {"clang source", "clang", "clang++", "-finstrument-functions",
                                "clang"};
const Toolchain clang_binary = {
    "clang binary",   "clang",
    "clang++",        "-finstrument-functions-after-inlining -fno-optimize-sibling-calls",
    "clang-wrapping", .wraps_jumps = true,
    .is_binary = true};
const Toolchain gcc_binary = {
    "gcc binary",
    "gcc",
    "g++",
    "-fprofile -mfentry -minstrument-return=call -fno-ipa-cp -fno-ipa-sra "
    "-fno-ipa-icf -fno-ipa-pure-const -fno-optimize-sibling-calls",
    "gcc-wrapping",
    .wraps_jumps = true,
    .is_binary = true};

const char *probe_path(const char *name)
{
    return repository_path(formatted("tests/runtime/probes/%s", name));
}

const char *program_path(const char *name)
{
    return repository_path(formatted("tests/runtime/programs/%s", name));
}

void build_traced(const Toolchain *toolchain, const char *arguments)
{
    static const char wraps[] = "-Wl,--wrap=longjmp,--wrap=_longjmp,--wrap=siglongjmp,"
                                "--wrap=__longjmp_chk,--wrap=__cxa_allocate_exception";
#if !defined(__x86_64__)
    if (toolchain == &gcc_binary)
        cr_skip_test("GCC has binary hooks on x86-64 only");
#endif
    must("%s -O2 -g -pthread %s %s %s/%s.o %s",
         strstr(arguments, ".cpp") ? toolchain->cxx : toolchain->cc, toolchain->hooks, arguments,
         build_path("tests/runtime-objects"), toolchain->runtime,
         toolchain->wraps_jumps ? wraps : "");
}

void build_by_launcher(const Toolchain *toolchain, const char *arguments)
{
#if !defined(__x86_64__)
    if (toolchain == &gcc_binary)
        cr_skip_test("GCC has binary hooks on x86-64 only");
#endif
    must("callsight cc --hooks %s %s -O2 -pthread %s", toolchain->is_binary ? "binary" : "source",
         strstr(arguments, ".cpp") ? toolchain->cxx : toolchain->cc, arguments);
}

const char *build_for_machine(const char *triple, const char *machine, const char *arguments)
{
    must("callsight cc --hooks source %s-gcc -O2 -pthread %s", triple, arguments);
    return formatted("qemu-%s -L /usr/%s", machine, triple);
}

Outcome run_traced(const char *settings, const char *command)
{
    return shell("rm -rf traces; ulimit -c 0; export TRACE_ENABLE=1 %s; %s", settings, command);
}

const Profile *trace_ok(const char *settings, const char *command)
{
    Outcome outcome = run_traced(settings, command);
    cr_assert(outcome.status == 0 && string_equal(outcome.out, "ok\n"), "%s %s: status %d: %s%s",
              settings, command, outcome.status, outcome.out, outcome.err);
    return load_profile();
}

static void assert_times_add_up(const Profile *profile)
{
    /* Each figure is rounded from ticks by itself. */
    uint64_t self_ns = 0, rounding = 2 * (profile->nodes.count + profile->functions.count) +
                                     16 * profile->threads.count + 1000;
    /* A handler that jumps out of a hook may cost the totals the self time of that one event. */
    if (profile->info.mode != MODE_EVENTS)
        rounding += 10 * profile->unfinished;
    ARRAY_EACH(function, &profile->functions) {
        self_ns += function->self_ns;
        cr_assert_leq(function->incl_ns, profile->traced_ns + rounding);
        cr_assert_leq(function->self_ns, function->incl_ns + rounding);
    }
    cr_assert_eq(self_ns, profile->traced_ns);
    ARRAY_EACH(thread, &profile->threads)
        if (profile->info.mode == MODE_EVENTS)
            cr_assert_leq(thread->traced_ns, thread->last_ns - thread->first_ns);
}

const Profile *load_profile(void)
{
    static Catalog *catalog;
    static Profile *profile;
    Error error;
    profile_free(profile);
    catalog_free(catalog);
    catalog = catalog_create(NULL);
    profile = profile_load(&(ReplayOptions){.source = {"traces"}}, catalog, (ModelOptions){0}, NULL,
                           &error);
    cr_assert_not_null(profile, "%s", error.message);
    ARRAY_EACH(warning, &profile->info.warnings)
        cr_assert_fail("warning: %s", *warning);
    cr_assert_eq(profile->unmatched_exits, 0);
    assert_times_add_up(profile);
    return profile;
}

static bool is_named(const FunctionStats *function, const char *name)
{
    return function->identity && string_equal(function->identity->name, name);
}

const FunctionStats *stats_of(const Profile *profile, const char *function)
{
    ARRAY_EACH(stats, &profile->functions)
        if (is_named(stats, function))
            return stats;
    cr_assert_fail("no function %s", function);
    abort();
}

uint64_t calls_of(const Profile *profile, const char *function)
{
    uint64_t calls = 0;
    ARRAY_EACH(stats, &profile->functions)
        calls += is_named(stats, function) ? stats->calls : 0;
    return calls;
}

static const char *name_of(const Profile *profile, FunctionId function)
{
    return profile->functions.items[function].identity->name;
}

static bool node_has_path(const Profile *profile, const PathNode *node, const char *path)
{
    size_t length = strlen(path);
    for (; node->function != NO_ID; node = &profile->nodes.items[node->parent]) {
        const char *name = name_of(profile, node->function);
        size_t size = strlen(name);
        if (size > length || memcmp(path + length - size, name, size) != 0)
            return false;
        length -= size;
        if (length == 0)
            return profile->nodes.items[node->parent].function == NO_ID;
        if (path[--length] != ';')
            return false;
    }
    return false;
}

uint64_t calls_on_path(const Profile *profile, const char *path)
{
    uint64_t calls = 0;
    ARRAY_EACH(node, &profile->nodes)
        calls += node_has_path(profile, node, path) ? node->calls : 0;
    return calls;
}

bool profile_has_notice(const Profile *profile, const char *part)
{
    StringList notices = {0};
    bool found = false;
    query_notices(profile, &notices);
    ARRAY_EACH(notice, &notices)
        found = found || strstr(*notice, part);
    string_list_free(&notices);
    return found;
}

const char *deepest_open_stack(const Profile *profile)
{
    const ThreadStats *deepest = profile->threads.items;
    Text text = {0};
    if (!deepest)
        return "";
    ARRAY_EACH(thread, &profile->threads)
        if (thread->open_stack.count > deepest->open_stack.count)
            deepest = thread;
    ARRAY_EACH(function, &deepest->open_stack)
        text_addf(&text, "%s%s", function == deepest->open_stack.items ? "" : ";",
                  name_of(profile, *function));
    char *joined = text_take(&text);
    const char *kept = formatted("%s", joined);
    free(joined);
    return kept;
}

static const char *sorted_lines(StringList *lines)
{
    string_list_sort(lines);
    char *joined = string_list_join(lines, "\n");
    const char *kept = formatted("%s", joined);
    free(joined);
    string_list_free(lines);
    return kept;
}

static bool is_among(const char *name, const char *words)
{
    return strstr(formatted(" %s ", words), formatted(" %s ", name)) != NULL;
}

void assert_counts(const Profile *profile, const char *expected, const char *ignored)
{
    StringList lines = {0}, wanted = {0}, found = {0};
    string_list_split(&lines, expected, "\n");
    ARRAY_EACH(line, &lines)
        if (!is_among(formatted("%.*s", (int)(strrchr(*line, ' ') - *line), *line), ignored))
            string_list_add(&wanted, *line);
    string_list_free(&lines);
    ARRAY_EACH(function, &profile->functions)
        if (function->calls && function->identity->kind != FUNCTION_LIBRARY &&
            !is_among(function->identity->name, ignored))
            string_list_addf(&found, "%s %" PRIu64, function->identity->name, function->calls);
    const char *want = sorted_lines(&wanted), *have = sorted_lines(&found);
    cr_assert_str_eq(have, want, "counted:\n%s\n\nexpected:\n%s", have, want);
}

static const char *path_of(const Profile *profile, const PathNode *node)
{
    const char *path = name_of(profile, node->function);
    while ((node = &profile->nodes.items[node->parent])->function != NO_ID)
        path = formatted("%s;%s", name_of(profile, node->function), path);
    return path;
}

void assert_paths(const Profile *profile, const char *expected)
{
    for (const char *line = expected; (line = strstr(line, " > ")) != NULL;) {
        line += strlen(" > ");
        const char *end = strchrnul(line, '\n'), *space = memrchr(line, ' ', end - line);
        const char *path = formatted("%.*s", (int)(space - line), line);
        uint64_t calls = calls_on_path(profile, path);
        cr_expect(space[1] == '*' || calls == strtoull(space, NULL, 10),
                  "%" PRIu64 " calls, expected %.*s", calls, (int)(end - line), line);
    }
    ARRAY_EACH(node, &profile->nodes) {
        if (node->function == NO_ID || node->calls == 0)
            continue;
        const char *path = path_of(profile, node);
        cr_assert(strstr(expected, formatted(" > %s ", path)), "unexpected path %s", path);
    }
}
