#include "engine/query/diff/statistics.h"

#include "engine/base/memory.h"

#include <math.h>
#include <stdbool.h>

/* The normal distribution's 97.5th percentile. */
static const double Z_95 = 1.959964;

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double sort_for_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return count % 2 ? values[count / 2] : values[count / 2 - 1] / 2 + values[count / 2] / 2;
}

double series_median(Series series)
{
    double *copy = memory_copy(series.values, series.count * sizeof *copy);
    double median = sort_for_median(copy, series.count);
    free(copy);
    return median;
}

double percent_change(double base, double current)
{
    if (base == current)
        return 0;
    /* Rounded, so that 1.0 to 1.1 is 10% and not a hair over a limit of 10. */
    return round((current - base) / base * 1e11) / 1e9;
}

/* How many of the sorted pairs lie outside the interval at each end: the critical value of U.
 * The normal approximation gives the exact tables' value, or one less, which is the safe side. */
static size_t pairs_outside_interval(size_t base_count, size_t current_count)
{
    double pairs = (double)(base_count * current_count);
    double deviation = sqrt(pairs * (double)(base_count + current_count + 1) / 12);
    return (size_t)fmax(0, floor(pairs / 2 - Z_95 * deviation - 0.5));
}

Change change_between(Series base, Series current)
{
    size_t count = base.count * current.count;
    double *pairs = memory_alloc(count, sizeof *pairs);
    for (size_t i = 0; i < count; i++)
        pairs[i] = percent_change(base.values[i % base.count], current.values[i / base.count]);
    double median = sort_for_median(pairs, count);
    size_t outside = pairs_outside_interval(base.count, current.count);
    Change change = {median, pairs[outside], pairs[count - 1 - outside]};
    free(pairs);
    return change;
}

Verdict change_verdict(Change change, double limit)
{
    /* The noise that matters is that on the side of the limit: it alone could turn the verdict. */
    if (change.percent <= limit) {
        bool is_too_noisy = change.high > limit && change.high - change.percent > limit;
        return is_too_noisy ? VERDICT_INCONCLUSIVE : VERDICT_PASS;
    }
    bool is_beyond_noise =
        change.low > limit || (change.low > 0 && change.percent - change.low <= limit);
    return is_beyond_noise ? VERDICT_REGRESSION : VERDICT_INCONCLUSIVE;
}
