/* The files that earlier versions stored still give the figures that they gave then. */
#include "engine/config/config.h"
#include "engine/project/history.h"
#include "engine/project/loop.h"
#include "engine/query/diff/report.h"
#include "tests/support/support.h"

static void copy_samples(void)
{
    sandbox_enter();
    must("cp -r %s/. . && mv history .callsight", repository_path("tests/samples/1.0"));
}

TestSuite(samples, .init = copy_samples, .fini = sandbox_leave, .timeout = 300);

static const struct {
    const char *function;
    double calls;
} known_calls[] = {{"main", 1},  {"fib", 15},   {"worker", 1}, {"batch", 1},
                   {"leaf", 12}, {"jumper", 1}, {"nap", 1}};

static const cJSON *open_trace(const char *folder, double nap_ms)
{
    const cJSON *report = analyze_json(formatted("%s --exe sample.debug", folder));
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "warnings")), 0);
    cr_assert_eq((size_t)number_in(report, "functions"), COUNT_OF(known_calls));
    cr_assert_eq(number_in(report, "threads"), 2);
    for (size_t i = 0; i < COUNT_OF(known_calls); i++)
        cr_assert_eq(row_number(report, known_calls[i].function, "calls"), known_calls[i].calls);
    cr_assert_eq(row_number(report, "jumper", "unfinished"), 1);
    cr_assert_eq(row_number(report, "batch", "value_sum"), 12);
    cr_assert_float_eq(row_number(report, "nap", "self_ms"), nap_ms, 1e-7);
    return report;
}

static void assert_counts_nap(const cJSON *report)
{
    const cJSON *counters = json_member(find_row(report, "nap"), "counters");
    cr_assert_eq(number_in(json_member(counters, "page-faults"), "calls"), 1);
}

static void assert_has_paths(const char *folder)
{
    const char *paths = must("callsight analyze %s --exe sample.debug --format folded", folder);
    assert_contains(paths, "main;fib;fib;fib;fib;fib ");
    assert_contains(paths, "worker;batch;leaf ");
}

Test(samples, events_with_marks_counters_and_side_files)
{
    const cJSON *report = open_trace("events", 23.733371);
    assert_counts_nap(report);
    assert_has_paths("events");
    cr_assert_float_eq(row_number(report, "nap", "blocked_ms"), 23.651547, 1e-7);
    const char *marks = must("callsight analyze events --exe sample.debug --format chrome");
    assert_contains(marks, "a dozen");
    assert_contains(marks, "computed");
}

Test(samples, summary)
{
    assert_counts_nap(open_trace("summary", 20.180711));
}

Test(samples, tree)
{
    assert_counts_nap(open_trace("tree", 20.183374));
    assert_has_paths("tree");
}

Test(samples, snapshot)
{
    const cJSON *snapshots = json_member(open_trace("snapshot", 20.160388), "snapshots");
    cr_assert_eq(cJSON_GetArraySize(snapshots), 1);
    assert_contains(string_in(snapshots->child, "reason"), "nap took");
}

Test(samples, stream)
{
    open_trace("stream", 23.966176);
    assert_has_paths("stream");
}

Test(samples, annex_with_handover)
{
    const cJSON *report = analyze_json(
        formatted("%1$s/annex --exe %1$s/crowd.debug", repository_path("tests/samples/1.1")));
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "warnings")), 0);
    cr_assert(has_notice(report, "the timeline and its single calls end"));
    cr_assert_eq(row_number(report, "member", "calls"), 80);
    cr_assert_eq(row_number(report, "member", "timed_calls"), 80);
    cr_assert_eq(row_number(report, "leaf", "calls"), 2);
    cr_assert_eq(row_number(report, "main", "unfinished"), 0);
}

/* The program is gone, so the names are the stored ones. */
Test(samples, patched_with_counts_samples_and_names)
{
    const char *folder = repository_path("tests/samples/1.1/patched");
    const cJSON *report = analyze_json(folder);
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "warnings")), 0);
    cr_assert_str_eq(string_in(report, "hooks"), "patched");
    cr_assert_str_eq(string_in(find_row(report, "forward"), "location"), "plain.c:25");
    cr_assert_float_eq(row_number(report, "forward", "incl_ms"), 16.740274, 1e-7);
    cr_assert_eq(row_number(report, "leaf", "calls"), 3000000);
    cr_assert_eq(row_number(report, "leaf", "timed_calls"), 328450);
    cr_assert_eq(number_in(report, "samples"), 51);
    cr_assert_eq(row_number(report, "memset", "self_samples"), 50);
    assert_contains(must("callsight analyze %s --format folded", folder),
                    "main;forward;clear;memset ");
}

