/* Counters, from the directives to the report, on calls whose page faults are known. */
#include "engine/record/counter_probe.h"
#include "tests/runtime/tracing_support.h"

SANDBOX_SUITE(counters);

static const char *const modes[] = {"TRACE_MODE=events", "TRACE_MODE=summary", "TRACE_MODE=tree"};

static void need_event(const char *name)
{
    PerfEvent event;
    Error error;
    cr_assert(perf_event_parse(name, &event, &error));
    if (!perf_event_works(&event, &error))
        cr_skip_test("%s cannot be counted here: %s", name, error.message);
}

/* `directives` follow those that name the functions. */
static void write_map(const char *directives)
{
    write_file("trace.config",
               formatted("counter-func touch_64 0\ncounter-func outer 0\ncounter-func recurse 0\n"
                         "counter-func spin 0\ncounter-func nap 0\ncounter-func tiny 0\n"
                         "counter-func take_descriptors 0\ncounter-func yielding 0\n"
                         "counter-func jumping 0\n%s\n",
                         directives));
    must("callsight counters --exe counted --out map");
}

static void prepare_with(const Toolchain *toolchain, const char *more, const char *directives)
{
    need_event("page-faults");
    must("cp %s %s .", program_path("counted.c"), program_path("program.h"));
    build_traced(toolchain, formatted("counted.c %s -Wl,-z,now,--build-id -o counted", more));
    write_map(directives);
}

static void prepare(const char *directives)
{
    prepare_with(&gcc_source, "", directives);
}

static const Profile *count(const char *settings, const char *what)
{
    return trace_ok(formatted("TRACE_COUNTERS=map %s", settings), formatted("./counted %s", what));
}

static CounterTotals counts_of(const Profile *profile, const char *function)
{
    const MarkedSums *marked = stats_of(profile, function)->marked;
    CounterTotals totals = {marked->counter_calls};
    memcpy(totals.total, &marked->incl.of[MEASURE_COUNTER], sizeof totals.total);
    memcpy(totals.self, &marked->self.of[MEASURE_COUNTER], sizeof totals.self);
    return totals;
}

/* The kernel may add a stray fault, as when it moves a page; the runtime would add hundreds. */
enum {
    STRAY_FAULTS = 8
};

static void assert_faults(const Profile *profile, const char *function, uint64_t calls,
                          uint64_t total, uint64_t self)
{
    CounterTotals counts = counts_of(profile, function);
    cr_assert(counts.calls == calls && counts.total[0] - total <= STRAY_FAULTS &&
                  counts.self[0] - self <= STRAY_FAULTS,
              "%s: %lu calls, %lu faults, %lu its own", function, counts.calls, counts.total[0],
              counts.self[0]);
}

static void check_faults(const Toolchain *toolchain, const char *directives)
{
    prepare_with(toolchain, "", directives);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const Profile *profile = count(modes[i], "nested");
        cr_assert_str_eq(profile->info.counter_names[0], "page-faults");
        assert_faults(profile, "touch_64", 10, 640, 640);
        assert_faults(profile, "outer", 10, 720, 80);
        assert_faults(profile, "recurse", 30, 120, 120);
        cr_assert_eq(counts_of(profile, "uncounted").calls, 0);
        cr_assert_eq(calls_of(profile, "uncounted"), 200000);

        profile = count(modes[i], "detours");
        assert_faults(profile, "yielding", 1, 32, 32);
        assert_faults(profile, "touch_64", 21, 1344, 1344);
        assert_faults(profile, "jumping", 0, 0, 0);
    }
}
TEST_EACH_TOOLCHAIN(counters, page_faults, check_faults, "counter page-faults,task-clock")

