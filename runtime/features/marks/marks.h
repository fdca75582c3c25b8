/* The functions of callsight.h, but for those of series.h and callsight_snapshot. */
#ifndef CALLSIGHT_FEATURES_MARKS_MARKS_H
#define CALLSIGHT_FEATURES_MARKS_MARKS_H

#include "zones.h"

EXPORTED uint32_t callsight_zone_register(const char *name, const char *function, const char *file,
                                          uint32_t line, uint32_t color)
{
    struct label *label =
        marks_are_enabled() ? zone_label_at(name, function, file, line, color) : NULL;
    return label ? label->number : 0;
}

OUT_OF_LINE void zone_begin_numbered(uint32_t zone, uintptr_t sp, uintptr_t call)
{
    if (marks_are_on())
        zone_begin(label_numbered(zone, LABEL_ZONE), sp, call);
}

/* This and callsight_zone_end try the commonest case without a stack frame. */
EXPORTED void callsight_zone_begin_id(uint32_t zone)
{
    struct thread *thread = zone_fast_thread(CALLER_SP());
    if (LIKELY(thread)) {
        struct label *label = label_numbered(zone, LABEL_ZONE);
        if (LIKELY(
                fast_end(thread, CALLER_SP(),
                         label && !thread->totals && zone_begin_fast(thread, label, CALLER_SP()))))
            return;
    }
    zone_begin_numbered(zone, CALLER);
}

EXPORTED void callsight_zone_begin_at(const char *name, const char *function, const char *file,
                                      uint32_t line, uint32_t color)
{
    zone_begin_at(name, function, file, line, color, CALLER);
}

EXPORTED void callsight_zone_begin(const char *name)
{
    zone_begin_at(name, NULL, NULL, 0, 0, CALLER);
}

OUT_OF_LINE void zone_end_anyhow(uintptr_t sp, uintptr_t call)
{
    if (marks_are_on())
        zone_end(sp, call);
}

EXPORTED void callsight_zone_end(void)
{
    struct thread *thread = zone_fast_thread(CALLER_SP());
    if (UNLIKELY(!thread || !fast_end(thread, CALLER_SP(),
                                      !thread->totals && zone_end_fast(thread, CALLER_SP()))))
        zone_end_anyhow(CALLER);
}

EXPORTED void callsight_zone_value(uint64_t value)
{
    if (marks_are_wanted())
        zone_add_value(value, CALLER);
}

EXPORTED void callsight_zone_color(uint32_t color)
{
    if (marks_are_wanted())
        zone_set_color(color, CALLER);
}

EXPORTED void callsight_zone_text(const char *text, size_t size)
{
    if (marks_are_wanted())
        zone_add_text(TRACE_OP_TEXT, text, size, CALLER);
}

EXPORTED void callsight_zone_name(const char *name, size_t size)
{
    if (marks_are_wanted())
        zone_add_text(TRACE_OP_NAME, name, size, CALLER);
}

/* For the parts that cannot inline marks_are_wanted. */
OUT_OF_LINE bool marks_would_be_recorded(void)
{
    return marks_are_wanted();
}

OUT_OF_LINE void message_add(const char *text, size_t size, uint32_t color, uintptr_t sp,
                             uintptr_t call)
{
    struct marking marking;
    if (marking_begin(&marking, sp, call))
        marking_write_text(&marking, TRACE_OP_MESSAGE, color & COLOR_MASK,
                           clip_text(text, size, TRACE_TEXT_MAX));
    marking_end(&marking);
}

EXPORTED void callsight_message(const char *text, size_t size, uint32_t color)
{
    if (marks_are_wanted())
        message_add(text, size, color, CALLER);
}

/* NULL if the runtime is off. */
OUT_OF_LINE struct label *label_named(enum label_kind kind, const char *name, size_t size)
{
    struct label_key key;
    if (!marks_are_enabled())
        return NULL;
    key = label_key_of(kind, name, size);
    return label_intern(&key);
}

/* Runs `change` on a label under the lock, whether or not anything records. */
OUT_OF_LINE void label_update(struct label *label, void (*change)(struct label *, const void *),
                              const void *argument)
{
    struct guard guard;
    if (!label || is_own_call(this_thread))
        return;
    guard_enter(&guard);
    lock();
    change(label, argument);
    unlock();
    guard_leave(&guard);
}

INTERNAL void app_info_store(struct label *label, const void *unused)
{
    (void)unused;
    if (gate_has_trace())
        label_store(label);
}

EXPORTED void callsight_app_info(const char *text, size_t size)
{
    label_update(label_named(LABEL_APP_INFO, text, size), app_info_store, NULL);
}

EXPORTED void callsight_thread_name(const char *name)
{
    struct marking marking;
    struct label *label;
    if (marking_begin(&marking, CALLER) && marking_guard(&marking)) {
        thread_give_name(marking.thread, name);
        thread_read_name(marking.thread);
    } else if ((label = label_named(LABEL_THREAD, name, SIZE_UNTIL_NUL)) != NULL) {
        local_set(LOCAL_NAME_LABEL, label->number);
    }
    marking_end(&marking);
}

EXPORTED void callsight_start(void)
{
    if (marks_are_enabled())
        recording_set_paused(false);
}

EXPORTED void callsight_stop(void)
{
    if (marks_are_enabled())
        recording_set_paused(true);
}

EXPORTED int callsight_is_recording(void)
{
    struct marking marking;
    demand_check_viewer();
    if (marks_are_wanted() && !is_recording()) {
        marking_begin(&marking, CALLER); /* a fork child opens its trace */
        marking_end(&marking);
    }
    return marks_are_on() && is_recording();
}

_Static_assert(COPY_OFF == 2, "compiled into programs by callsight.h");

EXPORTED const uint32_t *callsight_state_(void)
{
    return &callsight_copy.state;
}

#endif
