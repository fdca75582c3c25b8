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

typedef struct {
    char *cut;           /* why some run is not whole, or NULL */
    char *failed_helper; /* how a later process ended, if one was killed or failed; or NULL */
    Helpers helpers;     /* of the run in which the most did */
    int status;          /* with which the program exited, if any run's was not 0 */
    bool has_failed;     /* by such a status, or by a crash */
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
 * NULL if they are whole. The caller frees it. */
char *conditions_shortfall(const Conditions *side, const Conditions *other);
/* Whether one has waits as calls, and the other is older than that. */
bool conditions_differ_in_waits(const Conditions *base, const Conditions *current);
/* Adds a sentence for each other thing that makes the two less than comparable. */
void conditions_compare(const Conditions *base, const Conditions *current, StringList *warnings);

#endif
