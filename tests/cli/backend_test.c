/* `run --backend` and `attach --backend`, through the real kernel. */
#include "engine/import/perf_backend.h"
#include "tests/cli/one_cpu_support.h"
#include "tests/support/support.h"

#include <unistd.h>

SANDBOX_SUITE(backend);

static void need(PerfBackend backend)
{
    Error error;
    if (!perf_backend_works(backend, &error)) {
        cr_assert_neq(error.kind, ERROR_NOT_FOUND, "%s", error.message);
        cr_skip_test("%s", error.message);
    }
}

static void build_busy(void)
{
    must("gcc -O2 -fomit-frame-pointer %s -o busy",
         repository_path("tests/cli/import_programs/busy.c"));
}

static void assert_shares_of_busy(const cJSON *report)
{
    cr_assert(cJSON_IsTrue(json_member(report, "sampled")));
    cr_assert_gt(row_number(report, "main", "incl_share"), 0.9);
    cr_assert_gt(row_number(report, "heavy", "incl_samples"),
                 row_number(report, "light", "incl_samples"));
}

Test(backend, samples_a_program_without_hooks_or_frame_pointers)
{
    need(BACKEND_SAMPLE);
    build_busy();
    Outcome run = shell("callsight run --backend sample -- ./busy 400 7");
    cr_assert_eq(run.status, 7, "%s", run.err);
    assert_contains(run.out, "done\n");
    assert_contains(run.out, "`./busy 400 7` exited with status 7; sampled profile");
    assert_lacks(run.out, "p99");
    const cJSON *report = analyze_json("traces");
    assert_shares_of_busy(report);
    cr_assert(cJSON_IsNull(cJSON_GetObjectItem(find_row(report, "heavy"), "calls")));
    cr_assert_str_eq(string_in(find_row(report, "heavy"), "timing"), "sampled");
    cr_assert_null(cJSON_GetObjectItem(find_row(report, "heavy"), "p50_ns"));
    cr_assert_str_eq(must("ls -A traces | grep -v '^trace' || true"), "");
}

Test(backend, needs_no_privilege)
{
    need(BACKEND_SAMPLE);
    build_busy();
    const char *as_user = geteuid() ? "" : "setpriv --bounding-set -all --inh-caps -all";
    if (!strstr(shell("%s callsight doctor", as_user).out, "--backend sample works"))
        cr_skip_test("only root may sample here");
    must("%s callsight run --backend sample -- ./busy 200 0", as_user);
    assert_shares_of_busy(analyze_json("traces"));
}

Test(backend, the_doctor_says_which_work)
{
    const char *out = shell("callsight doctor").out;
    assert_contains(out, perf_backend_works(BACKEND_SAMPLE, NULL)
                             ? "--backend sample works"
                             : "--backend sample does not work: ");
    assert_contains(out, perf_backend_works(BACKEND_PT, NULL) ? "--backend pt works"
                                                              : "--backend pt does not work: ");
}

Test(backend, a_timeout_stops_the_program_and_the_budget_holds_the_whole_run)
{
    need(BACKEND_SAMPLE);
    build_busy();
    const char *out = must("callsight run --backend sample --timeout 1 --perf-mb 1 --stack-kb 60 "
                           "-- ./busy 600000 0");
    must("test $(cat traces/*.bin | wc -c) -le 1048576");
    assert_contains(out, "timeout");
    assert_lacks(out, "done\n");
}

Test(backend, attaches_until_a_timeout_or_a_signal_and_the_process_runs_on)
{
    need(BACKEND_SAMPLE);
    build_busy();
    must("./busy 60000 0 >/dev/null 2>&1 & echo $! >pid");
    wait_until("test -e started");
    Outcome timed = shell("callsight attach --backend sample --timeout 1 --format json --top 0 "
                          "$(cat pid)");
    Outcome stopped = shell("callsight attach --backend sample --dir second $(cat pid) 2>said & "
                            "until [ -s said ]; do sleep 0.05; done; sleep 0.5; kill $!; wait $!");
    must("kill $(cat pid)");
    cr_assert_eq(timed.status, 0, "%s", timed.err);
    assert_shares_of_busy(parse_json(timed.out));
    cr_assert_eq(stopped.status, 143);
    assert_contains(stopped.out, "`./busy 60000 0`; sampled profile");
}

