/* Picks functions to build without hooks, for a program that is to run where the governor cannot
 * serve. Every figure of a plan is one that the run measured. */
#ifndef ENGINE_PROJECT_TUNE_H
#define ENGINE_PROJECT_TUNE_H

#include "engine/base/string_pool.h"
#include "engine/config/config.h"
#include "engine/profile/profile.h"

/* All the functions of one name, since `exclude-symbol` cannot tell them apart. */
typedef struct {
    const char *name, *location;
    uint64_t calls;
    uint64_t p50_ns; /* of the timed calls of the most called one */
    bool was_counted, is_always_timed;
} TuneChoice;

typedef struct {
    bool follows_run; /* it is the run's own choice, and not one for a budget */
    bool meets_budget;
    ARRAY(TuneChoice) excluded; /* most called first */
    size_t kept_count;          /* functions of the run that keep their hooks */
    uint64_t kept_calls;
    uint64_t kept_hooks_ns; /* what the hooks of those calls cost, as the runtime timed them */
    StringPool names;
} TunePlan;

typedef struct {
    const Profile *profile; /* without its overhead subtracted; it must outlive the plan */
    Catalog *catalog;
    const Config *config;
    double budget_percent;
    bool prefers_run; /* the budget is only for a run that counted nothing */
} TuneRequest;

bool tune_plan(const TuneRequest *request, TunePlan *plan, Error *error);
void tune_plan_free(TunePlan *plan);

/* Puts the plan in the config's "tune" block, creating the file if need be. An earlier entry stays
 * if the run did not see its function's hooks, and no `time` line names it. */
bool tune_write(const TunePlan *plan, const Config *config, const char *config_path, Error *error);

#endif
