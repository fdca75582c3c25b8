#include "engine/trace/decode/tally.h"

#include "engine/trace/stored_buckets.h"

FunctionTotals *tally_function(Tally *tally, SiteId site)
{
    FunctionId function = catalog_site(tally->reader->catalog, site)->function;
    uint32_t index = id_map_get(&tally->by_function, function);
    if (index == NO_ID) {
        index = (uint32_t)tally->functions.count;
        id_map_put(&tally->by_function, function, index);
        ARRAY_PUSH(&tally->functions, (FunctionTotals){.site = site});
    }
    return &tally->functions.items[index];
}

static void widen_range(FunctionTotals *function, uint64_t min, uint64_t max)
{
    function->min_ns = function->bucket_count ? MIN(function->min_ns, min) : min;
    function->max_ns = MAX(function->max_ns, max);
}

static void add_bucket(Tally *tally, FunctionTotals *function, DurationBucket bucket)
{
    function->bucket_count++;
    ARRAY_PUSH(&tally->buckets,
               (TalliedBucket){(uint32_t)(function - tally->functions.items), bucket});
}

void tally_histogram(Tally *tally, FunctionTotals *function, const uint64_t *counts, uint64_t min,
                     uint64_t max)
{
    /* A writer may be killed between its updates of the histogram and of these. */
    if (min > max)
        return;
    widen_range(function, min, max);
    for (size_t i = 0; i < TRACE_HISTOGRAM_BUCKETS; i++) {
        if (counts[i] == 0)
            continue;
        uint64_t low = stored_bucket_start(i);
        uint64_t high = i + 1 < TRACE_HISTOGRAM_BUCKETS ? stored_bucket_start(i + 1) - 1 : max;
        low = MIN(MAX(low, min), max);
        add_bucket(tally, function, (DurationBucket){low, MAX(MIN(high, max), low), counts[i]});
    }
}

void tally_duration(Tally *tally, FunctionTotals *function, uint64_t ticks)
{
    widen_range(function, ticks, ticks);
    add_bucket(tally, function, (DurationBucket){ticks, ticks, 1});
}

void tally_counters(const Tally *tally, FunctionTotals *function, uint64_t calls,
                    const uint64_t *inclusive, const uint64_t *self)
{
    function->counters.calls += calls;
    process_map_counters(tally->process, inclusive, function->counters.total);
    process_map_counters(tally->process, self, function->counters.self);
}

static void to_ns(const Tally *tally, uint64_t *ticks)
{
    *ticks = tick_clock_duration(&tally->process->clock, *ticks);
}

static int compare_buckets(const void *left, const void *right)
{
    const TalliedBucket *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return COMPARE(a->bucket.low_ns, b->bucket.low_ns);
}

/* Returns the block that the functions' buckets now point into. */
static DurationBucket *finish_functions(Tally *tally)
{
    ARRAY_SORT(&tally->buckets, compare_buckets);
    DurationBucket *buckets = memory_alloc(tally->buckets.count + 1, sizeof *buckets);
    for (size_t i = 0; i < tally->buckets.count; i++) {
        buckets[i] = tally->buckets.items[i].bucket;
        to_ns(tally, &buckets[i].low_ns);
        to_ns(tally, &buckets[i].high_ns);
    }
    const DurationBucket *next = buckets;
    ARRAY_EACH(function, &tally->functions) {
        function->buckets = next;
        next += function->bucket_count;
        to_ns(tally, &function->incl_ns);
        to_ns(tally, &function->self_ns);
        to_ns(tally, &function->min_ns);
        to_ns(tally, &function->max_ns);
        to_ns(tally, &function->valued_ns);
    }
    return buckets;
}

void tally_deliver(Tally *tally)
{
    DurationBucket *buckets = finish_functions(tally);
    ARRAY_EACH(path, &tally->paths)
        to_ns(tally, &path->self_ns);
    ThreadTotals *thread = &tally->thread;
    to_ns(tally, &thread->span_ns);
    thread->functions = tally->functions.items;
    thread->function_count = tally->functions.count;
    thread->paths = tally->paths.items;
    thread->path_count = tally->paths.count;
    thread->open_stack = tally->open_stack.items;
    thread->open_depth = tally->open_stack.count;
    thread->series = tally->series.items;
    thread->series_count = tally->series.count;

    const TraceConsumer *consumer = tally->reader->batch.consumer;
    if (consumer->totals && (thread->function_count || thread->series_count))
        consumer->totals(consumer->context, thread);

    free(buckets);
    ARRAY_FREE(&tally->functions);
    ARRAY_FREE(&tally->buckets);
    ARRAY_FREE(&tally->paths);
    ARRAY_FREE(&tally->open_stack);
    ARRAY_FREE(&tally->series);
    id_map_free(&tally->by_function);
}
