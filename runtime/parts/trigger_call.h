/* callsight_snapshot(), which does nothing outside ring mode. */
#ifndef CALLSIGHT_PARTS_TRIGGER_CALL_H
#define CALLSIGHT_PARTS_TRIGGER_CALL_H

#include "dispatch.h"

EXPORTED void callsight_snapshot(void);

EXPORTED void callsight_snapshot(void)
{
    struct thread *thread;
    struct guard guard;
    if (LOAD(callsight_copy.state) == COPY_UNSTARTED)
        copy_start();
    if (LOAD(callsight_copy.state) != COPY_ON || SETTINGS->mode != TRACE_MODE_RING ||
        is_own_call(this_thread))
        return;
    if (is_recording() && !trigger_may_keep(0))
        return;
    guard_enter(&guard);
    thread = thread_acquire();
    if (thread) {
        if (trigger_may_keep(0))
            trigger_fire(thread, TRACE_TRIGGER_CALL, NULL, clock_now(), 0);
        thread_release(thread);
    }
    guard_leave(&guard);
}

#endif
