/* Compares two reports function by function, says why each changed, and decides the gate.
 *
 *     DiffReport *base = diff_report_load(path, "self_ms", error);
 *     DiffReport *current = diff_report_of_profile(profile, "self_ms", error);
 *     Diff *diff = diff_create(base, current, &(DiffQuery){0}, error);
 */
#ifndef ENGINE_QUERY_DIFF_DIFF_H
#define ENGINE_QUERY_DIFF_DIFF_H

#include "engine/base/regex.h"
#include "engine/base/units.h"
#include "engine/query/diff/report.h"
#include "engine/query/diff/statistics.h"

/* All zeros compares everything, with no gate. */
typedef struct {
    Regex *filter;    /* on the name; NULL is all */
    double threshold; /* smaller changes, in the key's units, are left out */
    bool has_gate;
    double fail_over; /* percent */
} DiffQuery;

typedef enum {
    CAUSE_NONE, /* little changed, or the reports count no calls */
    CAUSE_ADDED,
    CAUSE_REMOVED,
    CAUSE_CALLED_MORE,
    CAUSE_CALLED_LESS,
    CAUSE_SLOWER,
    CAUSE_FASTER,
    CAUSE_CALLED_MORE_AND_SLOWER,
    CAUSE_CALLED_LESS_AND_FASTER,
    CAUSE_MORE_PER_CALL, /* these four stand for the last four where the key is of memory */
    CAUSE_LESS_PER_CALL,
    CAUSE_CALLED_MORE_AND_MORE_PER_CALL,
    CAUSE_CALLED_LESS_AND_LESS_PER_CALL,
    CAUSE_MORE_WORK, /* these four are for zones with values */
    CAUSE_LESS_WORK,
    CAUSE_SLOWER_PER_UNIT,
    CAUSE_FASTER_PER_UNIT,
    CAUSE_SAMPLING, /* these two are no change: the way of measuring explains the difference */
    CAUSE_TIMING,
    CAUSE_NOISE, /* nor is this: runs of one program differ as much. A gate has its own verdicts. */
} DiffCause;

/* Medians over the runs. A function that is absent has value 0 and calls 0; any other figure that
 * is unknown is NAN. */
typedef struct {
    double value; /* of the key */
    double calls;
    double per_call; /* the key a call if it adds up, else inclusive ms a call */
    double units, ns_per_unit;
    double share; /* of the traced time, from 0 to 1: inclusive, unless the key is a self figure */
    Measuring measuring;
} DiffSide;

typedef struct {
    const char *function, *location; /* as in the current report, unless it was removed */
    FunctionId id;                   /* in the current profile, else NO_ID */
    DiffSide base, current;
    double delta; /* current.value - base.value */
    Change change;
    double calls_percent, per_call_percent, per_unit_percent; /* NAN where unknown */
    DiffCause cause;
    bool may_be_cut; /* added or removed, but the report that lacks it was cut by --top */
    Verdict verdict; /* VERDICT_PASS without a gate */
} DiffRow;

typedef struct {
    const DiffReport *base, *current;
    DiffQuery query;
    bool has_intervals;      /* both sides have repeated runs */
    double calls_timed_once; /* see noise.h */
    DiffRow total;           /* traced time, in ms whatever the key */
    DiffRow key_total;       /* the sum of a self key, or the most of one of memory; else `total` */
    Jitter jitter;
    bool base_is_partial, current_is_partial; /* it failed or was cut; a warning says how */
    ARRAY(DiffRow) rows; /* regressions first, then the largest change either way, then noise */
    size_t regressions, inconclusive;
    Verdict verdict;
    StringList warnings; /* what makes the comparison less than whole: one sentence each */
} Diff;

/* The reports have one key, and must outlive the result. Refuses to mix exact and sampled ones,
 * and to gate on a run that was cut or crashed. */
Diff *diff_create(const DiffReport *base, const DiffReport *current, const DiffQuery *query,
                  Error *error);
void diff_free(Diff *diff);

/* Whether some function's figure includes code without hooks, which has a row as well. */
bool diff_adds_unhooked(const Diff *diff);
/* Whether waiting for a CPU is enough of the key to hide a change of the gate's size. */
bool diff_is_blurred_by_preemption(const Diff *diff);
/* Whether chance or the way of measuring explains the difference. */
bool diff_row_is_noise(const DiffRow *row);
/* "called more", "slower per call", ...; "" for CAUSE_NONE. */
const char *diff_cause_name(const DiffRow *row);
/* An amount of the report's key: "1.90 ms", "1.20M". */
Figure diff_format_amount(const DiffReport *report, double amount);
/* "+12.5%", "-3.0%", "+inf%"; "-" for NAN. */
Figure format_percent_change(double percent);

#endif
