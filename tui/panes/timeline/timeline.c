/* The Timeline pane: a flame chart for each thread. This file keeps it in step with the browser. */
#include "tui/panes/timeline/timeline.h"

#include "engine/base/hash.h"
#include "engine/query/marks.h"
#include "tui/dialogs/dialogs.h"
#include "tui/widgets/draw.h"

#include <inttypes.h>

enum {
    NARROWEST_GUTTER = 8,
};

void timeline_pane_open_at(Browser *browser, ThreadId thread, uint64_t start_ns,
                           uint64_t duration_ns)
{
    browser_remember(browser);
    browser_select_call(browser, browser_shared(browser)->function,
                        (CallRef){start_ns, duration_ns, thread, NO_ID});
    browser_show_pane(browser, "timeline");
}

TimeSpan timeline_pane_range(const Shared *shared)
{
    return (TimeSpan){shared->from_ns, shared->to_ns ? shared->to_ns : UINT64_MAX};
}

const char *timeline_thread_label(const ThreadStats *thread, char buffer[16])
{
    snprintf(buffer, 16, "%" PRIu32, thread->tid);
    return *thread->name ? thread->name : buffer;
}

static void start(void *state)
{
    TimelinePane *pane = state;
    pane->pressed_column = -1;
    pane->range = ALL_TIME;
    pane->view = (Viewport){0, 1, 1};
    pane->shows_whole = true;
}

static void destroy(void *context)
{
    TimelinePane *pane = context;
    timeline_forget_study(pane);
    ARRAY_FREE(&pane->threads);
    ARRAY_FREE(&pane->hidden_plots);
    ARRAY_FREE(&pane->thread_choices);
    ARRAY_FREE(&pane->bands);
    lane_view_free(&pane->lane);
}

static void take_threads(TimelinePane *pane)
{
    pane->threads.count = 0;
    ARRAY_EACH(thread, &pane->shared->view->whole->threads)
        if (browser_shows_thread(pane->browser, thread->id) &&
            timeline_thread_extent(pane->timeline, thread->id).lane_count)
            ARRAY_PUSH(&pane->threads, thread);
    pane->bands.count = 0;
    pane->thread = 0;
}

/* The same when a run is read afresh, as at its end, so that the view stays where it is. */
static uint64_t run_key(const Profile *profile)
{
    const TraceInfo *info = &profile->info;
    uint64_t facts[] = {info->origin_ns, info->processes.count ? info->processes.items[0].pid : 0,
                        info->snapshots.count ? profile->last_ns : 0};
    return hash_bytes(HASH_SEED, facts, sizeof facts);
}

static void take_trace(TimelinePane *pane, bool is_another)
{
    pane->timeline = pane->shared->view->timeline;
    timeline_forget_study(pane);
    if (is_another) {
        pane->shows_whole = true;
        pane->has_call = pane->has_moment = false;
        pane->hidden_plots.count = 0;
        ARRAY_FREE(&pane->thread_choices);
        pane->range = ALL_TIME;
    }
    TimelineExtent extent = timeline_extent(pane->timeline);
    pane->whole = (TimeSpan){extent.first_ns, extent.last_ns};
    if (pane->shows_whole)
        timeline_show_span(pane, pane->whole);
    take_threads(pane);
    TimelineCall call; /* one that was running has grown */
    pane->has_call = pane->has_call &&
                     query_referenced_call(pane->timeline, call_reference(&pane->call), &call) &&
                     timeline_place_cursor(pane, &call);
}

static void take_range(TimelinePane *pane)
{
    TimeSpan range = timeline_pane_range(pane->shared);
    if (range.from_ns == pane->range.from_ns && range.to_ns == pane->range.to_ns)
        return;
    pane->range = range;
    if (range.from_ns || range.to_ns != UINT64_MAX)
        timeline_show_span(pane, range);
}

static void select_any_call(TimelinePane *pane)
{
    TimelineCall call;
    if (pane->threads.count && query_nearest_call(pane->timeline, pane->threads.items[0]->id, 0,
                                                  pane->view.from_ns, &call))
        timeline_place_cursor(pane, &call);
}

static void update(void *context, unsigned changes)
{
    TimelinePane *pane = context;
    const Shared *shared = pane->shared;
    bool is_another = changes & CHANGED_TRACE && run_key(shared->view->whole) != pane->run_key;
    pane->run_key = run_key(shared->view->whole);
    if (changes & CHANGED_PROFILE)
        take_trace(pane, is_another);
    take_range(pane);
    bool is_placed = (changes & CHANGED_CALL && shared->has_call &&
                      timeline_show_reference(pane, shared->call)) ||
                     (is_another && timeline_show_trigger(pane));
    if (!is_placed && (changes & CHANGED_SELECTION || is_another))
        timeline_follow_function(pane);
    if (!pane->has_call)
        select_any_call(pane);
}

