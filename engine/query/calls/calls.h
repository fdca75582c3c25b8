/* Single calls of some functions, with their stacks, straight from a replay. Memory follows the
 * depth of the stacks and the number of calls kept, not the size of the trace. */
#ifndef ENGINE_QUERY_CALLS_CALLS_H
#define ENGINE_QUERY_CALLS_CALLS_H

#include "engine/calls/notes.h"
#include "engine/calls/replay.h"
#include "engine/profile/profile.h"
#include "engine/query/main_callee.h"
#include "engine/query/where.h"
#include "engine/timeline/index.h"

enum {
    MAX_LISTED_STACK = 1000,
    MAX_SLOWEST_CALLS = 100000,
};

typedef struct {
    CallRef place;
    FunctionId function;
    uint32_t flags;       /* StepFlag bits of its BEGIN and its END */
    uint64_t recorded_ns; /* the part of its duration that the figures below cover */
    uint64_t self_ns;
    CalleeTime main_callee; /* that took most of its time; without calls if none did */
    uint64_t weight;        /* in the measure of the query, with all that it calls */
    CallNotes notes;
    FunctionId *stack; /* outermost first, ending in the call itself; only the innermost are kept */
    size_t stack_size;
} ListedCall;

typedef struct {
    const FunctionId *functions;
    size_t function_count;
    /* That many, slowest first. 0 is all: each thread's in the order in which they ended. */
    size_t slowest;
    void *context;
    /* On any thread, but on one at a time. The call is valid only meanwhile. */
    void (*take)(void *context, const ListedCall *call);
    const TraceInfo *info; /* of an earlier pass, for the triggers of a ring; may be NULL */
    Measure measure;       /* by which a call is slow */
    const Wheres *wheres;  /* that a call must meet; may be NULL */
} CallsQuery;

/* `matched` gets the number of calls that there were, listed or not. A coroutine's call is listed
 * once, at its last resumption, with the time of all its parts. */
bool query_calls(const ReplayOptions *options, Catalog *catalog, const CallsQuery *query,
                 const Progress *progress, uint64_t *matched, Error *error);

/* A ring may have lost the start of the slow call that triggered its snapshot, but the snapshot
 * knows how long it took. That, for such a call; else the length of the recorded part. */
uint64_t call_whole_duration(const TraceInfo *info, CallRef recorded, uint32_t flags);

/* What is unusual about a call with those flags, such as "never returned"; NULL if nothing is. */
const char *call_condition(uint32_t flags);

#endif
