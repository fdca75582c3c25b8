/* What a call can cost. A measure is a name here and a row of the table in measure.c. That row
 * drives the sums by call, function, path and thread, and the columns, sort keys, JSON fields and
 * keys of `diff`. */
#ifndef ENGINE_CALLS_MEASURE_H
#define ENGINE_CALLS_MEASURE_H

#include "engine/base/units.h"
#include "engine/trace/info.h"

typedef enum {
    MEASURE_WALL,
    MEASURE_SAMPLES,
    MEASURE_CPU,
    MEASURE_BLOCKED,
    MEASURE_PREEMPTED,
    MEASURE_HOOKS,
    MEASURE_ALLOCS,
    MEASURE_ALLOC_BYTES,
    MEASURE_PEAK_BYTES,
    MEASURE_EXIT_BYTES,
    MEASURE_COUNTER, /* the first of the trace's counters, which come last */
    MEASURE_COUNT = MEASURE_COUNTER + MAX_COUNTERS
} Measure;

typedef enum {
    UNIT_NS,
    UNIT_COUNT,
    UNIT_BYTES
} MeasureUnit;

typedef struct {
    const char *name;   /* as users type it */
    const char *title;  /* "CPU time" */
    const char *column; /* the heading of its self amounts in the browser, of up to 7 letters */
    const char *meaning;
    const char *self_key, *incl_key; /* in reports, where times are in milliseconds */
    MeasureUnit unit;
    unsigned needs; /* Capability bits; without any, a capture has it if any of it was recorded */
    /* Each mark of this kind adds its amount to the innermost call. MARK_COUNTERS, which is zero,
     * stands for a measure that does not grow in that way. */
    MarkKind mark;
    bool is_off_cpu;   /* CPU time is the wall time less these */
    bool is_of_memory; /* it is known by call path, and not for single calls */
} MeasureSpec;

/* All counters share one row. Their names are the trace's. */
const MeasureSpec *measure_spec(Measure measure);
const char *measure_name(const TraceInfo *info, Measure measure);
const char *measure_title(const TraceInfo *info, Measure measure);
/* The measure that such a mark adds its amount to, or MEASURE_COUNT. */
Measure measure_of_mark(MarkKind kind);
Figure format_measure(Measure measure, uint64_t amount);

static inline bool measure_is_time(Measure measure)
{
    return measure_spec(measure)->unit == UNIT_NS;
}

static inline Measure counter_measure(size_t counter)
{
    return (Measure)(MEASURE_COUNTER + counter);
}

/* What marks told of some calls. Wall time comes from the calls' own steps and CPU time follows
 * from it, so those two places stay zero: read any measure with amount_of. */
typedef struct {
    uint64_t of[MEASURE_COUNT];
} Amounts;

uint64_t amount_of(const Amounts *amounts, uint64_t wall_ns, Measure measure);
uint64_t off_cpu_ns(const Amounts *amounts);

static inline void amounts_add(Amounts *sum, const Amounts *more)
{
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        sum->of[measure] += more->of[measure];
}

#endif
