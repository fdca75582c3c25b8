/* A thread's meter: its group of counters, less what the runtime itself has added to them, and the
 * facts and notices that say how far it can be trusted. */
#ifndef CALLSIGHT_FEATURES_COUNTERS_METER_H
#define CALLSIGHT_FEATURES_COUNTERS_METER_H

#include "map.h"

#define EACH_SLOT(slot) for ((slot) = 0; (slot) < TRACE_COUNTER_SLOTS; (slot)++)

struct meter {
    struct perf_set set;
    uint64_t now[TRACE_COUNTER_SLOTS];      /* at the last sample */
    uint64_t excluded[TRACE_COUNTER_SLOTS]; /* the kernel's counts, less `now` */
    uint64_t idle_ns;
    uint32_t epoch;   /* two samples can be compared only if they have the same */
    bool is_paused;   /* `now` stands still while the runtime works under a guard */
    bool is_unusable; /* its group could not be opened */
    uint32_t open_calls;
    struct counted_call *spare_calls;
    struct counter_tally *tallies; /* by counted_function.index */
};

HOT void record_set_type(struct trace_record *record, uint32_t type)
{
    PUBLISH(record->type, type);
}

/* The first sign of life of an event puts it in the trace, in place of the notice. */
INTERNAL void counter_has_moved(struct counter_event *event)
{
    event->has_moved = true;
    if (event->fact)
        record_set_type(&event->fact->record, TRACE_FACT_COUNTER);
    if (event->stuck)
        record_set_type(&event->stuck->record, 0);
}

INTERNAL void meter_note_sharing(struct meter *meter, uint64_t idle_ns)
{
    struct trace_notice *notice = PROCESS->counters->shared_notice;
    meter->idle_ns = idle_ns;
    meter->epoch++;
    if (!notice)
        return;
    notice->value++;
    record_set_type(&notice->record, TRACE_FACT_NOTICE);
}

INTERNAL bool meter_read(struct meter *meter, struct perf_reading *reading)
{
    struct counter_event *events = PROCESS->counters->events;
    int slot;
    if (!perf_set_read(&meter->set, reading)) {
        meter->epoch++;
        return false;
    }
    if (UNLIKELY(reading->idle_ns > meter->idle_ns))
        meter_note_sharing(meter, reading->idle_ns);
    EACH_SLOT(slot)
        if (UNLIKELY(!events[slot].has_moved) && reading->values[slot])
            counter_has_moved(&events[slot]);
    return true;
}

/* Brings `now` up to date. False if the group must be opened again. Needs no guard. */
INTERNAL bool meter_sample(struct meter *meter)
{
    struct perf_reading reading;
    int slot;
    if (meter->is_paused)
        return true;
    if (!meter_read(meter, &reading))
        return false;
    EACH_SLOT(slot) {
        meter->now[slot] = reading.values[slot] - meter->excluded[slot];
        meter->excluded[slot] += PROCESS->counters->events[slot].own_count;
    }
    return true;
}

/* Between these two, nothing is counted: a new site or a full buffer is no part of any call. */
INTERNAL void meter_pause(struct meter *meter)
{
    if (!meter)
        return;
    if (meter->open_calls)
        meter_sample(meter);
    meter->is_paused = true;
}

INTERNAL void meter_resume(struct meter *meter)
{
    struct perf_reading reading;
    int slot;
    if (!meter)
        return;
    meter->is_paused = false;
    if (meter->open_calls && meter_read(meter, &reading))
        EACH_SLOT(slot)
            meter->excluded[slot] =
                reading.values[slot] - meter->now[slot] + PROCESS->counters->events[slot].own_count;
}

INTERNAL void meter_close(struct meter *meter)
{
    if (!meter)
        return;
    perf_set_cut(&meter->set, 0);
    meter->epoch++;
}

/* The rest needs the lock. A notice of type 0 waits in the trace until its type is set. */
INTERNAL struct trace_notice *counter_notice(uint32_t type, uint32_t code, uint32_t subject,
                                             uint64_t value, const char *text)
{
    struct trace_notice notice = {{0, 0}, 0, 0, 0, 0};
    notice.code = code;
    notice.subject = subject;
    notice.time = clock_now();
    notice.value = value;
    return fact_add(type, &notice, sizeof notice, text, strlen(text) + 1);
}