static int gutter_width(const TimelinePane *pane, int width)
{
    int widest = NARROWEST_GUTTER;
    char buffer[16];
    ARRAY_EACH(thread, &pane->threads)
        widest = MAX(widest, text_width(timeline_thread_label(*thread, buffer)));
    const Marks *marks = timeline_hold_marks(pane->timeline);
    const Plot *plot;
    for (size_t i = 0; (plot = timeline_plot_at(pane, marks, i)); i++)
        widest = MAX(widest, text_width(plot->name));
    timeline_release_marks(pane->timeline);
    return MIN(widest, MAX(width / 8, NARROWEST_GUTTER)) + 2;
}

static void draw_hidden_threads(const TimelinePane *pane, Canvas row)
{
    size_t hidden = pane->hidden_above + pane->hidden_below;
    int x = canvas_textf(row, 1, 0, ROLE_DIM, "%zu more thread%s:", hidden, hidden > 1 ? "s" : "");
    if (pane->hidden_above)
        x = canvas_textf(row, x + 1, 0, ROLE_DIM, "↑ %zu", pane->hidden_above);
    if (pane->hidden_below)
        x = canvas_textf(row, x + 1, 0, ROLE_DIM, "↓ %zu", pane->hidden_below);
    static const Hint keys[] = {{ACTION_PREVIOUS_THREAD, "previous"},
                                {ACTION_NEXT_THREAD, "next"},
                                {ACTION_PIN_THREAD, "pin"},
                                {ACTION_COLLAPSE_THREAD, "collapse"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        x = canvas_text(row, x + 2, 0, ROLE_KEY, browser_key(pane->browser, keys[i].action));
        x = canvas_text(row, x + 1, 0, ROLE_DIM, keys[i].label);
    }
}

static void draw_dragged_range(const TimelinePane *pane, Canvas canvas)
{
    int from = MIN(pane->pressed_column, pane->dragged_column);
    int end = MAX(pane->pressed_column, pane->dragged_column) + 1;
    Canvas range = canvas_part(canvas, pane->gutter + from, 0, end - from, canvas.height);
    canvas_highlight(range, ROLE_SELECTED);
    Figure length =
        format_duration(viewport_time(pane->view, end) - viewport_time(pane->view, from));
    canvas_fill(canvas_row(range, 0), ROLE_FILTER, " ");
    if (text_width(length.text) <= range.width)
        canvas_text_centered(range, 0, ROLE_FILTER, length.text);
}

static void draw(void *context, Canvas canvas)
{
    TimelinePane *pane = context;
    Canvas rest = canvas;
    pane->gutter = gutter_width(pane, canvas.width);
    pane->view.columns = MAX(canvas.width - pane->gutter, 1);
    if (pane->has_call)
        timeline_draw_detail(pane, &rest);
    timeline_draw_axis(pane, canvas_take_top(&rest, 1));
    timeline_draw_tracks(pane, &rest);
    timeline_lay_out(pane, rest.top - canvas.top, rest.height);
    ARRAY_EACH(band, &pane->bands) {
        if (band->has_rule) {
            draw_rule(canvas_row(canvas, band->y - 1), NULL);
            canvas_text(canvas, pane->gutter - 1, band->y - 1, ROLE_BORDER, "┼");
        }
        timeline_draw_band(pane, canvas_part(canvas, 0, band->y, canvas.width, band->rows), band);
    }
    int free_y =
        pane->bands.count ? ARRAY_LAST(&pane->bands)->y + ARRAY_LAST(&pane->bands)->rows : 0;
    Canvas chart = canvas_part(canvas, 0, 0, canvas.width, rest.top + rest.height - canvas.top);
    if (pane->hidden_above || pane->hidden_below)
        draw_hidden_threads(pane, canvas_row(chart, free_y));
    if (pane->is_dragging)
        draw_dragged_range(pane, chart);
    if (!pane->threads.count)
        draw_explanation(rest, "there are no calls to show",
                         pane->shared->threads ? "choose other threads" : NULL);
}

static void limit_to_view(TimelinePane *pane)
{
    TimeSpan span = pane->shows_whole ? (TimeSpan){0, 0} : viewport_span(pane->view);
    browser_remember(pane->browser);
    browser_set_range(pane->browser, span.from_ns, span.to_ns);
    if (pane->shows_whole)
        browser_say(pane->browser, "All panes show the whole run; zoom in first to limit them");
}

static void limit_to_thread(TimelinePane *pane)
{
    char tid[16];
    snprintf(tid, sizeof tid, "%" PRIu32, pane->threads.items[pane->thread]->tid);
    browser_remember(pane->browser);
    browser_set_threads(pane->browser, string_equal(pane->shared->threads, tid) ? NULL : tid);
}

static ThreadChoice *selected_thread_choice(TimelinePane *pane)
{
    ARRAY_EXTEND(&pane->thread_choices, (size_t)pane->call.thread + 1);
    return &pane->thread_choices.items[pane->call.thread];
}

static bool handle_on_call(TimelinePane *pane, Action action)
{
    switch (action) {
    case ACTION_NEXT_CALL:
    case ACTION_PREVIOUS_CALL:
        timeline_step_function(pane, action == ACTION_PREVIOUS_CALL);
        return true;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        timeline_step_match(pane, action == ACTION_PREVIOUS_MATCH);
        return true;
    case ACTION_HOT_PATH:
        timeline_follow_hot_path(pane);
        return true;
    case ACTION_DETAILS:
        timeline_show_sheet(pane);
        return true;
    case ACTION_HOLDER:
        timeline_go_to_holder(pane);
        return true;
    case ACTION_ONLY_THREAD:
        limit_to_thread(pane);
        return true;
    case ACTION_PIN_THREAD:
        selected_thread_choice(pane)->is_pinned ^= true;
        return true;
    case ACTION_COLLAPSE_THREAD:
        selected_thread_choice(pane)->is_collapsed ^= true;
        return true;
    case ACTION_TOGGLE:
        pane->hides_detail = !pane->hides_detail;
        return true;
    case ACTION_SLOWEST_CALL: /* of the function under the cursor, even if no key put it there */
        timeline_select(pane, &pane->call);
        return false;
    default:
        return false;
    }
}

static bool handle(void *context, Action action)
{
    TimelinePane *pane = context;
    if (action == ACTION_RANGE_FROM_VIEW)
        limit_to_view(pane);
    else if (action == ACTION_SNAPSHOTS)
        timeline_choose_snapshot(pane);
    else if (action == ACTION_PLOTS)
        timeline_choose_plots(pane);
    else
        return timeline_move(pane, action) || (pane->has_call && handle_on_call(pane, action));
    return true;
}

static bool mouse(void *pane, Mouse event)
{
    return timeline_mouse(pane, event);
}

static void drag(void *pane, Mouse event)
{
    timeline_drag(pane, event);
}

static const Hint *hints(void *context)
{
    static const Hint list[] = {{ACTION_ZOOM_IN, "in"},
                                {ACTION_ZOOM_OUT, "out"},
                                {ACTION_PAN_LEFT, "earlier"},
                                {ACTION_PAN_RIGHT, "later"},
                                {ACTION_OPEN, "fit"},
                                {ACTION_NEXT_CALL, "next"},
                                {ACTION_DETAILS, "details"},
                                {ACTION_ZOOM_ALL, "all"},
                                {ACTION_HOT_PATH, "hot path"},
                                {ACTION_RANGE_FROM_VIEW, "limit panes to view"},
                                {ACTION_TOGGLE, "hide detail"},
                                {ACTION_NEXT_THREAD, "next thread"},
                                {0}};
    (void)context;
    return list;
}

static void target(void *context, Target *chosen)
{
    const TimelinePane *pane = context;
    if (!pane->has_call)
        return;
    const Function *function = catalog_function(pane->shared->catalog, pane->call.function);
    *chosen = (Target){function->file, function->line, function->name};
}

typedef struct {
    uint64_t run_key, from_ns, length_ns;
    CallRef call;
    uint32_t first_depth;
    bool has_call, shows_whole;
} SavedPlace;

_Static_assert(sizeof(SavedPlace) <= sizeof(Place), "a Place must hold it");

static void save(void *context, Place *place)
{
    const TimelinePane *pane = context;
    SavedPlace saved = {
        pane->run_key,     pane->view.from_ns, pane->view.length_ns, call_reference(&pane->call),
        pane->first_depth, pane->has_call,     pane->shows_whole};
    memcpy(place, &saved, sizeof saved);
}

static void restore(void *context, const Place *place)
{
    TimelinePane *pane = context;
    SavedPlace saved;
    memcpy(&saved, place, sizeof saved);
    if (saved.run_key != pane->run_key)
        return;
    TimelineCall call;
    if (saved.has_call && query_referenced_call(pane->timeline, saved.call, &call))
        timeline_place_cursor(pane, &call);
    timeline_set_view(pane, saved.from_ns, saved.shows_whole ? UINT64_MAX : saved.length_ns);
    pane->first_depth = saved.first_depth;
    pane->wants_children_shown = false;
}

const Pane pane_timeline = {
    .name = "timeline",
    .title = "Timeline",
    .needs = CAN_SHOW_TIMELINE,
    .size = sizeof(TimelinePane),
    .start = start,
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .drag = drag,
    .hints = hints,
    .target = target,
    .save = save,
    .restore = restore,
};
