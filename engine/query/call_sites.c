#include "engine/query/call_sites.h"

static int compare_sites(const void *left, const void *right)
{
    const CallSiteStats *a = *(const CallSiteStats *const *)left;
    const CallSiteStats *b = *(const CallSiteStats *const *)right;
    if (a->incl_ns != b->incl_ns)
        return COMPARE(b->incl_ns, a->incl_ns);
    return a->calls != b->calls ? COMPARE(b->calls, a->calls) : COMPARE(a, b);
}

CallSiteList query_callers(const Profile *profile, FunctionId callee)
{
    CallSiteList sites = {0};
    ARRAY_EACH(site, &profile->call_sites)
        if (site->callee == callee)
            ARRAY_PUSH(&sites, site);
    ARRAY_SORT(&sites, compare_sites);
    return sites;
}

CallSiteList query_callees(const Profile *profile, FunctionId caller)
{
    CallSiteList sites = {0};
    ARRAY_EACH(site, &profile->call_sites)
        if (site->caller == caller)
            ARRAY_PUSH(&sites, site);
    ARRAY_SORT(&sites, compare_sites);
    return sites;
}

CallSiteList query_call_sites(const Profile *profile, Regex *filter, size_t limit)
{
    CallSiteList sites = {0};
    ARRAY_EACH(site, &profile->call_sites)
        if (regex_matches(filter, profile->functions.items[site->callee].identity->name))
            ARRAY_PUSH(&sites, site);
    ARRAY_SORT(&sites, compare_sites);
    sites.count = limit ? MIN(sites.count, limit) : sites.count;
    return sites;
}
