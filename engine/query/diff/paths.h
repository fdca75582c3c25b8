/* The heavy call paths of a report, from which a differential flame graph is made. */
#ifndef ENGINE_QUERY_DIFF_PATHS_H
#define ENGINE_QUERY_DIFF_PATHS_H

#include "engine/base/json_writer.h"
#include "engine/base/regex.h"
#include "engine/base/string_pool.h"
#include "engine/profile/profile.h"

#include <cjson/cJSON.h>

typedef struct {
    uint32_t depth;     /* from 1, and at most one more than that of the path before */
    uint32_t name;      /* in `names` */
    double total, self; /* in the key's units */
} ReportPath;

/* Each caller comes before its callees. Recursion is folded. All zeros has none. */
typedef struct {
    ARRAY(ReportPath) list;
    StringPool names;
} ReportPaths;

/* The key of the measure's self amounts in a report. The caller frees it. */
char *report_self_key(const TraceInfo *info, Measure measure);
/* As reports give it: times are in milliseconds. */
double report_amount(Measure measure, uint64_t amount);

/* Those with a thousandth of the measure or more. `filter` may be NULL. */
ReportPaths report_paths_of_profile(const Profile *profile, Measure measure, Regex *filter);
/* Writes the member "paths": those of each measure that the profile has, under its self key. */
void report_paths_write(JsonWriter *json, const Profile *profile, Regex *filter);
/* From that member, which may be NULL. What is malformed gives none. */
ReportPaths report_paths_of_json(const cJSON *member, const char *key);
void report_paths_free(ReportPaths *paths);

#endif
