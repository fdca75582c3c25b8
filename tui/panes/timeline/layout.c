/* Shares the rows of the Timeline pane out among the threads. The selected thread comes first, and
 * only threads that get a row are looked at. */
#include "tui/panes/timeline/timeline.h"

#include "engine/base/units.h"

enum {
    GLIMPSE_ROWS = 3, /* of a thread that is not selected, while rows are scarce */
    LEAST_SELECTED_ROWS = 6,
    CALLERS_SHOWN = 2, /* above a call that was jumped to */
};

static int wanted_rows(const Band *band)
{
    return (int)MAX(band->depth + band->has_waiting, 1);
}

static Band band_of(const TimelinePane *pane, size_t thread)
{
    ThreadId id = pane->threads.items[thread]->id;
    TimeSpan span = viewport_span(pane->view);
    Amounts waiting = query_waiting(pane->timeline, id, span);
    Band band = {thread, .depth = query_depth_in(pane->timeline, id, span),
                 .has_waiting = off_cpu_ns(&waiting) > 0};
    band.rows = MIN(wanted_rows(&band), GLIMPSE_ROWS);
    return band;
}

/* Adds neighbours, from `thread` on, until one does not fit or `last` is passed. */
static int add_bands(TimelinePane *pane, size_t thread, size_t last, bool upward, int room)
{
    for (; room > 0 && thread < pane->threads.count && (upward ? thread >= last : thread <= last);
         thread = upward ? thread - 1 : thread + 1) {
        Band band = band_of(pane, thread);
        band.rows = MIN(band.rows, room);
        room -= band.rows;
        ARRAY_PUSH(&pane->bands, band);
        pane->top_thread = MIN(pane->top_thread, thread);
    }
    return room;
}

static void hand_out(TimelinePane *pane, int room)
{
    for (int before = room + 1; room > 0 && room < before;) {
        before = room;
        ARRAY_EACH(band, &pane->bands) {
            if (room > 0 && band->rows < wanted_rows(band)) {
                band->rows++;
                room--;
            }
        }
    }
}

static void scroll_to_cursor(TimelinePane *pane, Band *band)
{
    uint32_t rows = (uint32_t)band->rows, depth = pane->call.depth;
    uint32_t margin = rows > GLIMPSE_ROWS;
    uint64_t first = pane->first_depth;
    if (pane->wants_children_shown)
        first = depth < rows / 2 ? 0 : subtract_or_zero(depth, CALLERS_SHOWN);
    first = MIN(first, subtract_or_zero(depth, margin));
    first = MAX(first, subtract_or_zero(depth + 1 + margin, rows));
    first = MIN(first, subtract_or_zero((uint64_t)wanted_rows(band), rows));
    band->first_depth = pane->first_depth = (uint32_t)first;
    pane->wants_children_shown = false;
}

static int compare_threads(const void *a, const void *b)
{
    return COMPARE(((const Band *)a)->thread, ((const Band *)b)->thread);
}

void timeline_lay_out(TimelinePane *pane, int top, int rows)
{
    pane->bands.count = 0;
    if (!pane->threads.count || rows <= 0)
        return;
    Band selected = band_of(pane, pane->thread);
    selected.rows = MIN(wanted_rows(&selected), MAX(rows * 2 / 3, MIN(rows, LEAST_SELECTED_ROWS)));
    ARRAY_PUSH(&pane->bands, selected);

    size_t old_top = pane->top_thread;
    pane->top_thread = pane->thread;
    int room = add_bands(pane, pane->thread - 1, old_top, true, rows - selected.rows);
    room = add_bands(pane, pane->thread + 1, SIZE_MAX, false, room);
    room = add_bands(pane, pane->top_thread - 1, 0, true, room);
    bool has_rules = room >= (int)pane->bands.count - 1;
    hand_out(pane, has_rules ? room - ((int)pane->bands.count - 1) : room);

    scroll_to_cursor(pane, &pane->bands.items[0]);
    ARRAY_SORT(&pane->bands, compare_threads);
    ARRAY_EACH(band, &pane->bands) {
        band->has_rule = has_rules && band != pane->bands.items;
        band->y = top += band->has_rule;
        top += band->rows;
    }
}
