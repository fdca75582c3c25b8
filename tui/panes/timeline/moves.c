/* Moves the view and the cursor of the Timeline pane. The cursor is always on one call; among calls
 * too small to see, it takes the longest of a column. */
#include "tui/panes/timeline/timeline.h"

#include "engine/base/units.h"
#include "tui/dialogs/dialogs.h"

enum {
    SHORTEST_VIEW_NS = 40,
    PANS_A_SCREEN = 5,
    MARGINS_IN_CALL = 12,
    DEPTHS_A_PAGE = 10,
    SHORTEST_DRAG = 2, /* in columns; less is a click with an unsteady hand */
};

void timeline_set_view(TimelinePane *pane, uint64_t from_ns, uint64_t length_ns)
{
    uint64_t whole_ns = MAX(pane->whole.to_ns - pane->whole.from_ns, SHORTEST_VIEW_NS);
    length_ns = MIN(MAX(length_ns, SHORTEST_VIEW_NS), whole_ns);
    pane->view.length_ns = length_ns;
    pane->view.from_ns = pane->whole.from_ns +
                         MIN(subtract_or_zero(from_ns, pane->whole.from_ns), whole_ns - length_ns);
    pane->shows_whole = length_ns == whole_ns;
}

void timeline_show_span(TimelinePane *pane, TimeSpan span)
{
    timeline_set_view(pane, span.from_ns,
                      subtract_or_zero(MIN(span.to_ns, pane->whole.to_ns), span.from_ns));
}

static void centre_on(TimelinePane *pane, TimeSpan span, uint64_t length_ns)
{
    uint64_t middle_ns = span.from_ns + (span.to_ns - span.from_ns) / 2;
    length_ns = MAX(length_ns, SHORTEST_VIEW_NS);
    timeline_set_view(pane, subtract_or_zero(middle_ns, length_ns / 2), length_ns);
}

void timeline_zoom_to(TimelinePane *pane, TimeSpan span)
{
    uint64_t length_ns = span.to_ns - span.from_ns;
    centre_on(pane, span, length_ns + length_ns / MARGINS_IN_CALL * 2);
}

void timeline_zoom(TimelinePane *pane, bool in, uint64_t fixed_ns)
{
    uint64_t before_ns = fixed_ns - pane->view.from_ns, length_ns = pane->view.length_ns;
    if (!in)
        timeline_set_view(pane, subtract_or_zero(pane->view.from_ns, before_ns), length_ns * 2);
    else if (length_ns > SHORTEST_VIEW_NS)
        timeline_set_view(pane, fixed_ns - before_ns / 2, length_ns / 2);
}

static bool is_in_view(const TimelinePane *pane, const TimelineCall *call)
{
    TimeSpan span = viewport_span(pane->view);
    return call->end_ns >= span.from_ns && call->start_ns <= span.to_ns;
}

/* The part of the selected call that is on screen. */
static TimeSpan visible_part(const TimelinePane *pane)
{
    TimeSpan span = viewport_span(pane->view);
    if (!pane->has_call || !is_in_view(pane, &pane->call))
        return span;
    return (TimeSpan){MAX(span.from_ns, pane->call.start_ns), MIN(span.to_ns, pane->call.end_ns)};
}

static uint64_t middle_of(TimeSpan span)
{
    return span.from_ns + (span.to_ns - span.from_ns) / 2;
}

void timeline_reveal(TimelinePane *pane)
{
    const TimelineCall *call = &pane->call;
    TimeSpan span = viewport_span(pane->view);
    uint64_t length_ns = pane->view.length_ns, margin_ns = length_ns / PANS_A_SCREEN;
    uint64_t wanted_ns = MIN(call_duration(call), length_ns / 2);
    if (is_in_view(pane, call) &&
        visible_part(pane).to_ns - visible_part(pane).from_ns >= MIN(wanted_ns, margin_ns))
        return;
    if (call->start_ns > span.from_ns)
        timeline_set_view(pane, subtract_or_zero(call->start_ns + wanted_ns + margin_ns, length_ns),
                          length_ns);
    else
        timeline_set_view(pane, subtract_or_zero(call->end_ns, wanted_ns + margin_ns), length_ns);
}

