/* A profile's memory: each heap or pool, with what every call path allocated in it. */
#ifndef ENGINE_PROFILE_HEAPS_H
#define ENGINE_PROFILE_HEAPS_H

#include "engine/calls/measure.h"
#include "engine/profile/marks.h"
#include "engine/trace/heaps.h"

/* One call on a path. The paths of all pools share their outer calls. */
typedef struct {
    uint32_t caller; /* an index into calls, or NO_ID */
    FunctionId function;
    const Function *identity;
} HeapCall;

/* One call of an allocator in a function's own body, and its share of the function's figures. */
typedef struct {
    FunctionId function;
    SourceLine line; /* empty strings if it is not known */
    Amounts amounts;
} HeapLine;

typedef struct {
    uint32_t call;   /* of the function that asked for the memory */
    SourceLine line; /* where in that function */
    const char *via; /* the library function that allocated for it, or NULL */
    HeapAmounts amounts;
} HeapPath;

typedef struct {
    HeapPool pool;         /* without its plot */
    Plot plot;             /* of the bytes that were live, under the heap's title */
    HeapAmounts amounts;   /* of all threads, whichever the filters choose */
    ARRAY(HeapPath) paths; /* in no order */
} HeapStats;

typedef struct {
    ARRAY(HeapStats) heaps; /* the highest peak first */
    ARRAY(HeapCall) calls;
    ARRAY(HeapLine) lines;
} MemoryStats;

void memory_stats_free(MemoryStats *memory);

#endif
