/* Zones, frames, plots and messages, from real programs. */
#include "tests/runtime/tracing_support.h"

SANDBOX_SUITE(marks);

static const char *source_of(const char *file)
{
    return repository_path(formatted("tests/runtime/marks/%s", file));
}

static const char *marked(const char *file)
{
    return formatted("-DCALLSIGHT_ENABLE -I%s -Wno-attributes %s -o program",
                     repository_path("runtime"), source_of(file));
}

static void build_with_library(const char *file)
{
    must("gcc -O2 -pthread %s -L%s -Wl,-rpath,%s -lcallsight", marked(file), build_path(""),
         build_path(""));
}

static const cJSON *item_named(const cJSON *report, const char *list, const char *name)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, json_member(report, list))
    {
        if (strcmp(string_in(item, "name"), name) == 0)
            return item;
    }
    cr_assert_fail("no %s in %s", name, list);
    return NULL;
}

static const char *message_at(const cJSON *report, int index)
{
    return string_in(cJSON_GetArrayItem(json_member(report, "messages"), index), "text");
}

static void assert_all_marks(bool has_events)
{
    const cJSON *report = analyze_json("");
    cr_assert_eq(row_number(report, "request zone", "calls"), 100);
    cr_assert_eq(row_number(report, "request zone", "value_sum"), 5050);
    cr_assert_eq(row_number(report, "part 1", "calls"), 50);
    cr_assert_eq(number_in(item_named(report, "frames", ""), "count"), 100);
    cr_assert_eq(number_in(item_named(report, "frames", "load"), "count"), 1);
    const cJSON *plot = item_named(report, "plots", "queue");
    cr_assert_str_eq(string_in(plot, "format"), "memory");
    cr_assert(number_in(plot, "min") == -10 && number_in(plot, "max") == 89);
    cr_assert_eq(number_in(plot, "mean"), 39.5);
    if (has_events)
        cr_assert_str_eq(message_at(report, 0), "all done");
    const char *json = must("callsight analyze --format json");
    assert_contains(json, "build 7");
    assert_contains(json, "a name of more than 15 bytes");
}

static void test_among_calls(const Toolchain *toolchain, const char *file)
{
    build_traced(toolchain, marked(file));
    assert_paths(trace_ok("", "./program"), read_file(source_of(file)));
    assert_all_marks(true);
    assert_paths(trace_ok("TRACE_MODE=tree", "./program"), read_file(source_of(file)));
    assert_all_marks(false);
}

TEST_EACH_TOOLCHAIN(marks, nest_among_calls, test_among_calls, "all_marks.c")

Test(marks, need_no_hooks_in_any_mode)
{
    build_with_library("all_marks.c");
    const char *settings[] = {"TRACE_MODE=events", "TRACE_MODE=ring", "TRACE_CLOCK=mono",
                              "TRACE_MODE=summary", "TRACE_MODE=tree"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        cr_assert_str_eq(run_traced(settings[i], "./program").out, "ok\n");
        assert_all_marks(i < 3);
    }
    cr_assert_str_eq(must("rm -r traces && ./program && test ! -e traces"), "ok\n");
    assert_contains(must("callsight run -- ./program"), "request zone");
}

Test(marks, reach_each_viewer_with_what_was_said_before)
{
    build_with_library("until_told.c");
    must("TRACE_ENABLE=demand ./program >/dev/null 2>&1 & echo $! >pid");
    for (int viewer = 0; viewer < 2; viewer++) {
        wait_until("callsight attach $(cat pid) --timeout 0.2 >report && "
                   "grep -q 'zones with values' report && grep -q power report");
        const char *report = read_file("report");
        assert_contains(report, "said early");
        assert_contains(report, "named early");
        assert_contains(report, " W  power");
    }
    must("touch stop");
    wait_until("! grep -qa program /proc/$(cat pid)/cmdline");
}

