/* Which figures are estimates, how far they may be off, and how every front end marks them. */
#ifndef ENGINE_QUERY_ESTIMATES_H
#define ENGINE_QUERY_ESTIMATES_H

#include "engine/profile/profile.h"

/* As stats->timing, but in a capture that counts no calls every function is sampled. */
Timing function_timing(const Profile *profile, const FunctionStats *stats);
/* "exact", "counted" or "sampled". */
const char *timing_name(Timing timing);
bool function_has_calls(const Profile *profile, const FunctionStats *stats);
/* The calls that went through the hooks' clock. */
uint64_t function_hooked_calls(const FunctionStats *stats);

/* Whether its times get a mark. A wholly sampled profile says so once, and marks no row. `stats`
 * may be NULL. */
bool function_is_estimated(const FunctionStats *stats);
/* Counters and memory are exact for every function. */
bool cost_is_estimated(const FunctionStats *stats, Measure measure);
/* The same with all that it calls. Even a timed function's total may be divided by samples. */
bool total_is_estimated(const FunctionStats *stats, Measure measure);
bool profile_has_estimates(const Profile *profile);

/* "1.90 ms" gives "~1.90ms", which is no wider, if the function's times are estimates. */
Figure marked_figure(const FunctionStats *stats, Figure figure);
Figure estimated_figure(Figure figure);
/* `count` is the function's calls as text, and gives "-" if they are unknown, or ">12" if
 * there were more. */
Figure marked_calls(const FunctionStats *stats, Figure count);
/* The same for those on one path or from one site, which for a counted function are estimates. */
Figure marked_path_calls(const FunctionStats *stats, Figure count);

/* The caller frees each of these two, which may be NULL. */
/* One sentence on how a function's figures were found, and on which calls its percentiles cover.
 * NULL if they are exact. */
char *function_estimate_remark(const Profile *profile, const FunctionStats *stats);
/* What the marks mean, for the top of a report. NULL if it has none. */
char *profile_estimate_legend(const Profile *profile);

/* One standard deviation of what the chance of sampling adds to a function's times. */
typedef struct {
    uint64_t self_ns, incl_ns;
    uint64_t cpu_ns, incl_cpu_ns;
    uint64_t with_unhooked_ns, with_unhooked_cpu_ns; /* of self time plus its UnhookedCost */
} SamplingError;

/* By FunctionId. The caller frees it. */
SamplingError *query_sampling_errors(const Profile *profile);

#endif
