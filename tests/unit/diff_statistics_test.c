/* The gate's statistics, on fixed numbers. */
#include "engine/base/memory.h"
#include "engine/query/diff/statistics.h"
#include "tests/support/support.h"

#include <math.h>

#define SERIES(...) ((Series){(const double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))})
#define QUIET_BASE SERIES(100, 101, 99, 100.5, 99.5, 100, 102)

static Verdict verdict_at_ten(Series base, Series current)
{
    return change_verdict(change_between(base, current), 10);
}

Test(diff_statistics, medians)
{
    cr_assert_eq(series_median(SERIES(7)), 7);
    cr_assert_eq(series_median(SERIES(9, 1, 5)), 5);
    cr_assert_eq(series_median(SERIES(9, 1, 5, 2)), 3.5);
}

Test(diff_statistics, percentages_at_the_edges)
{
    cr_assert_eq(percent_change(1.0, 1.1), 10);
    cr_assert_eq(percent_change(0, 0), 0);
    cr_assert_eq(percent_change(4, 0), -100);
    cr_assert_eq(percent_change(0, 4), INFINITY);
    cr_assert(isnan(percent_change(NAN, 4)));
}

Test(diff_statistics, a_case_worked_by_hand)
{
    /* The pairs, sorted: -20 -12 -4 0 4 10 12 20 25 30 37.5 40 50 62.5 75 100 120 140 160 180.
     * For 4 runs against 5, the critical value of U is 1. */
    Change change = change_between(SERIES(50, 80, 100, 125), SERIES(100, 110, 120, 130, 140));
    cr_assert_eq(change.low, -12);
    cr_assert_eq(change.high, 160);
    cr_assert_eq(change.percent, (30 + 37.5) / 2);
}

Test(diff_statistics, intervals_follow_the_mann_whitney_table)
{
    const struct {
        size_t runs, critical_u;
    } table[] = {{2, 0}, {4, 0}, {5, 2}, {6, 5}, {7, 8}, {9, 17}, {10, 23}, {15, 64}, {20, 127}};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        size_t runs = table[i].runs, below = 0, above = 0;
        double base[20], current[20];
        for (size_t run = 0; run < runs; run++) { /* no two pairs are equal */
            base[run] = pow(1.001, (double)run);
            current[run] = pow(1.001, (double)(run * runs));
        }
        Change change = change_between((Series){base, runs}, (Series){current, runs});
        for (size_t pair = 0; pair < runs * runs; pair++) {
            below += percent_change(base[pair % runs], current[pair / runs]) < change.low;
            above += percent_change(base[pair % runs], current[pair / runs]) > change.high;
        }
        cr_assert(below == table[i].critical_u && above == below, "%zu runs: %zu", runs, below);
    }
}

Test(diff_statistics, verdicts)
{
    cr_assert_eq(verdict_at_ten(QUIET_BASE, QUIET_BASE), VERDICT_PASS);
    cr_assert_eq(verdict_at_ten(QUIET_BASE, SERIES(105, 106, 104, 105, 107, 105, 106)),
                 VERDICT_PASS, "real, but within the limit");
    cr_assert_eq(verdict_at_ten(QUIET_BASE, SERIES(130, 131, 129, 130, 132, 130, 128)),
                 VERDICT_REGRESSION);
    cr_assert_eq(verdict_at_ten(QUIET_BASE, SERIES(70, 71, 69, 70, 72, 70, 68)), VERDICT_PASS);
    cr_assert_eq(verdict_at_ten(QUIET_BASE, SERIES(100, 250, 130, 101, 180, 99, 140)),
                 VERDICT_INCONCLUSIVE);
    cr_assert_eq(verdict_at_ten(SERIES(60, 100, 150, 80, 120), SERIES(150, 70, 100, 115, 85)),
                 VERDICT_INCONCLUSIVE, "no change seen, but one could hide");
}

Test(diff_statistics, one_disturbed_run_turns_no_verdict)
{
    cr_assert_eq(verdict_at_ten(QUIET_BASE, SERIES(100, 101, 900, 100, 99, 100, 101)),
                 VERDICT_PASS);
    cr_assert_eq(verdict_at_ten(SERIES(100, 900, 99, 100, 101, 100, 100),
                                SERIES(130, 131, 700, 130, 132, 500, 128)),
                 VERDICT_REGRESSION);
}

Test(diff_statistics, an_interval_wholly_over_the_limit_fails_however_wide)
{
    Series noisy = SERIES(70, 100, 130, 80, 120, 90, 110);
    cr_assert_eq(verdict_at_ten(noisy, SERIES(140, 200, 260, 160, 240, 180, 220)),
                 VERDICT_REGRESSION);
    cr_assert_eq(verdict_at_ten(QUIET_BASE, SERIES(115, 9000, 120, 400, 3000, 116, 800)),
                 VERDICT_REGRESSION);
    cr_assert_eq(verdict_at_ten(noisy, SERIES(91, 130, 169, 104, 156, 117, 143)),
                 VERDICT_INCONCLUSIVE, "the interval reaches below the limit");
}

Test(diff_statistics, exact_counts_are_judged_even_at_a_limit_of_zero)
{
    Series five = SERIES(5, 5, 5, 5), none = SERIES(0, 0, 0, 0);
    cr_assert_eq(change_verdict(change_between(five, five), 0), VERDICT_PASS);
    cr_assert_eq(change_verdict(change_between(five, SERIES(6, 6, 6, 6)), 0), VERDICT_REGRESSION);
    cr_assert_eq(change_verdict(change_between(none, five), 0), VERDICT_REGRESSION);
    cr_assert_eq(change_verdict(change_between(none, none), 0), VERDICT_PASS);
}

Test(diff_statistics, runs_from_one_noisy_source_rarely_fail)
{
    uint64_t seed = 6;
    int false_alarms = 0;
    for (int trial = 0; trial < 2000; trial++) {
        double runs[14];
        uint64_t spread = 1 + random_below(&seed, 2000);
        for (size_t i = 0; i < COUNT_OF(runs); i++)
            runs[i] = (double)(1000 + random_below(&seed, spread));
        false_alarms +=
            verdict_at_ten((Series){runs, 7}, (Series){runs + 7, 7}) == VERDICT_REGRESSION;
    }
    cr_assert_lt(false_alarms, 20);
}