Test(counters, run_reports_64_page_faults_a_call)
{
    prepare("counter page-faults");
    must("callsight run --format json --out report.json -- ./counted");
    const cJSON *row = find_row(parse_json(read_file("report.json")), "touch_64");
    const cJSON *faults = json_member(json_member(row, "counters"), "page-faults");
    cr_assert_eq(number_in(faults, "calls"), 10);
    cr_assert_geq(number_in(faults, "per_call"), 64);
    cr_assert_leq(number_in(faults, "per_call"), 64 + STRAY_FAULTS / 10.0);
    assert_contains(must("callsight analyze"), "page-faults");
    assert_contains(must("callsight run -- ./counted nested | grep -A2 '= counter'"), "touch_64");
    assert_lacks(must("TRACE_COUNTERS=none callsight run -- ./counted"), "page-faults");
}

Test(counters, the_ring_and_filters_count_too)
{
    const char *settings[] = {"TRACE_MODE=ring", "TRACE_CLOCK=mono", "TRACE_THREADS=counted"};
    prepare("counter page-faults");
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        assert_faults(count(settings[i], ""), "touch_64", 10, 640, 640);
}

Test(counters, each_thread_and_child_counts_its_own)
{
    prepare("counter page-faults,task-clock");
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        assert_faults(count(modes[i], "family"), "touch_64", 60, 3840, 3840);
}

Test(counters, a_program_may_close_and_reuse_the_descriptors)
{
    prepare("counter page-faults,task-clock");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const Profile *profile = count(modes[i], "closing");
        assert_faults(profile, "touch_64", 30, 1920, 1920);
        assert_faults(profile, "take_descriptors", 0, 0, 0);
        cr_assert(profile_has_notice(profile, "closed the counters' descriptors"));
    }
}

Test(counters, short_functions_are_given_up_by_name)
{
    prepare("counter task-clock");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const Profile *profile = count(modes[i], "timed");
        cr_assert_eq(calls_of(profile, "tiny"), 1000);
        cr_assert_eq(counts_of(profile, "spin").calls, 100);
        cr_assert_geq(counts_of(profile, "spin").total[0], 100 * 450000UL);
        /* Time that the host steals adds to both, so it is their difference that shows the sleep.
         */
        cr_assert_lt(counts_of(profile, "nap").total[0] + 25000000,
                     stats_of(profile, "nap")->incl_ns);
        /* A call that is preempted puts the verdict off. */
        uint64_t counted = counts_of(profile, "tiny").calls;
        cr_assert(counted == 1000 || counted % 64 == 0);
        cr_assert_eq(profile_has_notice(profile, "tiny is too short"), counted < 1000);
    }
    write_map("counter task-clock\ncounter-min 1000000000");
    const Profile *profile = count("", "timed");
    cr_assert_eq(counts_of(profile, "spin").calls, 64);
    cr_assert_eq(counts_of(profile, "tiny").calls, 64);
    cr_assert(profile_has_notice(profile, "spin is too short"));
    write_map("counter task-clock\ncounter-min 0");
    cr_assert_eq(counts_of(count("", "timed"), "tiny").calls, 1000);
}

Test(counters, events_that_fail_or_never_move_are_named_and_left_out)
{
    prepare("counter page-faults");
    must("sed -i 's/^event/event missing 1 999\\nevent dummy 1 9\\n&/' map");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const Profile *profile = count(modes[i], "");
        cr_assert(profile_has_notice(profile, "missing could not be opened"));
        cr_assert(profile_has_notice(profile, "dummy opened but never moved"));
        cr_assert_eq(profile->info.counter_count, 1);
        assert_faults(profile, "touch_64", 10, 640, 640);
    }
    must("sed -i '/page-faults/d' map");
    cr_assert_eq(count("", "")->info.counter_count, 0);
    assert_lacks(must("callsight analyze --format json"), "\"per_call\"");
}

Test(counters, a_map_of_another_build_or_a_bad_one_counts_nothing)
{
    prepare("counter page-faults");
    build_traced(&gcc_source, "counted.c -O1 -Wl,--build-id -o counted");
    const Profile *profile = count("", "");
    cr_assert(profile_has_notice(profile, "another build"));
    cr_assert_eq(profile->info.counter_count, 0);

    const char *faults[] = {"rm map", "mkfifo map", "rm map; echo hello >map",
                            "printf 'CALLSIGHT-COUNTERS 1\\nevent cycles x\\n' >map"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        must("%s", faults[i]);
        cr_assert(profile_has_notice(count("", ""), "TRACE_COUNTERS=map is not"));
    }
}

