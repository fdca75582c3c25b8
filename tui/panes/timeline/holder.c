/* From a wait for a lock to the call that held it. */
#include "tui/panes/timeline/timeline.h"

#include "tui/dialogs/dialogs.h"

void timeline_pane_open_hold(Browser *browser, const Profile *profile, const Hold *hold)
{
    const SessionView *view = browser_shared(browser)->view;
    if (!hold) {
        browser_say(browser, "No holder of a lock was seen during this wait");
        return;
    }
    /* The filters may change below, and the profile with them. */
    Hold own = *hold;
    ThreadId thread = profile == view->whole ? own.thread : session_whole_thread(view, own.thread);
    TimelineCall call;
    bool has_call = own.call_function != NO_ID &&
                    query_nearest_call(view->timeline, thread, own.call_depth, own.call_ns, &call);
    if (!has_call) {
        browser_say(browser, "The thread that held the lock was in no traced call");
        return;
    }
    browser_remember(browser);
    if (!browser_shows_thread(browser, thread))
        browser_set_threads(browser, NULL);
    browser_select_call(browser, call.function, call_reference(&call));
    browser_show_pane(browser, "timeline");
}

void timeline_go_to_holder(TimelinePane *pane)
{
    const Profile *whole = pane->shared->view->whole;
    WaitCause cause = query_lock_cause(whole, call_reference(&pane->call));
    if (!cause.group.count) {
        browser_say(pane->browser, "This call did not wait for a lock");
        return;
    }
    timeline_pane_open_hold(pane->browser, whole, cause.hold);
    timeline_show_reference(pane, pane->shared->call);
}