Test(marks, follow_the_name_that_a_mark_gives_a_thread)
{
    build_with_library("all_marks.c");
    assert_counts(trace_ok("TRACE_THREADS='*15 bytes'", "./program"), "helper 1\n", "");
}

Test(marks, are_read_from_a_big_endian_machine)
{
    must("powerpc-linux-gnu-gcc -O2 -c %s && mv program marks.o && "
         "callsight cc powerpc-linux-gnu-gcc -static -pthread marks.o -o program",
         marked("all_marks.c"));
    trace_ok("", "qemu-ppc ./program");
    assert_all_marks(true);
    trace_ok("TRACE_MODE=summary", "qemu-ppc ./program");
    assert_all_marks(false);
}

static void test_overlaps(const Toolchain *toolchain, const char *file)
{
    build_traced(toolchain, marked(file));
    for (int has_events = 0; has_events < 2; has_events++) {
        const Profile *profile = trace_ok(has_events ? "" : "TRACE_MODE=tree", "./program");
        assert_paths(profile, read_file(source_of(file)));
        cr_assert(profile_has_notice(profile, "2 unbalanced zone ends"));
        const cJSON *report = analyze_json("");
        cr_assert_eq(row_number(report, "outer", "value_sum"), 35);
        cr_assert_eq(row_number(report, "stays", "value_sum"), 3);
        cr_assert_geq(stats_of(profile, "outer")->self_ns, 10000000);
        cr_assert_geq(row_number(report, "outer", "p50_ns"), 1500000);
    }
}

TEST_EACH_TOOLCHAIN(marks, may_overlap_calls, test_overlaps, "overlaps.c")

static void test_tracy_scopes(const Toolchain *toolchain, const char *file)
{
    build_traced(toolchain, marked(file));
    const Profile *profile = trace_ok("", "./program");
    cr_assert_eq(calls_on_path(profile, "main;early;update(int);update zone"), 4);
    cr_assert_eq(calls_on_path(profile, "main;late;update(int);update zone;may_throw(int);risky"),
                 6);
    cr_assert_eq(calls_on_path(profile, "main;late;update(int);update zone;caught"), 3);
    cr_assert_eq(calls_of(profile, "inlined"), 10);
    cr_assert_eq(calls_of(profile, "never"), 0);
    cr_assert_not(profile_has_notice(profile, "unbalanced"));
    cr_assert_eq(row_number(analyze_json(""), "update zone", "value_sum"), 90);
    assert_contains(must("callsight calls --function risky --format json"), "number 9");
}

TEST_EACH_TOOLCHAIN(marks, of_tracy_in_cxx, test_tracy_scopes, "tracy_scopes.cpp")

Test(marks, of_tracy_build_unchanged_through_cc)
{
    must("callsight cc gcc -O2 -Wall -Wextra -Werror %s -o program", source_of("tracy_zones.c"));
    cr_assert_eq(calls_on_path(trace_ok("", "./program"), "main;step;step;inner") +
                     calls_on_path(load_profile(), "main;step;inner"),
                 250);
    const cJSON *report = analyze_json("");
    cr_assert_eq(row_number(report, "inner", "value_sum"), 500);
    cr_assert_eq(row_number(report, "script", "value_sum"), 5000);
    cr_assert_eq(row_number(report, "tock", "calls"), 1000);
}

static const cJSON *run_newest_tracy(const char *compiler, const char *file, const char *zone)
{
    must("callsight cc %s -O2 -g -pthread -Wall -Wextra -Wshadow -Werror %s -o "
         "program",
         compiler, source_of(file));
    assert_contains(must("callsight run -- ./program"), "ok\n");
    const char *call = must("callsight calls --function '%s' --format json", zone);
    assert_contains(call, "3 of 4.5");
    assert_contains(call, "load forest");
    const cJSON *report = analyze_json("");
    cr_assert_eq(row_number(report, "load", "calls"), 1);
    cr_assert_eq(number_in(item_named(report, "frames", "level 2"), "count"), 1);
    cr_assert_str_eq(message_at(report, 0), "ready");
    cr_assert_str_eq(message_at(report, 1), "no trees");
    return report;
}

