#include "engine/query/shares.h"

#include "engine/base/units.h"

ShareBasis share_basis(const Profile *profile, FunctionOrder order)
{
    ShareBasis basis = {order <= BY_CALLS ? order : BY_SELF};
    uint64_t sum = 0, largest = 0;
    ARRAY_EACH(stats, &profile->functions) {
        uint64_t figure = stats->identity ? function_figure(stats, basis.figure) : 0;
        sum += figure;
        largest = MAX(largest, figure);
    }
    basis.whole = order == BY_CALLS ? sum : profile_total(profile, order_measure(order));
    basis.largest = share_of(largest, basis.whole);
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
