/* The Frames pane: the frame times of one set, their percentiles, and the worst frames. */
#include "engine/query/marks.h"
#include "tui/dialogs/dialogs.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/list.h"

#include <inttypes.h>

enum {
    SLOWEST_LISTED = 1000,
    SCALE_WIDTH = 10,
    BAR_X = 46,
    WIDEST_BAR = 4,
};

typedef struct {
    PANE_START;
    size_t set, set_count;
    const char *name;
    FrameList frames, slowest;
    FrameStats stats;
    bool in_order, has_chosen_set;
    List list;
    int chart_width, list_y;
} FramesPane;

static void destroy(void *context)
{
    FramesPane *pane = context;
    ARRAY_FREE(&pane->frames);
    ARRAY_FREE(&pane->slowest);
}

static const FrameList *rows_of(const FramesPane *pane)
{
    return pane->in_order ? &pane->frames : &pane->slowest;
}

/* NULL if there is none. */
static const Frame *selected(const FramesPane *pane)
{
    return pane->list.count ? &rows_of(pane)->items[pane->list.cursor] : NULL;
}

static uint32_t selected_number(const FramesPane *pane)
{
    return selected(pane) ? selected(pane)->number : 0;
}

/* Goes to the first row if the frame is not listed. */
static void select_number(FramesPane *pane, uint32_t number)
{
    const FrameList *rows = rows_of(pane);
    list_set_count(&pane->list, rows->count);
    list_move_to(&pane->list, 0);
    ARRAY_EACH(frame, rows)
        if (frame->number == number)
            list_move_to(&pane->list, (size_t)(frame - rows->items));
}

/* The first set, if there is no main one. */
static size_t main_set(const Marks *marks)
{
    ARRAY_EACH(set, &marks->frame_sets)
        if (!*set->name)
            return (size_t)(set - marks->frame_sets.items);
    return 0;
}

static void load(FramesPane *pane, uint32_t number)
{
    Timeline *timeline = pane->shared->view->timeline;
    ARRAY_FREE(&pane->frames);
    ARRAY_FREE(&pane->slowest);
    const Marks *marks = timeline_hold_marks(timeline);
    pane->set_count = marks->frame_sets.count;
    if (!pane->has_chosen_set)
        pane->set = main_set(marks);
    if (pane->set_count) {
        const FrameSet *set = &marks->frame_sets.items[pane->set %= pane->set_count];
        pane->name = frame_set_name(set);
        pane->frames = query_frames(set, timeline_pane_range(pane->shared));
    }
    timeline_release_marks(timeline);
    pane->stats = query_frame_stats(&pane->frames);
    pane->slowest = query_slowest_frames(&pane->frames, SLOWEST_LISTED);
    select_number(pane, number);
}

static void update(void *context, unsigned changes)
{
    FramesPane *pane = context;
    if (changes & CHANGED_PROFILE) /* a cursor that was left on the worst frame stays on it */
        load(pane, changes & CHANGED_TRACE || !pane->list.cursor ? 0 : selected_number(pane));
}

static Role role_of_frame(const FramesPane *pane, uint64_t duration_ns, Role ordinary)
{
    uint64_t p50_ns = pane->stats.p50_ns;
    return duration_ns > p50_ns * 2       ? ROLE_HOT
           : duration_ns > p50_ns * 3 / 2 ? ROLE_WARM
                                          : ordinary;
}

static void draw_summary(const FramesPane *pane, Canvas canvas)
{
    const FrameStats *stats = &pane->stats;
    int x = canvas_text_squeezed(canvas, 1, 0, canvas.width / 2, ROLE_TITLE, pane->name);
    x = canvas_textf(canvas, x + 2, 0, ROLE_TEXT, "%" PRIu64 " frames", stats->count);
    if (stats->mean_ns)
        x = canvas_textf(canvas, x + 2, 0, ROLE_TEXT, "%.1f a second",
                         1e9 / (double)stats->mean_ns);
    if (pane->set_count > 1)
        canvas_textf(canvas, x + 2, 0, ROLE_DIM, "set %zu of %zu", pane->set + 1, pane->set_count);
    const struct {
        const char *label;
        uint64_t ns;
    } figures[] = {{"p50", stats->p50_ns}, {"p90", stats->p90_ns},   {"p99", stats->p99_ns},
                   {"max", stats->max_ns}, {"mean", stats->mean_ns}, {"min", stats->min_ns}};
    x = 1;
    for (size_t i = 0; i < COUNT_OF(figures) && x + 12 <= canvas.width; i++) {
        x = canvas_text(canvas, x, 1, ROLE_DIM, figures[i].label);
        x = canvas_text(canvas, x + 1, 1, ROLE_STRONG, format_duration(figures[i].ns).text) + 2;
    }
}

/* The slowest of the frames that a column of the chart stands for. */
static const Frame *frame_at(const FramesPane *pane, int x)
{
    size_t count = pane->frames.count, width = (size_t)pane->chart_width;
    const Frame *slowest = &pane->frames.items[(size_t)x * count / width];
    for (const Frame *frame = slowest; frame < pane->frames.items + (x + 1) * count / width;
         frame++)
        if (frame->duration_ns > slowest->duration_ns)
            slowest = frame;
    return slowest;
}

