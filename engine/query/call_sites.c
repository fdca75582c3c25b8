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

/* Where only samples tell of waiting, the callee's own CPU time is the bound. */
uint64_t call_site_cpu_ns(const Profile *profile, const CallSiteStats *site)
{
    const FunctionStats *callee = &profile->functions.items[site->callee];
    uint64_t waited_ns = callee->timing == TIMING_EXACT ? off_cpu_ns(&site->incl) : 0;
    return MIN(subtract_or_zero(site->incl_ns, waited_ns), function_incl(callee, MEASURE_CPU));
}

typedef struct {
    const CallSiteStats *site;
    uint64_t cpu_ns;
} RankedSite;

static int compare_ranked_sites(const void *left, const void *right)
{
    const RankedSite *a = left, *b = right;
    return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns)
                                  : compare_sites(&a->site, &b->site);
}

CallSiteList query_call_sites(const Profile *profile, Regex *filter, size_t limit)
{
    ARRAY(RankedSite) ranked = {0};
    ARRAY_EACH(site, &profile->call_sites)
        if (regex_matches(filter, profile->functions.items[site->callee].identity->name))
            ARRAY_PUSH(&ranked, (RankedSite){site, call_site_cpu_ns(profile, site)});
    ARRAY_SORT(&ranked, compare_ranked_sites);
    CallSiteList sites = {0};
    for (size_t i = 0; i < ranked.count && (!limit || i < limit); i++)
        ARRAY_PUSH(&sites, ranked.items[i].site);
    ARRAY_FREE(&ranked);
    return sites;
}
