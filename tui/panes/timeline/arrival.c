/* Where the Timeline pane opens: at a call, a frame or a message that another pane chose, at a
 * snapshot's trigger, or at the selected function. */
#include "tui/panes/timeline/timeline.h"

#include "engine/base/units.h"
#include "tui/dialogs/dialogs.h"

#include <inttypes.h>

enum {
    CALLS_AROUND_MOMENT = 3,
    DEEP_CALL = 10,
    SHORT_CALL = 100, /* one part of the view in so many */
};

/* The outermost call that lies within `span`, else the innermost that holds it. */
static bool call_for_span(TimelinePane *pane, ThreadId thread, TimeSpan span, TimelineCall *call)
{
    uint32_t depths = query_depth_in(pane->timeline, thread, span);
    bool has_found = false;
    for (uint32_t depth = 0; depth < depths; depth++) {
        has_found |= query_longest_call(pane->timeline, thread, depth, span, call);
        if (has_found && call->start_ns >= span.from_ns && call->end_ns <= span.to_ns)
            break;
    }
    return has_found;
}

static void show_span(TimelinePane *pane, ThreadId thread, TimeSpan span)
{
    TimelineCall call;
    timeline_zoom_to(pane, span);
    if (call_for_span(pane, thread, span, &call))
        timeline_place_cursor(pane, &call);
}

static void show_moment(TimelinePane *pane, ThreadId thread, uint64_t ns)
{
    TimelineCall call;
    uint64_t length_ns = pane->view.length_ns;
    if (query_innermost_call(pane->timeline, thread, ns, &call) ||
        query_nearest_call(pane->timeline, thread, 0, ns, &call)) {
        timeline_place_cursor(pane, &call);
        length_ns = (MAX(call.end_ns, ns) - MIN(call.start_ns, ns)) * CALLS_AROUND_MOMENT;
    }
    timeline_set_view(pane, subtract_or_zero(ns, length_ns / 2), length_ns);
    pane->has_moment = true;
    pane->moment_ns = ns;
}

bool timeline_show_reference(TimelinePane *pane, CallRef reference)
{
    TimelineCall call;
    pane->has_moment = false;
    pane->wants_children_shown = true;
    if (reference.depth == NO_ID && reference.duration_ns)
        show_span(pane, reference.thread,
                  (TimeSpan){reference.start_ns, reference.start_ns + reference.duration_ns});
    else if (reference.depth == NO_ID)
        show_moment(pane, reference.thread, reference.start_ns);
    else if (query_referenced_call(pane->timeline, reference, &call) &&
             call.function == pane->shared->function && timeline_place_cursor(pane, &call))
        timeline_zoom_to(pane, call_span(&call));
    else
        return false;
    return true;
}

static bool is_loaded(const TimelinePane *pane, const TraceSnapshot *snapshot)
{
    uint32_t only = pane->shared->view->whole->info.only_snapshot;
    return pane->threads.count && (!only || only == snapshot->number) &&
           snapshot->to_ns >= pane->whole.from_ns && snapshot->from_ns <= pane->whole.to_ns;
}

/* False if the snapshot is not among those that were loaded. */
static bool show_snapshot(TimelinePane *pane, const TraceSnapshot *snapshot)
{
    if (!is_loaded(pane, snapshot))
        return false;
    ThreadId thread = snapshot->thread == NO_ID ? pane->threads.items[0]->id : snapshot->thread;
    return timeline_show_reference(
        pane, (CallRef){subtract_or_zero(snapshot->trigger_ns, snapshot->duration_ns),
                        snapshot->duration_ns, thread, NO_ID});
}

bool timeline_show_trigger(TimelinePane *pane)
{
    const TraceSnapshot *slowest = NULL;
    ARRAY_EACH(snapshot, &pane->shared->view->whole->info.snapshots)
        if (is_loaded(pane, snapshot) && (!slowest || snapshot->duration_ns > slowest->duration_ns))
            slowest = snapshot;
    return slowest && show_snapshot(pane, slowest);
}

static void take_snapshot_choice(void *context, const Choice *choice)
{
    TimelinePane *pane = context;
    browser_remember(pane->browser); /* which also brings the pane up to date */
    const SessionView *view = pane->shared->view;
    if (view->timeline != pane->timeline || choice->value >= view->whole->info.snapshots.count)
        return;
    const TraceSnapshot *snapshot = &view->whole->info.snapshots.items[choice->value];
    if (!show_snapshot(pane, snapshot))
        browser_load(pane->browser, NULL, snapshot->number);
}

void timeline_choose_snapshot(TimelinePane *pane)
{
    Picker picker = {"Snapshots", pane, take_snapshot_choice};
    ARRAY_EACH(snapshot, &pane->shared->view->whole->info.snapshots) {
        char *label = string_format("%" PRIu32 "  at %s  %s", snapshot->number,
                                    format_duration(snapshot->trigger_ns).text, snapshot->reason);
        picker_add(&picker, label, NULL);
        free(label);
    }
    if (picker.choices.count)
        browser_pick(pane->browser, &picker);
    else
        browser_say(pane->browser, "This trace has no snapshots; %s sets a trigger for them",
                    browser_key(pane->browser, ACTION_TRIGGER));
}

void timeline_follow_function(TimelinePane *pane)
{
    const Shared *shared = pane->shared;
    const FunctionStats *stats = profile_function(shared->profile, shared->function);
    if (!stats || (pane->has_call && pane->call.function == shared->function))
        return;
    TimelineCall call;
    if (stats->detail->slowest.count) {
        CallRef slowest = stats->detail->slowest.items[0];
        slowest.thread = session_whole_thread(shared->view, slowest.thread);
        if (!query_referenced_call(pane->timeline, slowest, &call))
            return;
    } else if (!query_next_call(pane->timeline, NULL, &(CallSearch){&shared->function, 1}, &call)) {
        return;
    }
    if (!timeline_place_cursor(pane, &call))
        return;
    pane->wants_children_shown = true;
    /* The rows around a short call deep down would hold nothing but specks. */
    if (call.depth >= DEEP_CALL && call_duration(&call) < pane->view.length_ns / SHORT_CALL)
        timeline_zoom_to(pane, call_span(&call));
    else
        timeline_reveal(pane);
}
