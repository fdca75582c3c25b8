/* How much of a change in time can come from the way in which two runs were measured. */
#ifndef ENGINE_QUERY_DIFF_NOISE_H
#define ENGINE_QUERY_DIFF_NOISE_H

#include "engine/query/diff/statistics.h"

#include <stdbool.h>

/* Of one function in one report. Each is 0 where it does not apply. */
typedef struct {
    double error;         /* one standard deviation of the key from sampling, in its units */
    double timed_calls;   /* its own */
    double counted_calls; /* those that were only counted */
    double child_calls;   /* the timed calls that it made */
    double preempted;     /* the part of a wall time that was spent waiting for a CPU */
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

/* What differs between runs of one program on one machine, however they are measured. */
typedef struct {
    size_t runs;      /* of the side that has fewer */
    bool is_unsteady; /* the key is a time or a count of cycles, and no exact count */
    double least;     /* smaller changes mean nothing, in the key's units */
    double small; /* those below this are lost in the rest of the run, unless they are drastic */
} Jitter;

/* By how many percent an unsteady figure must change before that means anything. */
double jitter_percent(size_t runs);
/* `delta` is in the key's units. */
bool jitter_explains(const Jitter *jitter, Change change, double delta);

#endif
