/* Code without hooks has rows of its own. Its time is also noted at the nearest caller that has
 * hooks, for which the sum is known exactly however few samples divide it. */
#include "engine/profile/sums.h"

FunctionId profile_charge_unhooked(Profile *profile, FunctionId hooked_caller, FunctionId function,
                                   const UnhookedCost *self)
{
    const FunctionStats *stats = profile_function(profile, function);
    if (!stats)
        return hooked_caller;
    if (function_has_hooks(stats))
        return function;
    if (hooked_caller == NO_ID || !self->ns)
        return hooked_caller;
    FunctionStats *caller = &profile->functions.items[hooked_caller];
    if (!caller->unhooked)
        caller->unhooked = NEW(UnhookedCost);
    caller->unhooked->ns += self->ns;
    amounts_add(&caller->unhooked->amounts, &self->amounts);
    return hooked_caller;
}

void profile_add_unhooked(Profile *profile)
{
    unsigned needs = CAN_SHOW_PATHS | CAN_COUNT_CALLS;
    if ((profile->info.capabilities & needs) != needs)
        return;
    FunctionId *callers = memory_alloc(profile->nodes.count, sizeof *callers);
    callers[ROOT_NODE] = NO_ID;
    for (NodeId id = ROOT_NODE + 1; id < profile->nodes.count; id++) {
        const PathNode *node = &profile->nodes.items[id];
        UnhookedCost self = {node->self_ns, path_self_amounts(profile, id)};
        callers[id] =
            profile_charge_unhooked(profile, callers[node->parent], node->function, &self);
    }
    free(callers);
}
