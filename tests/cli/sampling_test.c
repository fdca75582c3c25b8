/* Samples beside the hooks, from the kernel and from the runtime's timer. The programs spend at
 * least known amounts of CPU time, so the figures hold on a loaded machine. */
#include "engine/import/perf_backend.h"
#include "tests/cli/one_cpu_support.h"
#include "tests/support/support.h"

#include <math.h>

SANDBOX_SUITE(sampling);

/* What to put before `callsight`, for each source of samples. */
#define BY_KERNEL ""
#define BY_TIMER "./without_perf"
#define UNPRIVILEGED "$(test $(id -u) != 0 || echo setpriv --bounding-set -all --inh-caps -all)"

static void build(const char *source)
{
    Error error;
    if (!perf_backend_works(BACKEND_SAMPLE, &error))
        cr_skip_test("%s", error.message);
    must("callsight cc gcc -O2 -g -pthread -I%s %s -o app -ldl", repository_path("runtime"),
         source);
    must("gcc %s -o without_perf", repository_path("tests/cli/run_programs/without_perf.c"));
}

static void build_places(void)
{
    build(repository_path("tests/cli/sampling_programs/places.c"));
}

static void build_workload(const char *name)
{
    build(shared_path(formatted("workloads/small/%s.c", name)));
}

static double sum_of(const cJSON *report, const char *field)
{
    const cJSON *row;
    double sum = 0;
    cJSON_ArrayForEach(row, json_member(report, "rows")) sum += number_in(row, field);
    return sum;
}

static const cJSON *record(const char *source, const char *arguments)
{
    stay_on_one_cpu();
    must("%s callsight run %s", source, arguments);
    return analyze_json("");
}

static double cpu_of(const cJSON *report, const char *function)
{
    return find_row(report, function) ? row_number(report, function, "cpu_ms") : 0;
}

static double share_of_cpu(const cJSON *report, const char *function)
{
    return cpu_of(report, function) / sum_of(report, "cpu_ms");
}

/* A stall of the machine may pass for CPU time, but then the whole run took that much longer. */
static double overrun_of(const cJSON *report, double cpu_ms, double sleep_ms)
{
    double awake_ms = row_number(report, "main", "incl_ms") - sleep_ms;
    return fmax(0, fmin(sum_of(report, "cpu_ms"), awake_ms) - cpu_ms);
}

static void assert_near(const cJSON *report, const char *function, const char *field, double ms,
                        double overrun_ms)
{
    double found = row_number(report, function, field);
    cr_assert(found > ms * 0.6 && found < ms * 1.4 + overrun_ms,
              "%s of %s is %g, not %g with an overrun of %g", field, function, found, ms,
              overrun_ms);
}

static const char *folded(void)
{
    return must("callsight analyze --format folded");
}

static void assert_divides_paths(const cJSON *report)
{
    double overrun_ms = overrun_of(report, 240, 100);
    assert_near(report, "big", "cpu_ms", 90, overrun_ms);
    assert_near(report, "small", "cpu_ms", 30, overrun_ms);
    assert_near(report, "inner", "cpu_ms", 120, overrun_ms);
    assert_near(report, "left", "incl_cpu_ms", 90, overrun_ms);
    assert_near(report, "right", "incl_cpu_ms", 30, overrun_ms);
    assert_near(report, "main", "incl_cpu_ms", 240, overrun_ms);
    cr_assert_lt(cpu_of(report, "paths"), 15);
    cr_assert_gt(row_number(report, "paths", "incl_blocked_ms") +
                     row_number(report, "paths", "incl_preempted_ms"),
                 85);
    cr_assert_eq(row_number(report, "inner", "calls"), 4);
    cr_assert_float_eq(sum_of(report, "self_ms"), row_number(report, "main", "incl_ms"), 1e-4);
}

