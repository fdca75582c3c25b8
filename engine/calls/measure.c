#include "engine/calls/measure.h"

static const MeasureSpec specs[MEASURE_COUNTER + 1] = {
    [MEASURE_WALL] = {"wall", "wall time", "self", "time in its own code", "self_ms", "incl_ms",
                      UNIT_NS},
    [MEASURE_SAMPLES] = {"samples", "samples", "samples", "samples in its own code", "self_samples",
                         "incl_samples", UNIT_COUNT, .mark = MARK_SAMPLE},
    [MEASURE_CPU] = {"cpu", "CPU time", "cpu", "self time on the CPU", "cpu_ms", "incl_cpu_ms",
                     UNIT_NS, CAN_SHOW_WAITING},
    [MEASURE_BLOCKED] = {"blocked", "blocked time", "blocked", "self time asleep or waiting",
                         "blocked_ms", "incl_blocked_ms", UNIT_NS, CAN_SHOW_WAITING, MARK_BLOCKED,
                         .is_off_cpu = true},
    [MEASURE_PREEMPTED] = {"preempted", "preempted time", "preempt", "self time waiting for a CPU",
                           "preempted_ms", "incl_preempted_ms", UNIT_NS, CAN_SHOW_WAITING,
                           MARK_PREEMPTED, .is_off_cpu = true},
    [MEASURE_HOOKS] = {"hooks", "time in hooks", "hooks", "self time in callsight's own hooks",
                       "hooks_ms", "incl_hooks_ms", UNIT_NS, .is_off_cpu = true},
    [MEASURE_ALLOCS] = {"allocs", "allocations", "allocs", "allocations by its own code", "allocs",
                        "incl_allocs", UNIT_COUNT, .is_of_memory = true},
    [MEASURE_ALLOC_BYTES] = {"bytes", "allocated bytes", "bytes",
                             "bytes that its own code allocated", "alloc_bytes", "incl_alloc_bytes",
                             UNIT_BYTES, .is_of_memory = true},
    [MEASURE_PEAK_BYTES] = {"peak", "bytes at the peak", "at peak",
                            "its bytes that were live at the heap's peak", "peak_bytes",
                            "incl_peak_bytes", UNIT_BYTES, .is_of_memory = true},
    [MEASURE_EXIT_BYTES] = {"unfreed", "bytes at exit", "unfreed",
                            "its bytes that were never freed", "exit_bytes", "incl_exit_bytes",
                            UNIT_BYTES, .is_of_memory = true},
    [MEASURE_COUNTER] = {.unit = UNIT_COUNT, .needs = CAN_SHOW_COUNTERS},
};

const MeasureSpec *measure_spec(Measure measure)
{
    return &specs[MIN(measure, MEASURE_COUNTER)];
}

const char *measure_name(const TraceInfo *info, Measure measure)
{
    return measure < MEASURE_COUNTER ? specs[measure].name
                                     : info->counter_names[measure - MEASURE_COUNTER];
}

const char *measure_title(const TraceInfo *info, Measure measure)
{
    return measure < MEASURE_COUNTER ? specs[measure].title : measure_name(info, measure);
}

Measure measure_of_mark(MarkKind kind)
{
    for (Measure measure = 0; measure < MEASURE_COUNTER && kind != MARK_COUNTERS; measure++)
        if (specs[measure].mark == kind)
            return measure;
    return MEASURE_COUNT;
}

Figure format_measure(Measure measure, uint64_t amount)
{
    if (measure_spec(measure)->unit == UNIT_BYTES)
        return format_bytes(amount);
    return measure_is_time(measure) ? format_duration(amount) : format_count(amount);
}

uint64_t off_cpu_ns(const Amounts *amounts)
{
    uint64_t ns = 0;
    for (Measure measure = 0; measure < MEASURE_COUNTER; measure++)
        ns += specs[measure].is_off_cpu ? amounts->of[measure] : 0;
    return ns;
}

uint64_t amount_of(const Amounts *amounts, uint64_t wall_ns, Measure measure)
{
    if (measure == MEASURE_CPU)
        return subtract_or_zero(wall_ns, off_cpu_ns(amounts));
    return measure == MEASURE_WALL ? wall_ns : amounts->of[measure];
}
