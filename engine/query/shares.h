/* What a ranking's shares are shares of. */
#ifndef ENGINE_QUERY_SHARES_H
#define ENGINE_QUERY_SHARES_H

#include "engine/query/functions.h"

typedef struct {
    FunctionOrder figure; /* the ranking's own if it adds up; else self time */
    uint64_t whole;
    double largest; /* share */
} ShareBasis;

ShareBasis share_basis(const Profile *profile, FunctionOrder order);
/* From 0 to 1. */
double function_share(const FunctionStats *stats, ShareBasis basis);
/* BY_CPU where threads waited, since idle ones would top a ranking by self time. Else BY_SELF. */
FunctionOrder hot_spot_order(const Profile *profile);

#endif
