#include "engine/query/shares.h"

#include "engine/base/units.h"

ShareBasis share_basis(const Profile *profile, FunctionOrder order)
{
    if (order != BY_CALLS && order != BY_CPU && order != BY_BLOCKED && order != BY_PREEMPTED)
        return (ShareBasis){order == BY_INCL ? BY_INCL : BY_SELF, profile->traced_ns};
    ShareBasis basis = {order, 0};
    ARRAY_EACH(stats, &profile->functions)
        basis.whole += stats->identity ? function_figure(stats, order) : 0;
    return basis;
}

double function_share(const FunctionStats *stats, ShareBasis basis)
{
    return share_of(function_figure(stats, basis.figure), basis.whole);
}

FunctionOrder hot_spot_order(const Profile *profile)
{
    bool knows_waiting = profile->info.capabilities & CAN_SHOW_WAITING;
    return knows_waiting && profile_has_waited(profile) ? BY_CPU : BY_SELF;
}
