#include "engine/query/main_callee.h"

static bool is_programs_own(const Function *function)
{
    return function->kind != FUNCTION_LIBRARY && !string_starts_with(function->name, "std::");
}

void main_callee_offer(MainCallee *main_callee, const Function *identity, CalleeTime callee)
{
    if (!is_most_of(callee.ns, main_callee->caller_ns) || callee.function == main_callee->caller)
        return;
    const CalleeTime *chosen = &main_callee->chosen;
    bool is_own = is_programs_own(identity);
    bool is_better = main_callee->is_programs_own ? is_own && callee.depth > chosen->depth
                                                  : is_own || callee.depth < chosen->depth;
    if (chosen->calls && !is_better)
        return;
    main_callee->chosen = callee;
    main_callee->is_programs_own = is_own;
}
