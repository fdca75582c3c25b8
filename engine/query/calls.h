/* Single calls of some functions, with their stacks, straight from a replay. Memory follows the
 * depth of the stacks and the number of calls kept, not the size of the trace. */
#ifndef ENGINE_QUERY_CALLS_H
#define ENGINE_QUERY_CALLS_H

#include "engine/calls/notes.h"
#include "engine/calls/replay.h"
#include "engine/profile/profile.h"
#include "engine/timeline/index.h"

enum {
    MAX_LISTED_STACK = 1000,
    MAX_SLOWEST_CALLS = 100000,
};

typedef struct {
    CallRef place;
    FunctionId function;
    uint32_t flags; /* StepFlag bits of its BEGIN and its END */
    uint64_t self_ns;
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
} CallsQuery;

/* `matched` gets the number of calls that there were, listed or not. A coroutine's call is listed
 * once, at its last resumption, with the time of all its parts. */
bool query_calls(const ReplayOptions *options, Catalog *catalog, const CallsQuery *query,
                 const Progress *progress, uint64_t *matched, Error *error);

/* What is unusual about a call with those flags, such as "never returned"; NULL if nothing is. */
const char *call_condition(uint32_t flags);

#endif
