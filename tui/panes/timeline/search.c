/* Jumps of the Timeline pane's cursor: to the same function, to a match, along the hot path. */
#include "tui/panes/timeline/timeline.h"

#include "engine/base/units.h"
#include "engine/query/calls/search.h"
#include "tui/dialogs/dialogs.h"

enum {
    MAX_HOT_PATH_STEPS = 2000
};

static bool shows_thread(void *browser, ThreadId thread)
{
    return browser_shows_thread(browser, thread);
}

/* A view that was fitted to one call is fitted to the next, however their durations differ. */
static void jump_to(TimelinePane *pane, const TimelineCall *call)
{
    uint64_t length_ns = pane->view.length_ns, duration_ns = call_duration(&pane->call);
    bool was_fitted = !pane->shows_whole && duration_ns > length_ns / 2 && duration_ns <= length_ns;
    timeline_select(pane, call);
    pane->wants_children_shown = was_fitted;
    if (was_fitted)
        timeline_zoom_to(pane, call_span(call));
    else
        timeline_reveal(pane);
}

static bool step(TimelinePane *pane, CallSearch search, bool backward)
{
    search.backward = backward;
    search.wants_thread = shows_thread;
    search.context = pane->browser;
    TimelineCall from = pane->call, call;
    if (!query_next_call(pane->timeline, &from, &search, &call))
        return false;
    char buffer[16];
    jump_to(pane, &call);
    if (call_equals(&call, &from))
        browser_say(pane->browser, "This is the only such call");
    else if (call.thread != from.thread)
        browser_say(pane->browser, "No more on that thread; now on %s",
                    timeline_thread_label(pane->threads.items[pane->thread], buffer));
    else if (backward ? call.start_ns > from.start_ns : call.start_ns < from.start_ns)
        browser_say(pane->browser, "Went round to the %s call", backward ? "last" : "first");
    return true;
}

void timeline_step_function(TimelinePane *pane, bool backward)
{
    FunctionId function = pane->call.function;
    step(pane, (CallSearch){&function, 1}, backward);
}

void timeline_step_match(TimelinePane *pane, bool backward)
{
    Regex *filter = pane->shared->filter;
    if (!filter) {
        timeline_step_function(pane, backward);
        return;
    }
    CallMatcher matcher;
    CallSearch search =
        call_matcher_begin(&matcher, pane->shared->view->whole, pane->shared->pattern, filter);
    if (!search.function_count || !step(pane, search, backward))
        browser_say(pane->browser, "No call matches %s", pane->shared->pattern);
    call_matcher_free(&matcher);
}

void timeline_follow_hot_path(TimelinePane *pane)
{
    TimelineCall call = pane->call, child;
    for (int i = 0; i < MAX_HOT_PATH_STEPS; i++) {
        TimeSpan span = call_span(&call);
        uint64_t children_ns = query_busy_time(pane->timeline, call.thread, call.depth + 1, span);
        if (!children_ns ||
            !query_longest_call(pane->timeline, call.thread, call.depth + 1, span, &child) ||
            children_ns < subtract_or_zero(call_duration(&call), children_ns))
            break;
        call = child;
    }
    browser_remember(pane->browser);
    timeline_select(pane, &call);
    if (viewport_folds(pane->view, call_duration(&call)))
        timeline_zoom_to(pane, call_span(&call));
    timeline_reveal(pane);
}
