/* What captures that keep no events (summary and tree modes) are decoded into, and so is the part
 * of a run that comes after the end of its timeline. */
#ifndef ENGINE_TRACE_TOTALS_H
#define ENGINE_TRACE_TOTALS_H

#include "engine/trace/event.h"

typedef struct {
    uint64_t calls; /* those that were counted */
    uint64_t total[MAX_COUNTERS], self[MAX_COUNTERS];
} CounterTotals;

/* `count` calls took from `low_ns` to `high_ns`. */
typedef struct {
    uint64_t low_ns, high_ns, count;
} DurationBucket;

typedef struct {
    SiteId site;
    uint64_t calls, unfinished;
    uint64_t incl_ns, self_ns, min_ns, max_ns;
    uint64_t child_calls;            /* made directly by these calls; 0 if the file does not say */
    uint64_t inner_calls;            /* made at any depth inside the outermost ones; likewise */
    uint64_t outer_calls;            /* those that were outermost in a recursion; likewise */
    uint64_t value_count, value_sum; /* of a zone */
    uint64_t valued_ns;              /* the time of the calls that had a value */
    CounterTotals counters;
    const DurationBucket *buckets;
    size_t bucket_count;
} FunctionTotals;

/* One call path. Its inclusive time is the self time of its subtree. */
typedef struct {
    uint32_t parent; /* an earlier index, or NO_ID */
    SiteId site;
    uint64_t calls, self_ns;
} PathTotals;

/* A plot's values, or the lengths in ns of a set's frames. */
typedef struct {
    const char *name; /* as in Mark */
    bool is_frames;
    PlotStyle style;
    uint64_t count;
    double sum, min, max, last;
} SeriesTotals;

/* All that one thread did. A function may have several entries, which add up. */
typedef struct {
    ThreadId thread;
    uint64_t events, span_ns, unmatched_exits;
    uint64_t from_ns; /* where they follow a timeline, when the span begins; else 0 */
    uint64_t end_ns;  /* when it ends, also without a timeline; 0 if that is not known */
    const FunctionTotals *functions;
    size_t function_count;
    const PathTotals *paths; /* none in summary mode */
    size_t path_count;
    const SiteId *open_stack; /* at the end, outermost first; already part of the figures above */
    size_t open_depth;
    const SeriesTotals *series;
    size_t series_count;
} ThreadTotals;

#endif
