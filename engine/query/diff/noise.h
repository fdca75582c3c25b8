/* How much of a change in time can come from the way in which two runs were measured. */
#ifndef ENGINE_QUERY_DIFF_NOISE_H
#define ENGINE_QUERY_DIFF_NOISE_H

#include <stdbool.h>

/* Of one function in one report. Each is 0 where it does not apply. */
typedef struct {
    double error;         /* one standard deviation of the key from sampling, in its units */
    double timed_calls;   /* its own */
    double counted_calls; /* those that were only counted */
    double child_calls;   /* the timed calls that it made */
} Measuring;

/* Whether the function was timed throughout one run, and not in the other. */
bool timing_differs(const Measuring *base, const Measuring *current);
/* How many of its calls were for that reason timed in one run only. */
double calls_timed_once(const Measuring *base, const Measuring *current);

/* The change that chance alone seldom exceeds. */
double sampling_margin(const Measuring *base, const Measuring *current);
/* The milliseconds that timing those calls may have added to a function, or moved into it.
 * `all_timed_once` is the sum of calls_timed_once over all functions, and `enclosed_share` the
 * part of those that may lie deeper inside it. */
double timing_margin_ms(const Measuring *base, const Measuring *current, double all_timed_once,
                        double enclosed_share);

#endif
