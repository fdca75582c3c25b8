#include "engine/query/latency.h"

#include <math.h>

/* From 0 to `count`. */
static double position_of(const FunctionStats *stats, uint64_t ns, int count)
{
    double low = log1p((double)stats->min_ns), high = log1p((double)stats->max_ns + 1);
    return fmin(fmax((log1p((double)ns) - low) / (high - low), 0), 1) * count;
}

void latency_columns(const FunctionStats *stats, double *columns, int count)
{
    for (int i = 0; i < count; i++)
        columns[i] = 0;
    if (count < 1)
        return;
    ARRAY_EACH(bucket, &stats->detail->histogram) {
        double from = position_of(stats, bucket->low_ns, count);
        double to = position_of(stats, bucket->high_ns + 1, count);
        /* A lone call stays in one column, so that it does not look like several. */
        if (bucket->count == 1 || to <= from) {
            columns[MIN((int)((from + to) / 2), count - 1)] += (double)bucket->count;
            continue;
        }
        for (int i = (int)from; i < count && i < to; i++)
            columns[i] += (double)bucket->count * (fmin(to, i + 1) - fmax(from, i)) / (to - from);
    }
}