bool timeline_place_cursor(TimelinePane *pane, const TimelineCall *call)
{
    for (size_t i = 0; i < pane->threads.count; i++) {
        if (pane->threads.items[i]->id != call->thread)
            continue;
        if (!pane->has_call || call->thread != pane->call.thread)
            pane->first_depth = 0;
        if (!pane->has_call || !call_equals(call, &pane->call))
            timeline_forget_study(pane);
        pane->call = *call;
        pane->has_call = true;
        pane->thread = i;
        pane->return_depth = 0;
        return true;
    }
    return false;
}

void timeline_select(TimelinePane *pane, const TimelineCall *call)
{
    if (timeline_place_cursor(pane, call))
        browser_select_call(pane->browser, pane->call.function, call_reference(&pane->call));
}

static void go_to(TimelinePane *pane, const TimelineCall *call)
{
    timeline_select(pane, call);
    timeline_reveal(pane);
}

static TimeSpan column_span(Viewport view, int column)
{
    return (TimeSpan){viewport_time(view, column), viewport_time(view, column + 1)};
}

static void move_sideways(TimelinePane *pane, bool backward)
{
    const TimelineCall *call = &pane->call;
    uint64_t column_ns = pane->view.length_ns / (uint64_t)pane->view.columns;
    TimelineCall next;
    if (!query_adjacent_call(pane->timeline, call, backward, &next))
        return;
    /* A step within one column would not show. */
    TimeSpan column =
        column_span(pane->view, viewport_column(pane->view, middle_of(visible_part(pane))));
    if (call_duration(call) < column_ns && call_duration(&next) < column_ns) {
        TimelineCall beyond, longest;
        uint64_t edge_ns = backward ? subtract_or_zero(column.from_ns, 1) : column.to_ns;
        if (query_call_from(pane->timeline, call->thread, call->depth, edge_ns, backward,
                            &beyond) &&
            (backward ? beyond.index < next.index : beyond.index > next.index))
            next = beyond;
        TimeSpan span = backward ? (TimeSpan){subtract_or_zero(next.end_ns, column_ns), next.end_ns}
                                 : (TimeSpan){next.start_ns, next.start_ns + column_ns};
        if (query_longest_call(pane->timeline, call->thread, call->depth, span, &longest) &&
            call_duration(&longest) > call_duration(&next) && !call_equals(&longest, call))
            next = longest;
    }
    go_to(pane, &next);
}

/* Goes to the call in view, else the nearest, at the top of a neighbouring thread. */
static void move_to_thread(TimelinePane *pane, size_t thread)
{
    if (thread >= pane->threads.count)
        return;
    ThreadId id = pane->threads.items[thread]->id;
    TimelineCall call;
    if (!query_nearest_call(pane->timeline, id, 0, middle_of(visible_part(pane)), &call))
        return;
    if (!is_in_view(pane, &call))
        query_longest_call(pane->timeline, id, 0, viewport_span(pane->view), &call);
    timeline_select(pane, &call);
}

/* Goes to what that thread was doing at the cursor's time. */
static void move_into_thread(TimelinePane *pane, size_t thread)
{
    int column = viewport_column(pane->view, middle_of(visible_part(pane)));
    TimelineCall call;
    if (thread < pane->threads.count &&
        timeline_strip_call(pane, pane->threads.items[thread]->id, column, &call))
        timeline_select(pane, &call);
    else
        move_to_thread(pane, thread);
}

static bool move_to_caller(TimelinePane *pane, uint32_t levels)
{
    TimelineCall from = pane->call, caller;
    uint32_t depth = (uint32_t)subtract_or_zero(from.depth, levels);
    if (!from.depth || !query_enclosing_call(pane->timeline, &from, depth, &caller))
        return false;
    uint32_t return_depth = pane->return_depth ? pane->return_depth : from.depth;
    if (!pane->return_depth)
        pane->return_ns = middle_of(call_span(&from));
    timeline_select(pane, &caller);
    pane->return_depth = return_depth;
    return true;
}