Test(sampling, divides_a_call_among_what_ran_on_its_true_paths)
{
    build_places();
    const char *const ways[][2] = {
        {BY_KERNEL, ""}, {BY_KERNEL, "--mode tree"}, {BY_TIMER, ""}, {BY_KERNEL, "--ring 1"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        assert_divides_paths(record(ways[i][0], formatted("%s ./app paths", ways[i][1])));
        const char *paths = folded();
        assert_contains(paths, "main;paths;left;inner ");
        assert_contains(paths, "main;paths;right;inner ");
        assert_contains(paths, "main;paths;left;brief ");
        assert_lacks(paths, "paths;inner");
        must("callsight analyze --format tree | grep -A9 ' left$' | grep -E ' 3 +inner$'");
    }
    assert_divides_paths(record(BY_KERNEL, "--mode summary ./app paths"));
}

Test(sampling, a_small_timed_program_keeps_its_rows_and_figures)
{
    build_places();
    double loading_ms = strtod(must("callsight run ./app quick"), NULL);
    if (loading_ms > 2.5)
        cr_skip_test("the loader took %g ms, and 5 ms without hooks are worth rows", loading_ms);
    const cJSON *report = analyze_json("");
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "rows")), 2);
    must("rm traces/*.samples");
    const cJSON *unsampled = analyze_json("");
    cr_assert_eq(row_number(report, "quick", "self_ms"), row_number(unsampled, "quick", "self_ms"));
    cr_assert_eq(row_number(report, "main", "self_ms"), row_number(unsampled, "main", "self_ms"));
}

Test(sampling, a_timed_function_keeps_some_time_though_no_sample_found_it)
{
    build_places();
    const cJSON *report = record(BY_KERNEL, "./app one_after_another");
    cr_assert_gt(cpu_of(report, "one_after_another"), 0);
    cr_assert_lt(cpu_of(report, "one_after_another"), 15);
}

Test(sampling, a_full_tree_gives_up_the_time_of_functions_that_it_had_no_room_for)
{
    build_places();
    const cJSON *report = record("TRACE_MAX_PATHS=1", "--mode tree ./app one_after_another");
    assert_lacks(folded(), "one_after_another");
    assert_near(report, "big", "cpu_ms", 60, overrun_of(report, 120, 0));
    cr_assert_lt(cpu_of(report, "one_after_another") + cpu_of(report, "main"), 30);
    cr_assert_float_eq(sum_of(report, "self_ms"), row_number(report, "main", "incl_ms"), 1e-4);
}

static void assert_between(const cJSON *row, const char *self, const char *incl, double all_ms)
{
    double ms = number_in(row, incl);
    cr_assert(ms > number_in(row, self) - 0.01 && ms < all_ms + 0.01, "%s of %s is %g of %g", incl,
              string_in(row, "function"), ms, all_ms);
}

Test(sampling, inclusive_times_are_possible_ones_where_paths_are_lacking)
{
    build_places();
    const char *const modes[] = {"tree", "summary"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const cJSON *row,
            *report = record("TRACE_MAX_PATHS=3", formatted("--mode %s ./app layers", modes[i]));
        cJSON_ArrayForEach(row, json_member(report, "rows"))
        {
            assert_between(row, "self_ms", "incl_ms", sum_of(report, "self_ms"));
            assert_between(row, "cpu_ms", "incl_cpu_ms", sum_of(report, "cpu_ms"));
        }
        cr_assert_lt(row_number(report, "usleep", "incl_cpu_ms"), 15);
        assert_contains(must("callsight analyze"), "where paths were not recorded");
    }
    const cJSON *top = find_row(analyze_json(""), "main");
    cr_assert(cJSON_IsTrue(json_member(top, "incl_cpu_estimated")));
    cr_assert_gt(number_in(top, "incl_cpu_error_ms"), 0);
    must("callsight analyze | grep -E '^ +[0-9.]+%% +[0-9.]+ +~[0-9.]+%% .* main '");
    must("callsight browse --screenshot --pane functions | grep -E '~.* main'");
    assert_lacks(must("callsight run --mode tree ./app layers"), "where paths were not recorded");
}

