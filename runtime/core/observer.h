/* An observer is a feature that acts on some calls, off the fast path. It marks the sites whose
 * enters it wants with a flag of SITE_OBSERVED, and the frames whose exits it wants with a frame
 * flag. It fills in the steps that it needs, and is listed in observers.h.
 *
 * An event is tried first without a guard, and so without libc or the lock. A `before_` step that
 * needs them returns false, and is then run again with `guarded` set. It may also be run twice
 * because a later observer has declined. The other steps run once, with or without a guard. */
#ifndef CALLSIGHT_CORE_OBSERVER_H
#define CALLSIGHT_CORE_OBSERVER_H

#include "record.h"

enum observed_exit {
    EXIT_NOT_TAKEN,
    EXIT_TAKEN,
    EXIT_DECLINED /* it needs a guard, or the capture has stopped */
};

struct observer {
    uint32_t site_flags, frame_flags;

    /* For a site with one of `site_flags`. The first step comes before the clock is read, and only
     * if the call is to be recorded. At the second, its frame is the top, and may be silent. */
    bool (*before_enter)(struct thread *thread, struct event *event, bool guarded);
    void (*after_enter)(struct thread *thread, struct event *event);

    /* For a frame with one of `frame_flags`: before the clock is read, just before the exit is
     * recorded, and when the frame is no longer the top. */
    bool (*before_exit)(struct thread *thread, struct event *event, bool guarded);
    void (*at_exit)(struct thread *thread, struct event *event);
    void (*after_exit)(struct thread *thread, const struct frame *frame, struct event *event);

    /* For any exit on the slow path: the observer may record it in a way of its own. */
    enum observed_exit (*take_exit)(struct thread *thread, struct place place, struct event *event,
                                    bool guarded);

    /* Under a guard: the frames above `survivor` will never return; another stack is about to run;
     * frames may have gone from the top without their exits. */
    void (*before_abandon)(struct thread *thread, const struct frame *survivor);
    void (*before_switch)(struct thread *thread, const struct stack *next);
    void (*after_unwinding)(struct thread *thread);

    /* A thread begins in each trace that it is part of. Beginning and freeing hold the lock. */
    void (*begin_thread)(struct thread *thread);
    void (*end_thread)(struct thread *thread);
    void (*free_thread)(struct thread *thread);
};

#endif
