/* Durations in buckets of 1/32 of an octave, so that a percentile is within 1.6%.
 * The first few are only listed: most functions of a large program are rarely called. */
#ifndef ENGINE_PROFILE_HISTOGRAM_H
#define ENGINE_PROFILE_HISTOGRAM_H

#include "engine/trace/totals.h"

/* Start as HISTOGRAM_EMPTY. */
typedef struct {
    uint64_t min, max;
    union {
        uint64_t *counts; /* of the buckets from `first`, if `size` is not 0 */
        uint16_t *listed; /* else the bucket of each duration */
    };
    uint16_t first, size, listed_count;
} Histogram;

#define HISTOGRAM_EMPTY ((Histogram){.min = UINT64_MAX})

typedef ARRAY(DurationBucket) BucketList;

static inline unsigned histogram_bucket(uint64_t ns)
{
    unsigned shift = (63 ^ (unsigned)__builtin_clzll(ns | 32)) - 5;
    return (shift << 5) + (unsigned)(ns >> shift);
}

/* Leaves min and max to the caller. */
void histogram_add_to_bucket(Histogram *histogram, unsigned bucket, uint64_t count);

void histogram_add(Histogram *histogram, uint64_t ns);

/* For a duration from min to max, once `size` is not 0. */
static inline uint64_t *histogram_count_of(const Histogram *histogram, uint64_t ns)
{
    return &histogram->counts[histogram_bucket(ns) - histogram->first];
}

/* Replaces the list with the buckets that hold anything, ascending, and returns their total. */
uint64_t histogram_buckets(const Histogram *histogram, BucketList *buckets);
/* The duration that `percent` of the `total` do not exceed. */
uint64_t buckets_percentile(const BucketList *buckets, uint64_t total, unsigned percent);
void histogram_free(Histogram *histogram);

#endif
