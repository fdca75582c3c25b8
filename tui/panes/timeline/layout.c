/* Shares the rows of the Timeline pane out among the threads. The selected thread comes first, then
 * one row for as many others as fit, and only then more rows for any. Only threads that get a row
 * are looked at. */
#include "tui/panes/timeline/timeline.h"

#include "engine/base/units.h"

enum {
    GLIMPSE_ROWS = 3, /* fewer say less of a thread than its strip alone */
    LEAST_SELECTED_ROWS = 5,
    CALLERS_SHOWN = 2, /* above a call that was jumped to */
};

ThreadChoice timeline_thread_choice(const TimelinePane *pane, size_t thread)
{
    ThreadId id = pane->threads.items[thread]->id;
    return id < pane->thread_choices.count ? pane->thread_choices.items[id] : (ThreadChoice){0};
}

static int full_rows(const Band *band)
{
    return (int)MAX(band->depth + band->has_waiting, 1);
}

static int wanted_rows(const TimelinePane *pane, const Band *band)
{
    return timeline_thread_choice(pane, band->thread).is_collapsed ? 1 : full_rows(band);
}

static Band *add_band(TimelinePane *pane, size_t thread)
{
    ThreadId id = pane->threads.items[thread]->id;
    TimeSpan span = viewport_span(pane->view);
    Amounts waiting = query_waiting(pane->timeline, id, span);
    ARRAY_PUSH(&pane->bands,
               (Band){thread, .rows = 1, .depth = query_depth_in(pane->timeline, id, span),
                      .has_waiting = off_cpu_ns(&waiting) > 0});
    return ARRAY_LAST(&pane->bands);
}

/* Takes rows from `room` until the band has `rows`, or all that it wants. */
static void grow(const TimelinePane *pane, Band *band, int rows, int *room)
{
    int more = MIN(MIN(rows, wanted_rows(pane, band)) - band->rows, *room);
    band->rows += MAX(more, 0);
    *room -= MAX(more, 0);
}

static void add_pinned_bands(TimelinePane *pane, int *room)
{
    size_t first = pane->bands.count;
    for (size_t thread = 0; *room > 0 && thread < pane->threads.count; thread++) {
        if (thread != pane->thread && timeline_thread_choice(pane, thread).is_pinned) {
            add_band(pane, thread);
            --*room;
        }
    }
    int share = 1 + *room / (int)(pane->bands.count - first + 1);
    for (size_t i = first; share >= GLIMPSE_ROWS && i < pane->bands.count; i++)
        grow(pane, &pane->bands.items[i], share, room);
}

/* Adds neighbours, from `thread` on, until there is no room or `last` is passed. */
static void add_bands(TimelinePane *pane, size_t thread, size_t last, bool upward, int *room)
{
    for (; *room > 0 && thread < pane->threads.count && (upward ? thread >= last : thread <= last);
         thread = upward ? thread - 1 : thread + 1) {
        if (!timeline_thread_choice(pane, thread).is_pinned) {
            add_band(pane, thread);
            --*room;
        }
        pane->top_thread = MIN(pane->top_thread, thread);
    }
}

/* All get a glimpse or none, so that threads of one kind look alike. */
static bool give_glimpses(TimelinePane *pane, int *room)
{
    int needed = 0;
    ARRAY_EACH(band, &pane->bands)
        needed += MAX(MIN(wanted_rows(pane, band), GLIMPSE_ROWS) - band->rows, 0);
    if (needed > *room)
        return false;
    ARRAY_EACH(band, &pane->bands)
        grow(pane, band, GLIMPSE_ROWS, room);
    return true;
}

static void hand_out(TimelinePane *pane, int room)
{
    for (int before = room + 1; room > 0 && room < before;) {
        before = room;
        ARRAY_EACH(band, &pane->bands)
            grow(pane, band, band->rows + 1, &room);
    }
}

