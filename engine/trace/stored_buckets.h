/* The buckets of the histograms in summary files: one for each duration below 8, then four for
 * each doubling. */
#ifndef ENGINE_TRACE_STORED_BUCKETS_H
#define ENGINE_TRACE_STORED_BUCKETS_H

#include "runtime/format.h"

#include <stddef.h>

static inline uint64_t stored_bucket_start(size_t bucket)
{
    return bucket < 8 ? bucket : (uint64_t)(4 + bucket % 4) << (bucket / 4 - 1);
}

static inline size_t stored_bucket_of(uint64_t duration)
{
    if (duration < 8)
        return (size_t)duration;
    size_t doublings = (size_t)(63 - __builtin_clzll(duration));
    size_t bucket = 8 + 4 * (doublings - 3) + (duration >> (doublings - 2) & 3);
    return bucket < TRACE_HISTOGRAM_BUCKETS ? bucket : TRACE_HISTOGRAM_BUCKETS - 1;
}

#endif
