/* Which callee is named as the one that took most of a call. Findings and lists of calls know
 * different candidates, and choose among them here. */
#ifndef ENGINE_QUERY_MAIN_CALLEE_H
#define ENGINE_QUERY_MAIN_CALLEE_H

#include "engine/trace/catalog.h"

/* Timed calls of one function, at one depth of the stack. */
typedef struct {
    FunctionId function;
    uint32_t depth;
    uint64_t calls, ns;
} CalleeTime;

/* Start with the first two members. */
typedef struct {
    FunctionId caller;
    uint64_t caller_ns;
    CalleeTime chosen; /* without calls if there is none */
    bool is_programs_own;
} MainCallee;

static inline bool is_most_of(uint64_t part_ns, uint64_t whole_ns)
{
    return part_ns > whole_ns / 2;
}

/* Of those that took most of the call, the innermost of the program's own is chosen, or else the
 * outermost of a library's. At one depth, the first offer stays. */
void main_callee_offer(MainCallee *main_callee, const Function *identity, CalleeTime callee);

#endif
