/* Which measure a ranking goes by, and what its shares are shares of. */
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
/* Samples in a sampled profile, else wall time. */
Measure plain_measure(const Profile *profile);
/* CPU time where threads waited, since idle ones would head a ranking by wall time. Else the plain
 * measure, which then tells the same. */
Measure leading_measure(const Profile *profile);
/* Whether users are offered it for this profile: some of it was recorded, and it tells of the
 * program rather than of how that was measured. */
bool profile_offers_measure(const Profile *profile, Measure measure);

/* Whether some trace could have it: a name of the table of measures, or an event. */
bool measure_name_is_valid(const char *name, Error *error);
/* The Capability bits that a valid name takes. */
unsigned measure_name_needs(const char *name);
/* Fails, with the reason, if this capture cannot tell it. */
bool query_measure_named(const Profile *profile, const char *name, Measure *measure, Error *error);
/* The same for call paths, of which a tree capture keeps only some measures. */
bool profile_require_path_measure(const Profile *profile, Measure measure, Error *error);

#endif