Test(marks, of_tracy_0_14_in_c)
{
    const cJSON *report = run_newest_tracy("gcc", "tracy_newest.c", "load");
    cr_assert_eq(number_in(item_named(report, "locks", "routes"), "waits"), 1);
}

Test(marks, of_tracy_0_14_in_cxx)
{
    const cJSON *report = run_newest_tracy("g++ -std=c++17", "tracy_newest.cpp", "by hand");
    cr_assert_eq(number_in(item_named(report, "frames", "music"), "count"), 1);
    cr_assert_eq(number_in(item_named(report, "plots", "size"), "count"), 1);
    cr_assert_str_eq(message_at(report, 2), "sized");
    cr_assert_str_eq(message_at(report, 3), "whole");
}

Test(marks, of_tracy_0_14_compiled_for_use_on_demand)
{
    must("callsight cc gcc -O2 %s -o program && callsight run -- ./program",
         source_of("tracy_on_demand.c"));
    const char *call = must("callsight calls --function load");
    assert_contains(call, "value=42  text=\"load forest 2; birch\"");
}

Test(marks, compile_to_nothing_unless_enabled)
{
    const char *flags = formatted("-Wall -Wextra -Wshadow -Werror -Wno-attributes -I%s",
                                  repository_path("runtime"));
    must("gcc %s -c %s -o c.o", flags, source_of("all_marks.c"));
    must("g++ %s -c %s -o cxx.o", flags, source_of("tracy_scopes.cpp"));
    cr_assert_str_eq(shell("nm c.o cxx.o | grep -i -e callsight -e tracy").out, "");
    must("g++ %s -pedantic -DTRACY_ENABLE -fsyntax-only %s", flags, source_of("tracy_scopes.cpp"));
    write_file("old.c", "#include <callsight.h>\nvoid f(void) { CALLSIGHT_ZONE(\"f\"); }\n");
    must("gcc %s -std=c89 -pedantic -DCALLSIGHT_ENABLE -fsyntax-only old.c", flags);
}

Test(marks, keep_any_bytes_and_harm_no_output)
{
    build_with_library("any_bytes.c");
    trace_ok("", "./program");
    const cJSON *report = analyze_json("");
    cr_assert_eq(number_in(report, "message_count"), 6);
    cr_assert_eq(strspn(message_at(report, 1), "x"), 2048);
    cr_assert_eq(strlen(message_at(report, 2)), 2044 + strlen("…"));
    assert_contains(message_at(report, 2), "éé…");
    assert_contains(message_at(report, 3), "after");
    const char *formats[] = {"text",   "tree", "callers", "folded", "json",
                             "chrome", "csv",  "svg",     "html"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        must("callsight analyze --format %s --out out && iconv -f utf-8 -t utf-8 out", formats[i]);
        cr_assert_eq(
            shell("LC_ALL=C grep -aP '[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f]|\\r.|\\xc2\\x9b' out")
                .status,
            1, "%s", formats[i]);
    }
    parse_json(must("callsight analyze --format chrome"));
}

Test(marks, have_a_bound_on_names)
{
    build_with_library("many_names.c");
    const Profile *profile = trace_ok("", "./program");
    cr_assert_eq(calls_of(profile, "request 32767"), 2);
    cr_assert_eq(calls_of(profile, "(other names)"), 2 * (33000 - 32768));
    cr_assert(profile_has_notice(profile, "more than 32768 names"));
}

Test(marks, of_the_library_and_a_linked_runtime_make_one_trace)
{
    build_traced(&gcc_source, marked("plugin_host.c"));
    const Profile *profile = trace_ok("", formatted("./program %s", build_path("libcallsight.so")));
    assert_paths(profile, " > main 1\n > main;linked 20\n > main;linked;loaded 20\n");
    cr_assert_str_eq(must("ls traces | wc -l"), "1\n");
}
