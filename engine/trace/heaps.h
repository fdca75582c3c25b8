/* What a trace says of memory: its pools, and what each call path did to them. It changes only when
 * the reader looks at its folder again. */
#ifndef ENGINE_TRACE_HEAPS_H
#define ENGINE_TRACE_HEAPS_H

#include "engine/trace/samples/samples.h"

typedef struct {
    uint64_t blocks, bytes;
} Blocks;

typedef struct {
    Blocks allocated, at_peak, at_end;
} HeapAmounts;

typedef struct {
    uint64_t time_ns;
    uint64_t bytes; /* the most that was live from then until the next point */
} HeapPoint;

typedef ARRAY(HeapPoint) HeapPlot;

/* The heap of malloc and new, or a pool that marks fill. */
typedef struct {
    const char *name; /* of a marked pool, and then perhaps "" */
    bool is_marked;
    bool has_short_paths; /* there was no room for all of its call paths */
    uint32_t process;     /* an index into the info's processes */
    uint64_t peak_ns;
    uint64_t missed; /* allocations and frees that could not be followed */
    HeapPlot plot;
} HeapPool;

typedef struct {
    uint32_t pool;    /* an index into pools */
    uint32_t frame;   /* the innermost, in `stacks` */
    ThreadId thread;  /* NO_ID if the process has none in the trace */
    bool is_shared;   /* it may have the blocks of other threads too */
    bool is_repeated; /* marks for blocks that the heap has too */
    HeapAmounts amounts;
} HeapSums;

typedef struct {
    Samples stacks; /* only frames, which are named as those of samples are */
    ARRAY(HeapPool) pools;
    ARRAY(HeapSums) sums;
} Heaps;

#endif
