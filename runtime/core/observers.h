/* The list of observers, and the steps that go through it. The list is a macro over constants, so
 * each step compiles to flag tests and direct calls. */
#ifndef CALLSIGHT_CORE_OBSERVERS_H
#define CALLSIGHT_CORE_OBSERVERS_H

#include "../features/arguments/calls.h"
#include "../features/counters/calls.h"
#include "../features/governor/policy.h"
#include "../features/marks/zone_frames.h"
#include "../features/recorder/triggers.h"
#include "../features/sampling/timer.h"

/* Runs `statement` with `observer` set to each one that has `step`, in this order. */
#define EACH_OBSERVER(step, statement)                                                             \
    do {                                                                                           \
        WITH_OBSERVER(arguments_observer, step, statement)                                         \
        WITH_OBSERVER(counters_observer, step, statement)                                          \
        WITH_OBSERVER(zones_observer, step, statement)                                             \
        WITH_OBSERVER(sampling_observer, step, statement)                                          \
        WITH_OBSERVER(triggers_observer, step, statement)                                          \
        WITH_OBSERVER(governor_observer, step, statement)                                          \
    } while (0)

#define WITH_OBSERVER(name, step, statement)                                                       \
    {                                                                                              \
        const struct observer *const observer = &name;                                             \
        if (observer->step) {                                                                      \
            statement;                                                                             \
        }                                                                                          \
    }

#define WANTS_SITE(site) UNLIKELY((site)->flags & observer->site_flags)
#define WANTS_FRAME(frame) UNLIKELY((frame)->flags & observer->frame_flags)

HOT bool observers_before_enter(struct thread *thread, struct event *event, bool guarded)
{
    bool ready = true;
    EACH_OBSERVER(before_enter, if (ready && WANTS_SITE(event->site)) ready =
                                    observer->before_enter(thread, event, guarded));
    return ready;
}

HOT void observers_after_enter(struct thread *thread, struct event *event)
{
    EACH_OBSERVER(after_enter, if (WANTS_SITE(event->site)) observer->after_enter(thread, event));
}

HOT enum observed_exit observers_take_exit(struct thread *thread, struct place place,
                                           struct event *event, bool guarded)
{
    enum observed_exit result = EXIT_NOT_TAKEN;
    EACH_OBSERVER(take_exit, if (result == EXIT_NOT_TAKEN) result =
                                 observer->take_exit(thread, place, event, guarded));
    return result;
}

HOT bool observers_before_exit(struct thread *thread, struct event *event, bool guarded)
{
    bool ready = true;
    EACH_OBSERVER(before_exit, if (ready && WANTS_FRAME(thread->top)) ready =
                                   observer->before_exit(thread, event, guarded));
    return ready;
}

HOT void observers_at_exit(struct thread *thread, struct event *event)
{
    EACH_OBSERVER(at_exit, if (WANTS_FRAME(thread->top)) observer->at_exit(thread, event));
}

HOT void observers_after_exit(struct thread *thread, const struct frame *frame, struct event *event)
{
    EACH_OBSERVER(after_exit, if (WANTS_FRAME(frame)) observer->after_exit(thread, frame, event));
}

INTERNAL void observers_after_unwinding(struct thread *thread)
{
    EACH_OBSERVER(after_unwinding, observer->after_unwinding(thread));
}

INTERNAL void observers_begin_thread(struct thread *thread)
{
    EACH_OBSERVER(begin_thread, observer->begin_thread(thread));
}

INTERNAL void observers_end_thread(struct thread *thread)
{
    EACH_OBSERVER(end_thread, observer->end_thread(thread));
}

INTERNAL void observers_free_thread(struct thread *thread)
{
    EACH_OBSERVER(free_thread, observer->free_thread(thread));
}

INTERNAL void observed_abandon(struct thread *thread, struct frame *survivor, uint64_t time)
{
    EACH_OBSERVER(before_abandon, observer->before_abandon(thread, survivor));
    record_abandon(thread, survivor, time);
}

INTERNAL void observed_switch(struct thread *thread, struct stack *stack, uint64_t time)
{
    if (stack == thread->stack)
        return;
    EACH_OBSERVER(before_switch, observer->before_switch(thread, stack));
    record_switch(thread, stack, time);
}

#endif
