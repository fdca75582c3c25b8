#include "engine/profile/histogram.h"

#include <math.h>

enum {
    MOST_LISTED = 128,
    FEWEST_LISTED = 8,
    SPARE_BUCKETS = 8
};

static void cover_bucket(Histogram *histogram, unsigned bucket)
{
    unsigned first = bucket - MIN(bucket, (unsigned)SPARE_BUCKETS);
    unsigned end = bucket + SPARE_BUCKETS;
    if (histogram->size) {
        first = MIN(first, histogram->first);
        end = MAX(end, (unsigned)histogram->first + histogram->size);
    }
    uint64_t *counts = memory_alloc(end - first, sizeof *counts);
    if (histogram->size) {
        memcpy(counts + (histogram->first - first), histogram->counts,
               histogram->size * sizeof *counts);
        free(histogram->counts);
    }
    histogram->counts = counts;
    histogram->first = (uint16_t)first;
    histogram->size = (uint16_t)(end - first);
}

static void count_in_bucket(Histogram *histogram, unsigned bucket, uint64_t count)
{
    if (bucket - histogram->first >= histogram->size)
        cover_bucket(histogram, bucket);
    histogram->counts[bucket - histogram->first] += count;
}

void histogram_add_to_bucket(Histogram *histogram, unsigned bucket, uint64_t count)
{
    size_t listed_count = histogram->listed_count;
    if (histogram->size == 0 && count == 1 && listed_count < MOST_LISTED) {
        if (listed_count % FEWEST_LISTED == 0)
            histogram->listed =
                memory_resize(histogram->listed, listed_count + FEWEST_LISTED, sizeof(uint16_t));
        histogram->listed[histogram->listed_count++] = (uint16_t)bucket;
        return;
    }
    if (listed_count) {
        uint16_t *listed = histogram->listed;
        histogram->listed_count = 0;
        for (size_t i = 0; i < listed_count; i++)
            count_in_bucket(histogram, listed[i], 1);
        free(listed);
    }
    count_in_bucket(histogram, bucket, count);
}

void histogram_add(Histogram *histogram, uint64_t ns)
{
    histogram->min = MIN(histogram->min, ns);
    histogram->max = MAX(histogram->max, ns);
    histogram_add_to_bucket(histogram, histogram_bucket(ns), 1);
    /* Totals can give a min or a max outside their buckets. */
    if (histogram->size) {
        count_in_bucket(histogram, histogram_bucket(histogram->min), 0);
        count_in_bucket(histogram, histogram_bucket(histogram->max), 0);
    }
}

static DurationBucket describe_bucket(const Histogram *histogram, unsigned bucket, uint64_t count)
{
    unsigned shift = bucket < 64 ? 0 : bucket / 32 - 1;
    uint64_t low = (uint64_t)(bucket - 32 * shift) << shift;
    uint64_t high = low + ((UINT64_C(1) << shift) - 1);
    return (DurationBucket){MIN(MAX(low, histogram->min), histogram->max),
                            MIN(MAX(high, histogram->min), histogram->max), count};
}

static int compare_buckets(const void *a, const void *b)
{
    return COMPARE(*(const uint16_t *)a, *(const uint16_t *)b);
}

uint64_t histogram_buckets(const Histogram *histogram, BucketList *buckets)
{
    uint64_t total = histogram->listed_count;
    buckets->count = 0;
    if (total) {
        uint16_t sorted[MOST_LISTED];
        memcpy(sorted, histogram->listed, total * sizeof *sorted);
        qsort(sorted, total, sizeof *sorted, compare_buckets);
        for (size_t i = 0; i < total; i++) {
            if (i == 0 || sorted[i] != sorted[i - 1])
                ARRAY_PUSH(buckets, describe_bucket(histogram, sorted[i], 0));
            ARRAY_LAST(buckets)->count++;
        }
    }
    for (unsigned i = 0; i < histogram->size; i++) {
        total += histogram->counts[i];
        if (histogram->counts[i])
            ARRAY_PUSH(buckets,
                       describe_bucket(histogram, histogram->first + i, histogram->counts[i]));
    }
    return total;
}

uint64_t buckets_percentile(const BucketList *buckets, uint64_t total, unsigned percent)
{
    double rank = ceil((double)total * percent / 100);
    double seen = 0;
    ARRAY_EACH(bucket, buckets) {
        seen += (double)bucket->count;
        if (seen >= rank || bucket == ARRAY_LAST(buckets))
            return bucket->low_ns + (bucket->high_ns - bucket->low_ns) / 2;
    }
    return 0;
}

void histogram_free(Histogram *histogram)
{
    free(histogram->counts);
    *histogram = HISTOGRAM_EMPTY;
}