Test(counters, a_map_may_have_other_line_ends_and_unknown_lines)
{
    prepare("counter page-faults");
    must("sed -i 's/$/\\r/; 2i face value\\n\\n# note' map");
    assert_faults(count("", ""), "touch_64", 10, 640, 640);
}

Test(counters, calls_on_a_shared_pmu_are_left_out)
{
    prepare_with(&gcc_source, program_path("mock_pmu.c"), "counter instructions");
    const Profile *profile = count("MOCK_PMU=shared", "");
    uint64_t calls = counts_of(profile, "touch_64").calls;
    cr_assert(profile_has_notice(profile, "PMU was shared"));
    cr_assert(calls > 0 && calls < 10);
    assert_faults(profile, "touch_64", calls, 64 * calls, 64 * calls);
}

static void need_rdpmc_to_fault(void)
{
#if !defined(__x86_64__)
    cr_skip_test("rdpmc is an instruction of x86-64");
#endif
    if (shell("test -e /sys/bus/event_source/devices/cpu*/rdpmc").status != 1)
        cr_skip_test("the mock needs a machine without a PMU, where rdpmc faults");
}

Test(counters, rdpmc_is_used_where_the_page_allows_it)
{
    need_rdpmc_to_fault();
    prepare_with(&gcc_source, program_path("mock_pmu.c"), "counter instructions");
    assert_faults(count("MOCK_PMU=rdpmc", ""), "touch_64", 10, 640, 640);
}

static void check_hybrid(const char *settings, const char *directives)
{
    write_map(directives);
    const Profile *profile = count(settings, "");
    assert_faults(profile, "touch_64", 10, 640, 640);
    cr_assert_not(profile_has_notice(profile, "PMU was shared"), "%s", directives);
}

Test(counters, both_kinds_of_core_count_on_a_hybrid_processor)
{
    prepare_with(&gcc_source, program_path("mock_hybrid_pmu.c"), "counter instructions");
    const Profile *profile = count("MOCK_PMU=shared", "");
    uint64_t calls = counts_of(profile, "touch_64").calls;
    cr_assert(profile_has_notice(profile, "PMU was shared") && calls > 0 && calls < 10);
    assert_faults(profile, "touch_64", calls, 64 * calls, 64 * calls);
    check_hybrid("", "counter instructions");
    check_hybrid("", "counter r00c0");
    check_hybrid("", "counter page-faults,cycles");
    check_hybrid("", "counter page-faults");
    need_rdpmc_to_fault();
    check_hybrid("MOCK_PMU=rdpmc", "counter instructions,cycles");
}

Test(counters, hardware_counts_the_instructions_of_a_loop)
{
    need_event("instructions");
    write_file("loop.c", "#include <stdio.h>\n"
                         "__attribute__((noinline)) void loop(void) {\n"
                         "    for (int i = 0; i < 1000000; i++) __asm__ volatile(\"nop\"); }\n"
                         "int main(void) { loop(); loop(); puts(\"ok\"); }\n");
    write_file("trace.config", "counter instructions\ncounter-func loop 0\n");
    build_traced(&gcc_source, "loop.c -o loop");
    must("callsight counters --exe loop --out map");
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const Profile *profile = trace_ok(formatted("TRACE_COUNTERS=map %s", modes[i]), "./loop");
        if (profile_has_notice(profile, "PMU was shared"))
            cr_skip_test("another profiler is using the PMU");
        CounterTotals counts = counts_of(profile, "loop");
        cr_assert_eq(counts.calls, 2);
        cr_assert(counts.total[0] > 2 * 1900000UL && counts.total[0] < 2 * 4100000UL);
    }
}