INTERNAL void counter_note_failure(uint32_t slot, int error)
{
    struct counter_event *event = &PROCESS->counters->events[slot];
    if (!event->failed)
        event->failed = counter_notice(TRACE_FACT_NOTICE, TRACE_NOTICE_COUNTER_FAILED, slot,
                                       (uint64_t)error, event->name);
}

/* A thread counts all the events that work, or none: a missing one would pass for a zero. */
INTERNAL void meter_open(struct meter *meter)
{
    struct counters *counters = PROCESS->counters;
    uint32_t slot;
    if (perf_set_is_open(&meter->set) && !counters->told_of_closing) {
        counters->told_of_closing = true;
        notice_add(TRACE_NOTICE_TEXT, 0,
                   "the program closed the counters' descriptors; they were opened again, and "
                   "calls that were running at that moment have no counts");
    }
    meter_close(meter);
    meter->idle_ns = 0;
    meter->set.kinds = counters->core_kinds;
    for (slot = 0; slot < counters->event_count; slot++) {
        const struct counter_event *event = &counters->events[slot];
        int error = event->error ? 0 : perf_set_add(&meter->set, slot, event->type, event->config);
        if (error) {
            counter_note_failure(slot, error);
            perf_set_cut(&meter->set, 0);
            break;
        }
    }
    perf_set_start(&meter->set);
    meter->is_unusable = !perf_set_is_open(&meter->set);
}

/* Finds out which events open, and which of them move when new pages are written. */
INTERNAL void counters_probe(struct counters *counters)
{
    const size_t size = 64 * KILOBYTE;
    struct perf_reading reading = {{0}, 0, 0};
    struct perf_set set;
    void *pages = memory_map(size);
    uint32_t slot;
    memset(&set, 0, sizeof set);
    set.kinds = core_kinds_find();
    for (slot = 0; slot < counters->event_count; slot++) {
        struct counter_event *event = &counters->events[slot];
        event->error = perf_set_add(&set, slot, event->type, event->config);
        if (!event->error && perf_type_is_of_cores(event->type))
            counters->core_kinds = set.kinds;
    }
    perf_set_start(&set);
    if (pages) {
        memory_touch(pages, size);
        munmap(pages, size);
    }
    perf_set_read(&set, &reading);
    perf_set_cut(&set, 0);
    EACH_SLOT(slot)
        counters->events[slot].has_moved = reading.values[slot] != 0;
}

INTERNAL void counters_read_settings(struct complaints *complaints)
{
    struct counters *counters = counter_map_read(complaints);
    if (counters && !counters->is_other_build)
        counters_probe(counters);
    PROCESS->counters = counters;
}

INTERNAL void counter_store(const struct counters *counters, struct counter_event *event)
{
    struct trace_counter fact;
    fact.slot = (uint32_t)(event - counters->events);
    fact.type = event->type;
    fact.config = event->config;
    fact.own_count = event->own_count;
    fact.read_ns = counters->read_ns;
    event->fact = NULL;
    event->stuck = event->failed = NULL;
    if (event->error) {
        counter_note_failure(fact.slot, event->error);
        return;
    }
    event->fact = fact_add(event->has_moved ? TRACE_FACT_COUNTER : 0, &fact, sizeof fact,
                           event->name, strlen(event->name) + 1);
    if (!event->has_moved)
        event->stuck = counter_notice(TRACE_FACT_NOTICE, TRACE_NOTICE_COUNTER_STUCK, fact.slot, 0,
                                      event->name);
}

/* Describes the counters in a new trace. */
INTERNAL void counters_begin_image(void)
{
    struct counters *counters = PROCESS->counters;
    uint32_t slot;
    if (!counters)
        return;
    if (counters->is_other_build) {
        notice_add(TRACE_NOTICE_COUNTER_MAP, 0, "");
        return;
    }
    memory_touch(callsight_copy.unforked->sites, sizeof callsight_copy.unforked->sites);
    for (slot = 0; slot < counters->event_count; slot++)
        counter_store(counters, &counters->events[slot]);
    counters->shared_notice = counter_notice(0, TRACE_NOTICE_COUNTER_SHARED, 0, 0, "");
    counters->told_of_closing = false;
}

#endif