/* Four copies share one CPU, so each waits for it about three times as long as it runs. */
Test(sampling, a_wait_for_a_cpu_is_not_sleep)
{
    build_places();
    write_file("crowd", "for i in 1 2 3 4; do ./app busy & done; wait");
    const char *const ways[][2] = {{BY_TIMER, ""}, {BY_KERNEL, "--mode summary"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const cJSON *report =
            record(ways[i][0], formatted("%s --exe ./app -- sh crowd", ways[i][1]));
        double preempted_ms = row_number(report, "busy", "incl_preempted_ms");
        cr_assert_gt(preempted_ms, row_number(report, "busy", "incl_cpu_ms"));
        cr_assert_lt(row_number(report, "busy", "incl_blocked_ms"), preempted_ms);
        cr_assert_float_eq(sum_of(report, "self_ms"), row_number(report, "main", "incl_ms"), 1e-4);
    }
}

Test(sampling, a_callback_is_under_the_library_that_calls_it)
{
    build_places();
    record(BY_KERNEL, "./app callback");
    const char *paths = must("callsight analyze --format callers");
    assert_contains(paths, "compare <- qsort");
    assert_lacks(paths, "compare <- callback");
    must("test $(callsight analyze --format tree | grep -c ' compare$') = 1");
}

Test(sampling, tells_zones_apart)
{
    build_places();
    record(BY_KERNEL, "./app zones");
    assert_contains(folded(), "main;zones;first;big ");
    assert_contains(folded(), "main;zones;second;small ");
    assert_lacks(folded(), "first;small");
}

Test(sampling, a_function_that_is_not_timed_lies_around_its_zones)
{
    build_places();
    record(BY_KERNEL, "./app untimed_zones");
    const char *paths = folded();
    assert_contains(paths, "main;untimed_zones;hold_zones;outer;nested;big ");
    assert_contains(paths, "main;untimed_zones;hold_zones;outer;nested;brief ");
    assert_contains(paths, "main;untimed_zones;hold_zones;outer;hold_zones;outer;nested;big ");
    assert_lacks(paths, "nested;hold_zones;brief");
}

Test(sampling, a_stack_deeper_than_its_copy_stays_in_its_call)
{
    build_places();
    const char *const ways[][2] = {{BY_KERNEL, ""}, {BY_KERNEL, "--mode tree"}, {BY_TIMER, ""}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const cJSON *report = record(ways[i][0], formatted("%s ./app deep", ways[i][1]));
        assert_near(report, "big", "cpu_ms", 60, overrun_of(report, 60, 0));
        assert_near(report, "deep", "incl_cpu_ms", 60, overrun_of(report, 60, 0));
        must("callsight analyze --format folded | grep '^main;deep;.*descend;big '");
    }
}

Test(sampling, sees_system_calls_and_the_vdso)
{
    build_places();
    const char *const sources[] = {BY_KERNEL, BY_TIMER, UNPRIVILEGED};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const cJSON *report = record(sources[i], "./app kernel");
        assert_near(report, "read", "cpu_ms", 100, overrun_of(report, 200, 0));
        assert_near(report, "clock_gettime", "cpu_ms", 100, overrun_of(report, 200, 0));
        cr_assert_str_eq(string_in(find_row(report, "read"), "kind"), "library");
    }
}

Test(sampling, names_code_that_dlopen_loads)
{
    build_places();
    write_file("plugin.c", "static volatile int n;\n"
                           "void plugin_work(void) { while (++n % 100000) continue; }\n");
    must("gcc -O2 -g -shared -fPIC plugin.c -o plugin.so");
    const char *const sources[] = {BY_KERNEL, BY_TIMER};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const cJSON *report = record(sources[i], "./app plugin");
        assert_near(report, "plugin_work", "cpu_ms", 80, overrun_of(report, 80, 0));
    }
    assert_contains(folded(), "main;plugin;plugin_work ");
}

Test(sampling, covers_children_and_threads_without_hooks)
{
    build_places();
    const char *const sources[] = {BY_TIMER, BY_KERNEL};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const cJSON *report = record(sources[i], "-- sh -c './app others; true'");
        assert_near(report, "inner", "cpu_ms", 60, overrun_of(report, 200, 0));
        assert_near(report, "big", "cpu_ms", 60, overrun_of(report, 200, 0));
    }
    cr_assert_eq(number_in(analyze_json(""), "threads"), 3);
    const cJSON *helper = analyze_json("--thread helper");
    assert_near(helper, "small", "cpu_ms", 80, overrun_of(analyze_json(""), 200, 0));
    cr_assert_null(find_row(helper, "big"));
}

