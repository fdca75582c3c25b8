/* callsight_snapshot(), which does nothing outside ring mode. */
#ifndef CALLSIGHT_FEATURES_RECORDER_TRIGGER_CALL_H
#define CALLSIGHT_FEATURES_RECORDER_TRIGGER_CALL_H

#include "../../core/lifetime.h"

EXPORTED void callsight_snapshot(void);

INTERNAL void snapshot_on_call(void *unused)
{
    struct thread *thread = thread_acquire();
    (void)unused;
    if (!thread)
        return;
    if (trigger_may_keep(0))
        trigger_fire(thread, TRACE_TRIGGER_CALL, NULL, clock_now(), 0);
    thread_release(thread);
}

EXPORTED void callsight_snapshot(void)
{
    if (LOAD(callsight_copy.state) == COPY_UNSTARTED)
        copy_start();
    if (LOAD(callsight_copy.state) != COPY_ON || SETTINGS->mode != TRACE_MODE_RING ||
        is_own_call(this_thread))
        return;
    if (is_recording() && !trigger_may_keep(0))
        return;
    guard_run(snapshot_on_call, NULL);
}

#endif
