/* Adds up the totals of one thread in ticks, and delivers them in nanoseconds. */
#ifndef ENGINE_TRACE_DECODE_TALLY_H
#define ENGINE_TRACE_DECODE_TALLY_H

#include "engine/trace/decode/state.h"

typedef struct {
    uint32_t function; /* an index into the tally's */
    DurationBucket bucket;
} TalliedBucket;

/* Start as `Tally tally = {.reader = reader, .process = process};`. Every _ns field holds ticks
 * until delivery. */
typedef struct {
    TraceReader *reader;
    const Process *process;
    ThreadTotals thread; /* its arrays are set on delivery */
    ARRAY(FunctionTotals) functions;
    IdMap by_function;
    ARRAY(TalliedBucket) buckets;
    ARRAY(PathTotals) paths;
    ARRAY(SiteId) open_stack;
    ARRAY(SeriesTotals) series;
} Tally;

/* The one entry of the site's function. It moves when another is added. */
FunctionTotals *tally_function(Tally *tally, SiteId site);
/* `counts` has TRACE_HISTOGRAM_BUCKETS entries. */
void tally_histogram(Tally *tally, FunctionTotals *function, const uint64_t *counts, uint64_t min,
                     uint64_t max);
/* The length of one more call. */
void tally_duration(Tally *tally, FunctionTotals *function, uint64_t ticks);
void tally_counters(const Tally *tally, FunctionTotals *function, uint64_t calls,
                    const uint64_t *inclusive, const uint64_t *self);
/* Also frees the tally. */
void tally_deliver(Tally *tally);

#endif