static void draw_chart(FramesPane *pane, Canvas canvas)
{
    Canvas scale = canvas_take_left(&canvas, SCALE_WIDTH);
    Canvas marker = canvas_take_bottom(&canvas, 1);
    canvas_text_right(scale, SCALE_WIDTH - 2, 0, ROLE_DIM,
                      format_duration(pane->stats.max_ns).text);
    canvas_text_right(scale, SCALE_WIDTH - 2, canvas.height - 1, ROLE_DIM, "0");
    canvas_fill(canvas_part(scale, SCALE_WIDTH - 1, 0, 1, canvas.height), ROLE_BORDER, "│");
    pane->chart_width = (int)MIN((size_t)MAX(canvas.width - 1, 0), pane->frames.count * WIDEST_BAR);
    for (int x = 0; x < pane->chart_width; x++) {
        uint64_t duration_ns = frame_at(pane, x)->duration_ns;
        timeline_draw_level(canvas, x, role_of_frame(pane, duration_ns, ROLE_BAR),
                            share_of(duration_ns, pane->stats.max_ns), true);
    }
    size_t index = selected_number(pane) - pane->frames.items[0].number;
    size_t column = ((index + 1) * (size_t)pane->chart_width - 1) / pane->frames.count;
    canvas_text(marker, pane->chart_width ? (int)column : 0, 0, ROLE_KEY, "▲");
}

static void draw_row(const FramesPane *pane, Canvas row, const Frame *frame)
{
    Role role = role_of_frame(pane, frame->duration_ns, ROLE_TEXT);
    canvas_textf(row, 1, 0, ROLE_TEXT, "%8" PRIu32, frame->number);
    canvas_text_right(row, 20, 0, role, format_duration(frame->duration_ns).text);
    canvas_textf(row, 21, 0, role, "%8.1f×", share_of(frame->duration_ns, pane->stats.p50_ns));
    canvas_textf(row, 31, 0, ROLE_DIM, "%11.6f s", (double)frame->start_ns / 1e9);
    draw_bar(canvas_part(row, BAR_X, 0, row.width - BAR_X - 2, 1),
             role_of_frame(pane, frame->duration_ns, ROLE_BAR),
             share_of(frame->duration_ns, pane->stats.max_ns));
}

static void draw(void *context, Canvas canvas)
{
    FramesPane *pane = context;
    if (!pane->frames.count) {
        draw_explanation(
            canvas, "there is no whole frame here",
            "a frame runs from one frame mark of callsight.h to the next, and must lie "
            "within the time range");
        return;
    }
    int height = canvas.height;
    draw_summary(pane, canvas_take_top(&canvas, 2));
    draw_chart(pane, canvas_take_top(&canvas, height / 3));
    Canvas heading = canvas_take_top(&canvas, 1);
    canvas_text(heading, 4, 0, pane->in_order ? ROLE_SORTED : ROLE_HEADING, "frame");
    canvas_text(heading, 12, 0, pane->in_order ? ROLE_HEADING : ROLE_SORTED, "duration");
    canvas_text(heading, 24, 0, ROLE_HEADING, "of p50         start");
    canvas_text(heading, BAR_X, 0, ROLE_DIM, pane->in_order ? "in order" : "slowest first");
    pane->list_y = height - canvas.height;
    list_layout(&pane->list, canvas);
    for (size_t row = pane->list.top; row < list_end(&pane->list); row++)
        draw_row(pane, canvas_row(canvas, (int)(row - pane->list.top)), &rows_of(pane)->items[row]);
    list_draw_cursor(&pane->list, canvas, browser_has_focus(pane->browser));
}

static void open_frame(const FramesPane *pane, const Frame *frame)
{
    if (frame)
        timeline_pane_open_at(pane->browser, frame->thread, frame->start_ns, frame->duration_ns);
}

static void turn_order(FramesPane *pane)
{
    uint32_t number = selected_number(pane);
    pane->in_order = !pane->in_order;
    select_number(pane, number);
}

static bool handle(void *context, Action action)
{
    FramesPane *pane = context;
    if (action == ACTION_OPEN) {
        open_frame(pane, selected(pane));
    } else if (action == ACTION_SLOWEST_CALL) {
        open_frame(pane, pane->slowest.items);
    } else if (action == ACTION_TOGGLE) {
        turn_order(pane);
    } else if ((action == ACTION_LEFT || action == ACTION_RIGHT) && pane->set_count > 1) {
        pane->has_chosen_set = true;
        pane->set += action == ACTION_RIGHT ? 1 : pane->set_count - 1;
        load(pane, 0);
    } else {
        return list_handle(&pane->list, action);
    }
    return true;
}

static bool mouse(void *context, Mouse event)
{
    FramesPane *pane = context;
    int x = event.x - SCALE_WIDTH;
    if (event.kind != MOUSE_CLICK || !pane->frames.count)
        return false;
    if (event.y >= pane->list_y)
        return list_click(&pane->list, event.y - pane->list_y);
    if (x >= 0 && x < pane->chart_width) {
        pane->in_order = true;
        select_number(pane, frame_at(pane, x)->number);
    }
    return true;
}

static const Hint *hints(void *context)
{
    static const Hint list[] = {{ACTION_RIGHT, "next set"},
                                {ACTION_OPEN, "open in the timeline"},
                                {ACTION_SLOWEST_CALL, "worst frame"},
                                {ACTION_TOGGLE, "turn the order"},
                                {0}};
    return list + (((FramesPane *)context)->set_count < 2);
}

static bool has_frames(const Marks *marks)
{
    return marks->frame_sets.count > 0;
}

const Pane pane_frames = {
    .name = "frames",
    .title = "Frames",
    .needs = CAN_SHOW_TIMELINE,
    .size = sizeof(FramesPane),
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .needs_marks = has_frames,
};