static void scroll_to_cursor(TimelinePane *pane, Band *band)
{
    uint32_t rows = (uint32_t)band->rows, depth = pane->call.depth;
    uint32_t margin = rows > GLIMPSE_ROWS;
    uint64_t first = pane->first_depth;
    if (pane->wants_children_shown)
        first = depth < rows / 2 ? 0 : subtract_or_zero(depth, MIN(CALLERS_SHOWN, (rows - 1) / 3));
    first = MIN(first, subtract_or_zero(depth, margin));
    first = MAX(first, subtract_or_zero(depth + 1 + margin, rows));
    first = MIN(first, subtract_or_zero((uint64_t)full_rows(band), rows));
    band->first_depth = pane->first_depth = (uint32_t)first;
    band->has_strip = first + rows < (uint32_t)full_rows(band) && depth + 1 < first + rows;
    pane->wants_children_shown = false;
}

/* The calls that last for the whole view are the first to go. */
static void choose_rows(const TimelinePane *pane, Band *band)
{
    uint32_t lacking = (uint32_t)(full_rows(band) - band->rows);
    if (lacking && band->rows > 1) {
        uint32_t outer = query_depth_throughout(
            pane->timeline, pane->threads.items[band->thread]->id, viewport_span(pane->view));
        band->first_depth = (uint32_t)MIN(lacking, subtract_or_zero(outer, 1));
    }
    band->has_strip = band->first_depth < lacking;
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const Band *)a)->thread, ((const Band *)b)->thread);
}

static void count_hidden_threads(TimelinePane *pane)
{
    pane->hidden_above = pane->thread;
    pane->hidden_below = pane->threads.count - 1 - pane->thread;
    ARRAY_EACH(band, &pane->bands) {
        pane->hidden_above -= band->thread < pane->thread;
        pane->hidden_below -= band->thread > pane->thread;
    }
}

/* Returns whether there is room for rules between the bands. */
static bool share_rows(TimelinePane *pane, int rows)
{
    int others = (int)MIN(pane->threads.count - 1, (size_t)rows), room = rows - 1;
    int least = MAX(LEAST_SELECTED_ROWS, rows / 3);
    grow(pane, add_band(pane, pane->thread), MAX(least, MIN(rows - others, rows * 2 / 3)), &room);
    add_pinned_bands(pane, &room);
    /* The last row then counts the threads that are left out. */
    room -= room > 0 && pane->threads.count - pane->bands.count > (size_t)room;

    size_t old_top = pane->top_thread;
    if (pane->wants_children_shown)
        old_top = subtract_or_zero(pane->thread, (uint64_t)room / 2);
    pane->top_thread = pane->thread;
    add_bands(pane, pane->thread - 1, old_top, true, &room);
    add_bands(pane, pane->thread + 1, SIZE_MAX, false, &room);
    add_bands(pane, pane->top_thread - 1, 0, true, &room);
    if (!give_glimpses(pane, &room)) {
        grow(pane, pane->bands.items, rows, &room);
        return false;
    }
    bool has_rules = room >= (int)pane->bands.count - 1;
    hand_out(pane, has_rules ? room - ((int)pane->bands.count - 1) : room);
    return has_rules;
}

void timeline_lay_out(TimelinePane *pane, int top, int rows)
{
    pane->bands.count = pane->hidden_above = pane->hidden_below = 0;
    if (!pane->threads.count || rows <= 0)
        return;
    bool has_rules = share_rows(pane, rows);
    count_hidden_threads(pane);
    ARRAY_SORT(&pane->bands, compare_threads);
    ARRAY_EACH(band, &pane->bands) {
        if (band->thread == pane->thread &&
            !timeline_thread_choice(pane, band->thread).is_collapsed)
            scroll_to_cursor(pane, band);
        else
            choose_rows(pane, band);
        band->has_rule = has_rules && band != pane->bands.items;
        band->y = top += band->has_rule;
        top += band->rows;
    }
}