/* Back to where the cursor came up from, else to the longest child on screen. */
static bool move_to_child(TimelinePane *pane)
{
    TimelineCall child;
    uint32_t depth = pane->call.depth + 1;
    uint32_t return_depth = pane->return_depth >= depth ? pane->return_depth : 0;
    TimeSpan span =
        return_depth ? (TimeSpan){pane->return_ns, pane->return_ns} : visible_part(pane);
    if (!query_longest_call(pane->timeline, pane->call.thread, depth, span, &child) ||
        child.start_ns < pane->call.start_ns || child.end_ns > pane->call.end_ns)
        return false;
    go_to(pane, &child);
    pane->return_depth = return_depth > depth ? return_depth : 0;
    return true;
}

static void move_to_end(TimelinePane *pane, bool last)
{
    TimelineCall call;
    if (query_call_from(pane->timeline, pane->call.thread, pane->call.depth, last ? UINT64_MAX : 0,
                        last, &call))
        go_to(pane, &call);
}

/* After panning away from the cursor, an arrow fetches it and leaves the view where it is. */
static bool fetch_cursor(TimelinePane *pane)
{
    if (is_in_view(pane, &pane->call))
        return false;
    TimeSpan span = viewport_span(pane->view);
    uint32_t depths = query_depth_in(pane->timeline, pane->call.thread, span);
    TimelineCall call;
    if (!depths || !query_nearest_call(pane->timeline, pane->call.thread,
                                       MIN(pane->call.depth, depths - 1), middle_of(span), &call))
        return false;
    timeline_select(pane, &call);
    return true;
}

static void fit_call(TimelinePane *pane)
{
    browser_remember(pane->browser);
    timeline_select(pane, &pane->call);
    timeline_zoom_to(pane, call_span(&pane->call));
    pane->wants_children_shown = true;
}

static void move_by_arrow(TimelinePane *pane, Action action)
{
    bool is_collapsed = timeline_thread_choice(pane, pane->thread).is_collapsed;
    if (fetch_cursor(pane))
        return;
    if (action == ACTION_LEFT || action == ACTION_RIGHT)
        move_sideways(pane, action == ACTION_LEFT);
    else if (action == ACTION_UP && (is_collapsed || !move_to_caller(pane, 1)))
        move_to_thread(pane, pane->thread - 1);
    else if (action == ACTION_DOWN && (is_collapsed || !move_to_child(pane)))
        move_to_thread(pane, pane->thread + 1);
}

static void move_by_page(TimelinePane *pane, bool up, uint32_t rows)
{
    if (up && !move_to_caller(pane, rows))
        move_to_thread(pane, subtract_or_zero(pane->thread, rows));
    if (up)
        return;
    uint32_t moved = 0;
    while (moved < rows && move_to_child(pane))
        moved++;
    if (!moved && pane->thread + 1 < pane->threads.count)
        move_to_thread(pane, MIN(pane->thread + rows, pane->threads.count - 1));
}

static bool move_cursor(TimelinePane *pane, Action action)
{
    switch (action) {
    case ACTION_LEFT:
    case ACTION_RIGHT:
    case ACTION_UP:
    case ACTION_DOWN:
        move_by_arrow(pane, action);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        move_by_page(pane, action == ACTION_PAGE_UP, DEPTHS_A_PAGE);
        return true;
    case ACTION_HALF_PAGE_UP:
    case ACTION_HALF_PAGE_DOWN:
        move_by_page(pane, action == ACTION_HALF_PAGE_UP, DEPTHS_A_PAGE / 2);
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        move_to_end(pane, action == ACTION_LAST);
        return true;
    case ACTION_NEXT_THREAD:
    case ACTION_PREVIOUS_THREAD:
        move_into_thread(pane, action == ACTION_NEXT_THREAD ? pane->thread + 1 : pane->thread - 1);
        return true;
    case ACTION_OPEN:
    case ACTION_ZOOM_SELECTION:
        fit_call(pane);
        return true;
    default:
        return false;
    }
}

/* About the selected call while all of it shows, so that zooming in ends at it. */
static void zoom_by_key(TimelinePane *pane, bool in)
{
    TimeSpan span = viewport_span(pane->view);
    const TimelineCall *call = &pane->call;
    if (in && pane->has_call && call->start_ns >= span.from_ns && call->end_ns <= span.to_ns)
        centre_on(pane, call_span(call), pane->view.length_ns / 2);
    else
        timeline_zoom(pane, in, middle_of(span));
}

