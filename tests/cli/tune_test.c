/* callsight tune: what it picks, and what it does to the config. */
#include "tests/support/support.h"

#include "engine/base/files.h"

SANDBOX_SUITE(tune);

/* `hot` is nearly all hook cost. The spin gives the run 30 ms of its own. */
static void record(const char *mode)
{
    write_file(
        "a.c",
        "#include <time.h>\n"
        "void hot(void) {}\nvoid hot_but_rare(void) {}\n"
        "void spin(void) { while (clock() < CLOCKS_PER_SEC * 3 / 100); }\n"
        "int main(void) { spin(); for (int i = 0; i < 3000000; i++) hot(); hot_but_rare(); }\n");
    must("rm -rf traces && callsight cc gcc a.c && TRACE_ENABLE=1 TRACE_MODE=%s ./a.out", mode);
}

Test(tune, picks_the_fewest_functions_in_every_mode)
{
    static const char *const modes[] = {"events", "summary", "tree"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        record(modes[i]);
        const char *plan = must("callsight tune --budget 1");
        assert_contains(plan, "Exclude 1 of 4 functions");
        assert_contains(plan, "hot (");
        assert_contains(plan, "That leaves 3 calls");
    }
    assert_contains(must("callsight tune --budget 100000"), "nothing to exclude");
    cr_assert_not(path_exists("trace.config"));
}

Test(tune, keeps_its_block_and_the_users_lines)
{
    write_file("trace.config", "# mine\nexclude-symbol spin\n");
    record("summary");
    must("callsight tune --budget 1 --write");
    const char *tuned = read_file("trace.config");
    assert_contains(tuned, "# mine\nexclude-symbol spin\n");
    assert_contains(tuned, "exclude-symbol hot  # tune\n");

    must("mv traces untuned && cp a.out untuned.out");
    record("summary");
    const cJSON *report = analyze_json("traces");
    cr_assert(!find_row(report, "hot") && find_row(report, "hot_but_rare"));
    must("callsight tune --budget 1 --write");
    cr_assert_str_eq(read_file("trace.config"), tuned);
    must("callsight tune untuned --exe untuned.out --budget 100000 --write");
    assert_lacks(read_file("trace.config"), "hot");
}

Test(tune, makes_the_choice_of_a_run_permanent)
{
    record("summary");
    must("callsight run -- ./a.out");
    assert_contains(must("callsight tune --write"), "Exclude 1 of 4 functions, which the run");
    const char *tuned = read_file("trace.config");
    assert_contains(tuned, "exclude-symbol hot  # tune\n");
    must("callsight cc gcc a.c && callsight run -- ./a.out && callsight tune --write");
    cr_assert_str_eq(read_file("trace.config"), tuned);
    must("echo 'time hot' >>trace.config && callsight tune --write");
    assert_lacks(read_file("trace.config"), "exclude-symbol");
}

Test(tune, never_excludes_what_is_always_timed)
{
    record("summary");
    write_file("other.config", "time hot\n");
    assert_contains(must("callsight tune --budget 1 --config other.config"), "nothing to exclude");
    must("callsight run --mode summary --time hot -- ./a.out");
    Outcome outcome = shell("callsight tune --budget 1");
    assert_contains(outcome.out, "nothing to exclude");
    assert_contains(outcome.err, "the budget cannot be met");
}

Test(tune, refuses_a_missing_trace_and_a_bad_budget)
{
    Outcome missing = shell("callsight tune --write");
    cr_assert_neq(missing.status, 0);
    assert_contains(missing.err, "traces");
    cr_assert_eq(shell("callsight tune --budget -3").status, 2);
    cr_assert_not(path_exists("trace.config"));
}
