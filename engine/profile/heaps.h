/* A profile's memory: each heap or pool, with what every call path allocated in it. */
#ifndef ENGINE_PROFILE_HEAPS_H
#define ENGINE_PROFILE_HEAPS_H

#include "engine/trace/heaps.h"

/* One call on a path. The paths of all pools share their outer calls. */
typedef struct {
    uint32_t caller; /* an index into calls, or NO_ID */
    FunctionId function;
    const Function *identity;
} HeapCall;

typedef struct {
    uint32_t call;   /* of the function that asked for the memory */
    const char *via; /* the library function that allocated for it, or NULL */
    HeapAmounts amounts;
} HeapPath;

typedef struct {
    HeapPool pool;
    HeapAmounts amounts;   /* of all threads, whichever the filters choose */
    ARRAY(HeapPath) paths; /* in no order */
} HeapStats;

typedef struct {
    ARRAY(HeapStats) heaps; /* the highest peak first */
    ARRAY(HeapCall) calls;
} MemoryStats;

void memory_stats_free(MemoryStats *memory);

#endif
