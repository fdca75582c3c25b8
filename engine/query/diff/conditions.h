/* How the runs of a report were recorded and how they ended, and what that means for comparing
 * two reports. */
#ifndef ENGINE_QUERY_DIFF_CONDITIONS_H
#define ENGINE_QUERY_DIFF_CONDITIONS_H

#include "engine/profile/profile.h"

#include <cjson/cJSON.h>

/* How the later processes of one run ended. */
typedef struct {
    size_t failed, others;
} Helpers;

/* Why the figures of a report cover only part of the work. */
typedef struct {
    char *why; /* NULL if they are whole */
    const char *next_step;
} Shortfall;

typedef struct {
    Shortfall cut;       /* of some run */
    char *shell_crash;   /* a status of `system` or `pclose` that may tell of a crash, or NULL */
    char *failed_helper; /* how a later process ended, if one was killed or failed; or NULL */
    Helpers helpers;     /* of the run in which the most did */
    int status;          /* with which the program exited, if any run's was not 0 */
    bool has_failed;     /* by such a status, or by a crash */
    size_t runs;
    size_t fewest_sampled, most_sampled; /* processes of a run that only samples saw */
    bool overhead_subtracted;
    bool knows_waits, has_waits; /* as calls of their own, apart from their callers' self time */
    char *hooks;                 /* NULL if unknown */
    bool knows_config, knows_narrowing;
    StringList config_rules, narrowing; /* as in TraceInfo */
} Conditions;

/* Of a report of any version, or of the Python tool. */
Conditions conditions_of_json(const cJSON *report);
Conditions conditions_of_profile(const Profile *profile);
void conditions_free(Conditions *conditions);

/* Says why the figures of `side` cover only part of the work that `other` did or should have done.
 * The caller frees its `why`. */
Shortfall conditions_shortfall(const Conditions *side, const Conditions *other);
/* How much of the current time the base may have spent in processes too short to be listed. */
double conditions_unlisted_ms(const Conditions *base, const Conditions *current);
/* Whether one has waits as calls, and the other is older than that. */
bool conditions_differ_in_waits(const Conditions *base, const Conditions *current);
/* Adds a sentence for each other thing that makes the two less than comparable. */
void conditions_compare(const Conditions *base, const Conditions *current, StringList *warnings);

#endif