Test(samples, waits_locks_and_a_deadlock)
{
    const cJSON *report = analyze_json(repository_path("tests/samples/1.1/locks"));
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "warnings")), 0);
    const cJSON *door = json_member(report, "locks")->child, *spinner = door->next;
    cr_assert_str_eq(string_in(door, "name"), "house.door");
    cr_assert_float_eq(number_in(door, "wait_ms"), 1733.703024, 1e-7);
    const cJSON *holder = json_member(door, "holders")->child->next;
    cr_assert_str_eq(string_in(holder, "function"), "hold");
    cr_assert_float_eq(number_in(holder, "ms"), 202.258932, 1e-7);
    cr_assert_str_eq(string_in(spinner, "name"), "spinner");
    cr_assert_float_eq(number_in(spinner, "wait_ms"), 213.559805, 1e-7);
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "deadlocks")->child), 2);
}

static void assert_report(const char *path, size_t runs, size_t rows)
{
    DiffReport *report = diff_report_load(path, "calls", NULL);
    cr_assert(report && report->run_count == runs && report->rows.count == rows);
    double fib_calls = 0;
    ARRAY_EACH(row, &report->rows)
        fib_calls += string_equal(row->function, "fib") ? row->runs[runs - 1].value : 0;
    cr_assert_eq(fib_calls, 15);
    diff_report_free(report);
}

Test(samples, report)
{
    assert_report("report.json", 3, COUNT_OF(known_calls));
}

Test(samples, arguments_and_memory)
{
    const char *folder = repository_path("tests/samples/1.1/values");
    const char *calls = must("callsight analyze %s --format replay", folder);
    assert_contains(calls, "serve(request=0x");
    assert_contains(calls,
                    "method=POST, size=300, load=-1.5, is_last=true, request->path=\"/b\") = 3");
    assert_contains(calls, "request->path=<behind a null pointer>) = 0");
    const cJSON *report = analyze_json(folder);
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "warnings")), 0);
    cr_assert_eq(row_number(report, "serve", "allocs"), 4);
    cr_assert_eq(row_number(report, "serve", "alloc_bytes"), 600);
    const cJSON *heap = json_member(report, "heaps")->child;
    cr_assert_eq(number_in(heap, "peak_bytes"), 1300);
    cr_assert_eq(number_in(heap, "exit_bytes"), 300);
    cr_assert_str_eq(string_in(json_member(heap, "at_exit")->child, "location"), "values.c:21");
}

Test(samples, report_with_cpu_times_paths_and_conditions)
{
    DiffReport *report =
        diff_report_load(repository_path("tests/samples/1.1/patched.json"), "cpu_ms", NULL);
    cr_assert(report && report->rows.count == 5);
    cr_assert_str_eq(report->conditions.hooks, "patched");
    cr_assert_str_eq(report->rows.items[0].function, "memset");
    cr_assert_float_eq(report->rows.items[0].runs[0].value, 16.498620, 1e-7);
    cr_assert_eq(report->paths.list.count, 5);
    diff_report_free(report);
}

Test(samples, a_childs_crash_and_the_time_of_unhooked_code)
{
    const cJSON *report = analyze_json(repository_path("tests/samples/1.1/parent"));
    cr_assert_eq(cJSON_GetArraySize(json_member(report, "warnings")), 0);
    assert_contains(json_member(report, "notices")->child->valuestring,
                    "(pid 2586) of reaper was killed by SIGABRT");
    DiffReport *stored = diff_report_load_for_gate(repository_path("tests/samples/1.1/parent.json"),
                                                   "self_ms", NULL);
    cr_assert(stored && stored->rows.count == 3);
    cr_assert_str_eq(stored->rows.items[2].function, "main");
    cr_assert_float_eq(stored->rows.items[2].runs[0].value, 28.038005, 1e-7);
    assert_contains(stored->conditions.cut.why, "SIGABRT");
    diff_report_free(stored);
}

Test(samples, run_history)
{
    History history = history_list(".");
    cr_assert_eq(history.count, 1);
    cr_assert_str_eq(history.items[0].command, "./sample");
    cr_assert_str_eq(history.items[0].ending, "exited with status 0");
    cr_assert_eq(history.items[0].calls, 20);
    assert_report(history.items[0].report_path, 1, COUNT_OF(known_calls) - 1);
    history_free(&history);
}

Test(samples, project_settings)
{
    RunPlan plan = {0};
    cr_assert(history_recall_plan(".", &plan, NULL));
    cr_assert(string_list_has(&plan.command, "./sample") &&
              string_list_has(capture_list(&plan.capture, CAPTURE_SKIP), "leaf"));
    cr_assert_eq(capture_mode(&plan.capture), MODE_TREE);
    cr_assert_eq(plan.timeout_ns, 30000000000);
    run_plan_free(&plan);

    BuildPlan build = loop_recall_build(".");
    cr_assert(string_equal(build.command, "true"));
    build_plan_free(&build);

    Config config;
    cr_assert(config_load(&config, CONFIG_FILE_NAME, NULL));
    cr_assert(config.rules.count == 2 && config.event_count == 1 && config.has_counter_min);
    config_free(&config);
}