Test(backend, reads_perf_data_and_its_text_alike)
{
    need(BACKEND_SAMPLE);
    build_busy();
    must("perf record -q -N --no-bpf-event --user-callchains -e cpu-clock -F 499 --call-graph "
         "dwarf ./busy 200 0");
    const char *samples = must("perf script -F tid -G | wc -l");
    must("callsight import perf.data --out direct");
    must("gzip -1 <perf.data | callsight import - --out piped");
    must("perf script --no-inline | callsight import - --out text");
    const cJSON *report = analyze_json("direct");
    assert_shares_of_busy(report);
    cr_assert_eq(number_in(report, "samples"), strtod(samples, NULL));
    const char *stacks = must("callsight analyze direct --format folded");
    cr_assert_str_eq(must("callsight analyze piped --format folded"), stacks);
    cr_assert_str_eq(must("callsight analyze text --format folded"), stacks);

    Outcome cut = shell("head -c 60 perf.data >cut.data; callsight import cut.data --out direct");
    cr_assert_eq(cut.status, 1);
    assert_contains(cut.err, "perf cannot read cut.data");
    cr_assert_str_eq(must("callsight analyze direct --format folded"), stacks);
}

Test(backend, finds_the_costliest_builtin_of_duktape)
{
    const char *workload = shared_path("workloads/duktape");
    need(BACKEND_SAMPLE);
    must("$(command -v ccache) gcc -O2 -c /usr/share/duktape/duktape.c -o duktape.o");
    must("gcc -O2 -I/usr/share/duktape %s/jsrun.c duktape.o -lm -o jsrun", workload);
    stay_on_one_cpu();
    const cJSON *report =
        parse_json(must("callsight run --backend sample --frequency 3999 --format json "
                        "--filter '^duk_bi_' --sort incl -- ./jsrun %s/work.js 60",
                        workload));
    cr_assert_str_eq(string_in(cJSON_GetArrayItem(json_member(report, "rows"), 0), "function"),
                     "duk_bi_array_prototype_sort");
}

Test(backend, traces_branches_where_the_processor_can)
{
    need(BACKEND_PT);
    build_busy();
    must("callsight run --backend pt --timeout 1 -- ./busy 600000 0");
    const cJSON *report = analyze_json("traces");
    cr_assert_str_eq(string_in(report, "mode"), "branches");
    cr_assert_not_null(find_row(report, "spin"));
}

static void assert_refused(const char *command, int status, const char *words)
{
    Outcome outcome = shell("%s", command);
    cr_assert_eq(outcome.status, status, "%s: %s", command, outcome.err);
    assert_contains(outcome.err, words);
    must("test ! -e started && test ! -e traces");
}

Test(backend, says_what_rules_a_run_out_before_it_starts)
{
    build_busy();
    assert_refused("callsight run --backend sample --mode tree -- ./busy 1 0", 2,
                   "--mode does not apply");
    assert_refused("callsight run --frequency 9 -- ./busy 1 0", 2, "needs --backend sample");
    assert_refused("callsight run --backend sample --stack-kb 64 -- ./busy 1 0", 2, "1 to 63");
    assert_refused("callsight attach --backend sample busy", 2, "the id of a process");
    must("gcc %s -o without_perf", repository_path("tests/cli/run_programs/without_perf.c"));
    assert_refused("./without_perf callsight run --backend sample -- ./busy 1 0", 1,
                   "permission for sampling is denied");
    assert_refused("./without_perf callsight run --backend pt -- ./busy 1 0", 1,
                   "--backend sample");
}

Test(backend, sampling_needs_no_perf_program_and_gives_lines)
{
    need(BACKEND_SAMPLE);
    must("gcc -O2 -g %s -o busy", repository_path("tests/cli/import_programs/busy.c"));
    must("PATH=$(dirname $(command -v callsight)) callsight run --backend sample -- ./busy 100 0");
    assert_contains(must("callsight analyze --format callers"), "strtol <- spin (");
    assert_contains(must("callsight analyze --format callers"), "busy.c:13)");
}

Test(backend, asks_for_cycle_counts_only_where_they_exist)
{
    write_file("new/intel_pt/caps/psb_cyc", "1\n");
    write_file("old/intel_pt/caps/psb_cyc", "0\n");
    StringList argv = {0};
    perf_add_record_arguments("new", &argv);
    perf_add_record_arguments("old", &argv);
    char *line = string_list_join(&argv, " ");
    cr_assert_str_eq(line, "--event=intel_pt/cyc/u --snapshot=e "
                           "--event=intel_pt//u --snapshot=e");
    free(line);
    string_list_free(&argv);
}