/* To the time range, and from there to the whole run. */
static void zoom_all(TimelinePane *pane)
{
    Viewport before = pane->view;
    timeline_show_span(pane, pane->range);
    if (pane->view.from_ns == before.from_ns && pane->view.length_ns == before.length_ns)
        timeline_show_span(pane, pane->whole);
}

bool timeline_move(TimelinePane *pane, Action action)
{
    Viewport view = pane->view;
    uint64_t pan_ns = view.length_ns / PANS_A_SCREEN;
    if (action == ACTION_ZOOM_IN || action == ACTION_ZOOM_OUT)
        zoom_by_key(pane, action == ACTION_ZOOM_IN);
    else if (action == ACTION_ZOOM_ALL)
        zoom_all(pane);
    else if (action == ACTION_PAN_LEFT)
        timeline_set_view(pane, subtract_or_zero(view.from_ns, pan_ns), view.length_ns);
    else if (action == ACTION_PAN_RIGHT)
        timeline_set_view(pane, view.from_ns + pan_ns, view.length_ns);
    else
        return pane->has_call && move_cursor(pane, action);
    return true;
}

static bool click(TimelinePane *pane, const Band *band, int column, int row)
{
    if (column < 0) {
        move_into_thread(pane, band->thread);
        return false;
    }
    ThreadId thread = pane->threads.items[band->thread]->id;
    TimelineCall innermost;
    if (band->has_strip && row == band->rows - 1 &&
        timeline_strip_call(pane, thread, column, &innermost)) {
        timeline_select(pane, &innermost);
        return true;
    }
    uint32_t depth = band->first_depth + (uint32_t)row;
    query_lane(pane->timeline, thread, depth, pane->view, &pane->lane);
    ARRAY_EACH(block, &pane->lane.blocks) {
        if (column < block->x || column >= block->x + block->width)
            continue;
        TimelineCall call = block->call;
        TimeSpan span = column_span(pane->view, column);
        if (block->group.count == 1 ||
            query_longest_call(pane->timeline, thread, depth, span, &call) ||
            query_nearest_call(pane->timeline, thread, depth, span.from_ns, &call)) {
            timeline_select(pane, &call);
            return true;
        }
    }
    return false;
}

bool timeline_mouse(TimelinePane *pane, Mouse mouse)
{
    int column = MIN(mouse.x - pane->gutter, pane->view.columns - 1);
    if (mouse.kind == MOUSE_WHEEL_UP || mouse.kind == MOUSE_WHEEL_DOWN) {
        if (column >= 0)
            timeline_zoom(pane, mouse.kind == MOUSE_WHEEL_UP,
                          middle_of(column_span(pane->view, column)));
        return column >= 0;
    }
    pane->pressed_column = column;
    pane->is_dragging = false;
    ARRAY_EACH(band, &pane->bands) {
        if (mouse.y < band->y || mouse.y >= band->y + band->rows)
            continue;
        /* The first click may have moved the rows, so the second keeps its call. */
        if (mouse.kind == MOUSE_CLICK)
            pane->was_hit = click(pane, band, column, mouse.y - band->y);
        else if (pane->was_hit && pane->has_call)
            fit_call(pane);
        break;
    }
    return true;
}

void timeline_drag(TimelinePane *pane, Mouse mouse)
{
    int from = pane->pressed_column,
        to = MAX(MIN(mouse.x - pane->gutter, pane->view.columns - 1), 0);
    bool is_range = from >= 0 && from < pane->view.columns && abs(to - from) >= SHORTEST_DRAG;
    pane->dragged_column = to;
    pane->is_dragging = is_range && mouse.kind == MOUSE_DRAG;
    if (mouse.kind != MOUSE_DROP)
        return;
    pane->pressed_column = -1;
    if (!is_range)
        return;
    uint64_t from_ns = viewport_time(pane->view, MIN(from, to));
    uint64_t to_ns = viewport_time(pane->view, MAX(from, to) + 1);
    if (from_ns < to_ns) {
        browser_remember(pane->browser);
        browser_set_range(pane->browser, from_ns, to_ns);
    }
}
