/* Who calls whom, from which line. Lists are heaviest first; free them with ARRAY_FREE. */
#ifndef ENGINE_QUERY_CALL_SITES_H
#define ENGINE_QUERY_CALL_SITES_H

#include "engine/base/regex.h"
#include "engine/profile/profile.h"

typedef ARRAY(const CallSiteStats *) CallSiteList;

CallSiteList query_callers(const Profile *profile, FunctionId callee);
CallSiteList query_callees(const Profile *profile, FunctionId caller);
/* Those whose callee matches, by CPU time. `limit` 0 is all. */
CallSiteList query_call_sites(const Profile *profile, Regex *filter, size_t limit);
/* Its wall time, where no waiting is known. */
uint64_t call_site_cpu_ns(const Profile *profile, const CallSiteStats *site);

#endif
