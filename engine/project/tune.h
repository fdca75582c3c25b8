/* Picks the fewest functions to exclude so that the hooks of the rest fit a budget.
 * docs/overhead.md gives the estimate. */
#ifndef ENGINE_PROJECT_TUNE_H
#define ENGINE_PROJECT_TUNE_H

#include "engine/base/string_pool.h"
#include "engine/profile/profile.h"

/* All the functions of one name, since `exclude-symbol` cannot tell them apart. */
typedef struct {
    const char *name, *location;
    uint64_t calls;
    double slowdown; /* predicted once it and those before it are excluded */
} TuneChoice;

/* A slowdown is traced time over untraced time: 1.10 is 10% slower. */
typedef struct {
    double hook_ns;
    uint64_t untraced_ns;
    double slowdown_before, slowdown_after;
    bool meets_budget;
    ARRAY(TuneChoice) excluded; /* most called first */
    size_t kept_count;          /* functions of the run that keep their hooks */
    StringPool names;
} TunePlan;

/* The profile must not have had its overhead subtracted, and must outlive the plan. */
bool tune_plan(const Profile *profile, double budget_percent, TunePlan *plan, Error *error);
void tune_plan_free(TunePlan *plan);

/* Puts the plan in the config's "tune" block, creating the file if need be. An earlier entry stays
 * if the run did not see its function, which was then excluded already. */
bool tune_write(const TunePlan *plan, const char *config_path, Error *error);

#endif