Test(sampling, follows_a_time_range)
{
    build_places();
    record(BY_KERNEL, "./app one_after_another");
    const char *between = must("callsight calls -f brief | awk '/ > brief$/ { printf $1 }'");
    const cJSON *early = analyze_json(formatted("--to %ss", between));
    cr_assert_gt(cpu_of(early, "big"), 4 * cpu_of(early, "small"));
    const cJSON *late = analyze_json(formatted("--from %ss", between));
    cr_assert_gt(cpu_of(late, "small"), 4 * cpu_of(late, "big"));
}

Test(sampling, a_run_of_any_length_stays_in_its_share_of_the_budget)
{
    build_places();
    const cJSON *report = record(BY_KERNEL, "--max-mb 1 --mode tree ./app rounds");
    must("test $(cat traces/*.samples | wc -c) -le 65536");
    double big = cpu_of(report, "big"), small = cpu_of(report, "small");
    assert_near(report, "big", "cpu_ms", 720, overrun_of(report, 1440, 0));
    assert_near(report, "small", "cpu_ms", 720, overrun_of(report, 1440, 0));
    cr_assert_lt(number_in(report, "samples"), 3 * (big + small), "later samples are thinned");
}

Test(sampling, attach_gives_cpu_time_and_untimed_code)
{
    build_places();
    const char *const sources[] = {BY_KERNEL, BY_TIMER};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        must("rm -rf started worked traces; "
             "TRACE_ENABLE=demand ./app forever >/dev/null 2>&1 & echo $! >pid");
        wait_until("test -e started");
        Outcome attached =
            shell("%s callsight attach --format json --top 0 $(cat pid) & "
                  "while kill -0 $! && [ ! -e worked ]; do sleep 0.05; done; kill $!; wait $!",
                  sources[i]);
        must("kill $(cat pid)");
        cr_assert_eq(attached.status, 143, "%s", attached.err);
        const cJSON *report = parse_json(attached.out);
        cr_assert_gt(share_of_cpu(report, "big") + share_of_cpu(report, "small"), 0.8);
    }
}

