/* The facts about a process's memory. They are sums, which change in place, so their size does not
 * grow with the number of allocations. */
#ifndef CALLSIGHT_FORMAT_HEAP_H
#define CALLSIGHT_FORMAT_HEAP_H

#include "chunks.h"

#define TRACE_MEMORY_VARIABLE "TRACE_MEMORY"

enum {
    TRACE_POOL_POINTS = 1024,
    TRACE_POOL_NAME_SIZE = 64
};

enum trace_pool_flag {
    TRACE_POOL_MARKED = 1,     /* marks fill it; any other is the heap of malloc and new */
    TRACE_POOL_SHORT_PATHS = 2 /* there was no room for all of its call paths */
};

/* Blocks that have one peak and one plot. */
struct trace_pool {
    struct trace_record record;
    uint32_t id; /* from 1 */
    uint32_t flags;
    uint64_t live_bytes;
    uint64_t peak_bytes, peak_time;
    uint64_t peak_number; /* how often the peak has risen */
    uint64_t missed;      /* allocations and frees that could not be followed */
    uint64_t start_time, last_time;
    uint32_t point_shift; /* each point covers 1 << point_shift ticks, from start_time on */
    uint32_t point_count;
    uint64_t points[TRACE_POOL_POINTS]; /* the most bytes that were live in that time */
    char name[TRACE_POOL_NAME_SIZE];
};
TRACE_ASSERT_SIZE(trace_pool, 80 + 8 * TRACE_POOL_POINTS + TRACE_POOL_NAME_SIZE);

#define TRACE_CALLERS_UNKNOWN UINT32_MAX

/* One call on the way to an allocation. */
struct trace_heap_frame {
    struct trace_record record;
    uint32_t id;     /* from 1, dense */
    uint32_t caller; /* a lower id; 0 for a thread's outermost; or TRACE_CALLERS_UNKNOWN */
    uint32_t module;
    uint32_t spare;
    uint64_t address; /* the link address that it returns to */
};
TRACE_ASSERT_SIZE(trace_heap_frame, 32);

enum trace_heap_sums_flag {
    TRACE_SUMS_REPEATED = 1 /* marks for blocks that the heap has too */
};

/* The blocks of one pool that one thread allocated on one call path, whoever freed them. */
struct trace_heap_sums {
    struct trace_record record;
    uint32_t id; /* from 1, dense */
    uint32_t flags;
    uint32_t pool;
    uint32_t frame;  /* the innermost, or TRACE_CALLERS_UNKNOWN */
    uint32_t thread; /* 0 if it is not known, or they are of many */
    uint32_t spare;
    uint64_t blocks, bytes;
    uint64_t freed_blocks, freed_bytes;
    /* What was live at the pool's peak, if peak_number is the pool's. Otherwise nothing has changed
     * here since that peak. */
    uint64_t peak_blocks, peak_bytes, peak_number;
};
TRACE_ASSERT_SIZE(trace_heap_sums, 88);

#endif
