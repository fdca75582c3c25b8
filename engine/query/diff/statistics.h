/* Whether repeated measurements changed. Times have long tails, so all of this goes by rank and
 * assumes no distribution. */
#ifndef ENGINE_QUERY_DIFF_STATISTICS_H
#define ENGINE_QUERY_DIFF_STATISTICS_H

#include <stddef.h>

enum {
    RUNS_FOR_CONFIDENCE = 4 /* with fewer a side, even the widest interval is short of 95% */
};

/* At least one value, none of them negative. */
typedef struct {
    const double *values;
    size_t count;
} Series;

/* In percent of the base; INFINITY for growth from nothing. */
typedef struct {
    double percent;   /* the median of all ratios of a new run to a base run (Hodges-Lehmann) */
    double low, high; /* its 95% interval (Mann-Whitney) */
} Change;

typedef enum {
    VERDICT_PASS,
    VERDICT_INCONCLUSIVE, /* the noise is wider than the limit */
    VERDICT_REGRESSION,
} Verdict;

/* NAN if either is. */
double percent_change(double base, double current);
double series_median(Series series);
Change change_between(Series base, Series current);
/* For repeated runs: has it grown by more than `limit` percent, beyond the noise? */
Verdict change_verdict(Change change, double limit);

#endif