Test(sampling, the_timer_does_not_disturb_the_program)
{
    build(repository_path("tests/cli/sampling_programs/undisturbed.c"));
    const cJSON *report = record(BY_TIMER, "./app");
    /* Each works for 40 ms or more, and without samples would seem to have slept. */
    const char *const parts[] = {"wait_for_any_signal", "run_coroutine", "work_in_child",
                                 "work_after_cancelling"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        cr_assert_gt(row_number(report, parts[i], "incl_cpu_ms"), 10, "%s", parts[i]);
}

Test(sampling, gives_the_costliest_line_with_inlined_code_named)
{
    build_places();
    record(BY_KERNEL, "./app deep");
    const char *line = must("grep -n 'the hot line' %s | cut -d: -f1 | tr -d '\\n'",
                            repository_path("tests/cli/sampling_programs/places.c"));
    const char *first = must("callsight analyze --format lines | grep -m1 'places.c:'");
    assert_contains(first, formatted("places.c:%s", line));
    assert_contains(first, "spin");
    assert_contains(first, "big");
}

Test(sampling, code_from_system_headers_goes_to_the_users_line)
{
    write_file("find.cpp", "#include <algorithm>\n#include <numeric>\nlong all[100000], sum;\n"
                           "int main(int count, char **) { for (int i = 0; i < 3000; i++) {\n"
                           "  all[i] = count; sum += std::accumulate(all, all + 99999, 1L); }\n"
                           "  return sum == 1; }\n");
    must("g++ -O2 -g find.cpp -o app && callsight run -- ./app");
    assert_contains(must("callsight analyze --format lines --top 1"), "find.cpp:5  main\n");
}

Test(sampling, a_folder_opens_after_a_rebuild_and_without_its_program)
{
    build_places();
    record(BY_KERNEL, "./app kernel");
    const char *reports =
        "for f in text tree callers lines; do callsight analyze --format $f; done";
    const char *before = must("%s", reports);
    must("callsight cc gcc -O1 -g %s -o app", shared_path("workloads/small/hot_leaf.c"));
    cr_assert_str_eq(must("%s", reports), before);
    must("rm app && callsight analyze --sysroot . >/dev/null");
    cr_assert_str_eq(must("%s", reports), before);
    must("rm traces/*.names");
    assert_contains(must("callsight analyze"), "app+0x");
}

Test(sampling, a_damaged_samples_file_costs_only_samples)
{
    build_places();
    record(BY_KERNEL, "./app one_after_another");
    must("f=$(ls traces/*.samples); head -c $(($(wc -c <$f) / 2)) $f >half && cat half >$f");
    const cJSON *report = analyze_json("");
    cr_assert_eq(row_number(report, "brief", "calls"), 1);
    cr_assert_float_eq(sum_of(report, "self_ms"), row_number(report, "main", "incl_ms"), 1e-4);
}

Test(sampling, cache_miss_belongs_to_the_walk)
{
    build_workload("cache_miss");
    const cJSON *report = record(BY_KERNEL, "./app");
    double outside_fill = sum_of(report, "cpu_ms") - cpu_of(report, "fill");
    cr_assert_gt(cpu_of(report, "walk") / outside_fill, 0.8);
    cr_assert_lt(share_of_cpu(report, "cmp"), 0.05);
    cr_assert_eq(row_number(report, "cmp", "calls"), 2000000);
}

/* No sample divides the moments in main, so a stall there stays there. */
static double share_of_leaf(const cJSON *report)
{
    return cpu_of(report, "leaf") / row_number(report, "driver", "incl_cpu_ms");
}

Test(sampling, hot_leaf_has_the_time_and_its_caller_none)
{
    build_workload("hot_leaf");
    const char *const ways[][2] = {{BY_KERNEL, ""}, {BY_KERNEL, "--mode summary"}, {BY_TIMER, ""}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        const cJSON *report = record(ways[i][0], formatted("%s ./app", ways[i][1]));
        cr_assert_gt(share_of_leaf(report), i < 2 ? 0.9 : 0.75);
        cr_assert_eq(row_number(report, "leaf", "calls"), 3000000);
        cr_assert_str_eq(string_in(find_row(report, "leaf"), "timing"), "counted");
    }
}

Test(sampling, a_counted_function_that_was_inlined_has_its_time)
{
    build_workload("hot_leaf");
    write_file("trace.config", "hooks source\n");
    must("sed 's/__attribute__((noinline)) unsigned long leaf/static inline unsigned long leaf/' "
         "%s >inlined.c && callsight cc gcc -O2 -g inlined.c -o app",
         shared_path("workloads/small/hot_leaf.c"));
    const cJSON *report = record(BY_KERNEL, "./app");
    cr_assert_str_eq(string_in(report, "hooks"), "source");
    cr_assert_gt(share_of_leaf(report), 0.9);
    assert_contains(folded(), "main;driver;leaf ");
}

Test(sampling, in_libc_is_in_libc)
{
    build_workload("in_libc");
    const cJSON *report = record(BY_KERNEL, "./app");
    const char *const entries[] = {"malloc", "free", "snprintf", "memcpy"};
    double share = 0;
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        share += share_of_cpu(report, entries[i]);
    cr_assert_gt(share, 0.85);
    cr_assert_str_eq(string_in(find_row(report, "snprintf"), "timing"), "sampled");
    cr_assert_str_eq(string_in(find_row(report, "handle"), "timing"), "exact");
    cr_assert_leq(cJSON_GetArraySize(json_member(report, "rows")), 6);
}

Test(sampling, an_idle_thread_never_heads_the_ranking)
{
    build_workload("idle_thread");
    must("for mode in events tree summary ring; do "
         "callsight run --dir kernel-$mode --mode $mode ./app & "
         "./without_perf callsight run --dir timer-$mode --mode $mode ./app & done; wait");
    const char *const modes[] = {"events", "tree", "summary", "ring"};
    for (size_t i = 0; i < 2 * COUNT_OF(modes); i++) {
        const char *folder = formatted("%s-%s", i % 2 ? "timer" : "kernel", modes[i / 2]);
        const cJSON *report = analyze_json(folder);
        /* A stall in the moments before its pause may pass for CPU time. */
        double awake_ms = row_number(report, "idle", "self_ms");
        cr_assert_lt(awake_ms, 500, "%s", folder);
        cr_assert_lt(row_number(report, "idle", "incl_cpu_ms"), awake_ms + 5, "%s", folder);
        const char *first = must("callsight analyze %s | grep -A1 -m1 '  function'", folder);
        assert_lacks(first, " pause (");
        cr_assert(awake_ms >= cpu_of(report, "main") || !strstr(first, " idle ("), "%s: %s", folder,
                  first);
    }
}
