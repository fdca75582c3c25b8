/* One side of a comparison: the figures of a stored JSON report, ours or the Python tool's, or of
 * a loaded profile. It owns its strings. */
#ifndef ENGINE_QUERY_DIFF_REPORT_H
#define ENGINE_QUERY_DIFF_REPORT_H

#include "engine/base/string_pool.h"
#include "engine/query/diff/conditions.h"
#include "engine/query/diff/noise.h"
#include "engine/query/diff/paths.h"

enum {
    MAX_REPORT_RUNS = 1000
};

/* What one run measured of one function. A figure that the report lacks is NAN. */
typedef struct {
    double value; /* of the key */
    double calls;
    double self_ms, incl_ms;
    double units; /* the sum of a zone's values */
    double ns_per_unit;
    Measuring measuring;
} RunFigures;

typedef struct {
    const char *function, *location;
    FunctionId id;    /* in the profile that it came from, else NO_ID */
    RunFigures *runs; /* one a run; zeros for a run that never called it */
    bool is_library;  /* it is seen only where a call waited, or a sample met it */
    bool has_hooks;
} ReportRow;

typedef struct {
    const char *name; /* for messages */
    const char *key;
    bool key_adds_up;     /* it is a sum over calls, unlike a percentile */
    bool key_is_unsteady; /* a time or the like, which no two runs share */
    bool key_is_self;     /* it is of the function's own code */
    bool has_unhooked;    /* and includes the code without hooks that the function calls */
    Measure key_measure;  /* MEASURE_COUNTER for any key that is not in the table of measures */
    bool is_sampled;
    Conditions conditions;
    uint64_t rows_omitted;
    size_t run_count;  /* at least 1 */
    double *traced_ms; /* one a run */
    ARRAY(ReportRow) rows;
    ReportPaths paths; /* of the last run, by the key; none if the report lacks them */
    StringPool strings;
} DiffReport;

/* `key` is a numeric field of the rows, or EVENT, EVENT_per_call or EVENT_self. Fails if no row
 * has it, with the nearest key that one has. */
DiffReport *diff_report_load(const char *path, const char *key, Error *error);
/* For a gate. A self time then includes the code without hooks that the function calls. */
DiffReport *diff_report_load_for_gate(const char *path, const char *key, Error *error);
/* `key` is that of a measure, such as self_ms or EVENT_self, or calls, p50_ns, p99_ns or max_ns. */
DiffReport *diff_report_of_profile(const Profile *profile, const char *key, Error *error);
/* What messages are to call it. */
void diff_report_rename(DiffReport *report, const char *name);
/* Gives the rows of a stored report the ids of the profile that it was written from. */
void diff_report_link(DiffReport *report, const Profile *profile);
void diff_report_free(DiffReport *report);

static inline bool diff_report_is_of_memory(const DiffReport *report)
{
    return measure_spec(report->key_measure)->is_of_memory;
}

#endif
