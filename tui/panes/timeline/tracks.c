/* The rows of the Timeline pane that belong to no thread: the time axis, snapshots, frames,
 * messages and plots. */
#include "tui/panes/timeline/timeline.h"

#include "engine/query/marks.h"
#include "tui/dialogs/dialogs.h"

#include <inttypes.h>
#include <math.h>

enum {
    COLUMNS_A_GUIDE = 8, /* frames that are narrower get no line through the chart */
    ROWS_A_FRAME_SET = 14,
    TALL_CHART = 28,
};

/* With as many decimals as tell ticks `step_ns` apart. */
static Figure format_tick(uint64_t ns, uint64_t step_ns, uint64_t last_ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    uint64_t unit_ns = 1;
    for (; unit + 1 < COUNT_OF(units) && last_ns >= unit_ns * 1000; unit++)
        unit_ns *= 1000;
    int decimals = 0;
    for (uint64_t digit_ns = unit_ns; digit_ns > step_ns; digit_ns /= 10)
        decimals++;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, (double)ns / (double)unit_ns,
             units[unit]);
    return figure;
}

/* The smallest of 1, 2, 5, 10, 20... that leaves room for the labels. */
static uint64_t tick_step(Viewport view)
{
    static const uint64_t multiples[] = {1, 2, 5};
    uint64_t last_ns = viewport_span(view).to_ns;
    for (uint64_t power = 1;; power *= 10) {
        for (size_t i = 0; i < COUNT_OF(multiples); i++) {
            uint64_t step_ns = power * multiples[i];
            int needed = text_width(format_tick(last_ns, step_ns, last_ns).text) + 4;
            if (step_ns > view.length_ns / 2 ||
                share_of(step_ns, view.length_ns) * view.columns >= needed)
                return step_ns;
        }
    }
}

static bool is_on_screen(Viewport view, int column)
{
    return column >= 0 && column < view.columns;
}

static void draw_early_end(const TimelinePane *pane, Canvas row)
{
    uint64_t end_ns = pane->shared->view->whole->info.timeline_end_ns;
    if (!end_ns || end_ns > viewport_span(pane->view).to_ns)
        return;
    const char *label = "▏timeline ends; totals go on ";
    int x = MAX(viewport_column(pane->view, end_ns), 0);
    if (x + text_width(label) > row.width) {
        label = " timeline ends; totals go on▕";
        x = MIN(x + 1, row.width) - text_width(label);
    }
    canvas_text(row, x, 0, ROLE_WARM, label);
}

void timeline_draw_axis(const TimelinePane *pane, Canvas row)
{
    Viewport view = pane->view;
    TimeSpan span = viewport_span(view);
    canvas_textf(canvas_take_left(&row, pane->gutter), 1, 0, ROLE_STRONG, "%s",
                 format_duration(view.length_ns).text);
    uint64_t step_ns = tick_step(view);
    for (uint64_t tick = span.from_ns / step_ns; tick <= span.to_ns / step_ns; tick++) {
        int x = viewport_column(view, tick * step_ns);
        Figure label = format_tick(tick * step_ns, step_ns, span.to_ns);
        if (x < 0)
            continue;
        canvas_text(row, x, 0, ROLE_DIM, "▏");
        if (x + 1 + text_width(label.text) <= row.width)
            canvas_text(row, x + 1, 0, ROLE_DIM, label.text);
    }
    draw_early_end(pane, row);
    if (!pane->range.from_ns && pane->range.to_ns == UINT64_MAX)
        return;
    int first = viewport_column(view, pane->range.from_ns);
    int last = viewport_column(view, pane->range.to_ns);
    canvas_highlight(canvas_part(row, first, 0, last - first + 1, 1), ROLE_MARKED);
    canvas_text(canvas_part(row, first, 0, 1, 1), 0, 0, ROLE_FILTER, "[");
    canvas_text(canvas_part(row, last, 0, 1, 1), 0, 0, ROLE_FILTER, "]");
}

/* Takes rows off the top, names them, and returns the part beside the gutter. */
static Canvas take_track(const TimelinePane *pane, Canvas *canvas, int rows, const char *name)
{
    Canvas track = canvas_take_top(canvas, rows);
    Canvas gutter = canvas_take_left(&track, pane->gutter);
    canvas_fill(canvas_take_right(&gutter, 1), ROLE_BORDER, "│");
    canvas_text_squeezed(gutter, 1, 0, gutter.width - 1, ROLE_DIM, name);
    return track;
}

/* A marker, with as much of its text as fits before column `end`. */
static void draw_marker(Canvas row, int x, int end, Style style, const char *glyph,
                        const char *text)
{
    canvas_text(row, x, 0, style, glyph);
    if (end - x > 5)
        canvas_text(canvas_part(row, 0, 0, end - 1, 1), x + 1, 0, style, text);
}

static void draw_snapshots(const TimelinePane *pane, Canvas row)
{
    ARRAY_EACH(snapshot, &pane->shared->view->whole->info.snapshots) {
        int x = viewport_column(pane->view, snapshot->trigger_ns);
        if (!is_on_screen(pane->view, x))
            continue;
        /* A trigger ends its snapshot, so the room is on its left. */
        char *text = string_format("%" PRIu32 ": %s ", snapshot->number, snapshot->reason);
        canvas_text(row, x, 0, ROLE_WARM, "◆");
        canvas_text(row, x >= text_width(text) ? x - text_width(text) : x + 2, 0, ROLE_WARM, text);
        free(text);
    }
}

static void draw_frame(Canvas row, int start, int end, uint64_t duration_ns)
{
    Canvas cell = canvas_part(row, start, 0, end - start, 1);
    Figure duration = format_duration(duration_ns);
    canvas_fill(cell, ROLE_BORDER, "─");
    if (text_width(duration.text) + 1 < cell.width)
        canvas_text(cell, (cell.width - text_width(duration.text) + 1) / 2, 0, ROLE_TEXT,
                    duration.text);
}

/* Steps by column, not by frame. */
static void draw_frames(Viewport view, Canvas row, const FrameSet *set)
{
    for (size_t i = first_frame_mark_from(set, view.from_ns); i < set->marks.count;) {
        const FrameMark *mark = &set->marks.items[i];
        int x = viewport_column(view, mark->time_ns);
        if (frame_ends_at(set, i))
            draw_frame(row, viewport_column(view, mark[-1].time_ns) + 1, x,
                       mark->time_ns - mark[-1].time_ns);
        if (x == view.columns)
            break;
        size_t next = MAX(i + 1, first_frame_mark_from(set, viewport_time(view, x + 1)));
        const char *glyph = mark->kind == MARK_FRAME_BEGIN ? "├"
                            : mark->kind == MARK_FRAME_END ? "┤"
                                                           : "┼";
        canvas_text(row, x, 0, ROLE_DIM, next > i + 1 ? "╫" : glyph);
        i = next;
    }
}

static void draw_guides(Viewport view, Canvas chart, const FrameSet *set)
{
    size_t first = first_frame_mark_from(set, view.from_ns);
    size_t end = first_frame_mark_from(set, viewport_span(view).to_ns + 1);
    for (size_t i = first; i < end && end - first <= (size_t)view.columns / COLUMNS_A_GUIDE; i++)
        canvas_fill(canvas_part(chart, viewport_column(view, set->marks.items[i].time_ns), 0, 1,
                                chart.height),
                    ROLE_BORDER, "┊");
}

static void draw_messages(Viewport view, Canvas row, const Marks *marks)
{
    size_t count = marks->messages.count;
    for (size_t i = first_message_from(marks, view.from_ns), next; i < count; i = next) {
        const Message *message = &marks->messages.items[i];
        int x = viewport_column(view, message->time_ns);
        if (x == view.columns)
            break;
        next = MAX(i + 1, first_message_from(marks, viewport_time(view, x + 1)));
        int end = next < count ? viewport_column(view, marks->messages.items[next].time_ns)
                               : view.columns;
        char *several = string_format("%s messages", format_count(next - i).text);
        draw_marker(row, x, end, style_tinted(ROLE_KEY, message->color), "▼",
                    next > i + 1 ? several : message_text(marks, message));
        free(several);
    }
}

void timeline_draw_level(Canvas chart, int x, Style style, double share, bool is_filled)
{
    static const char *const tops[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const lines[] = {"⣀", "⠤", "⠒", "⠉"};
    int eighths = (int)lround(fmin(fmax(share, 0), 1) * MAX(chart.height * 8 - 1, 0));
    int y = chart.height - 1 - eighths / 8;
    if (is_filled)
        canvas_fill(canvas_part(chart, x, y, 1, chart.height), style, "█");
    canvas_text(chart, x, y, style, is_filled ? tops[eighths % 8] : lines[eighths % 8 / 2]);
}

/* Scaled to what is on screen. Below its name stands the top of that scale. */
static void draw_plot(const TimelinePane *pane, Canvas *canvas, int rows, const Plot *plot)
{
    Canvas gutter = canvas_part(*canvas, 0, 0, pane->gutter - 1, rows);
    Canvas track = take_track(pane, canvas, rows, plot->name);
    double *values = memory_alloc((size_t)pane->view.columns, sizeof *values);
    query_plot_columns(plot, pane->view, values);
    double low = plot->style.fill ? 0 : INFINITY, high = -INFINITY;
    for (int x = 0; x < pane->view.columns; x++) {
        low = fmin(low, values[x]);
        high = fmax(high, values[x]);
    }
    for (int x = 0; x < pane->view.columns; x++)
        if (!isnan(values[x]))
            timeline_draw_level(track, x, style_tinted(ROLE_BAR, plot->color),
                                high > low ? (values[x] - low) / (high - low) : 0,
                                plot->style.fill);
    free(values);
    if (isfinite(high))
        canvas_textf(gutter, 1, 1, ROLE_TEXT, "↑%s",
                     format_plot_value(plot->style.format, high).text);
}

const Plot *timeline_plot_at(const TimelinePane *pane, const Marks *marks, size_t index)
{
    if (index < marks->plots.count)
        return &marks->plots.items[index];
    const MemoryStats *memory = &pane->shared->view->whole->memory;
    index -= marks->plots.count;
    return index < memory->heaps.count ? &memory->heaps.items[index].plot : NULL;
}

static bool shows_plot(const TimelinePane *pane, const Plot *plot, size_t index)
{
    return plot->count && !(index < pane->hidden_plots.count && pane->hidden_plots.items[index]);
}

static void draw_plots(const TimelinePane *pane, Canvas *canvas, const Marks *marks)
{
    int rows = canvas->height >= TALL_CHART ? 3 : 2;
    int room = pane->threads.count ? canvas->height * 2 / 5 : canvas->height;
    const Plot *plot;
    for (size_t i = 0; room >= rows && (plot = timeline_plot_at(pane, marks, i)); i++) {
        if (shows_plot(pane, plot, i)) {
            draw_plot(pane, canvas, rows, plot);
            room -= rows;
        }
    }
}

void timeline_draw_tracks(const TimelinePane *pane, Canvas *canvas)
{
    Viewport view = pane->view;
    if (pane->shared->view->whole->info.snapshots.count)
        draw_snapshots(pane, take_track(pane, canvas, 1, "triggers"));
    const Marks *marks = timeline_hold_marks(pane->timeline);
    size_t sets = MIN(marks->frame_sets.count, 1 + (size_t)canvas->height / ROWS_A_FRAME_SET);
    for (const FrameSet *set = marks->frame_sets.items; sets--; set++)
        draw_frames(view, take_track(pane, canvas, 1, frame_set_name(set)), set);
    if (marks->messages.count)
        draw_messages(view, take_track(pane, canvas, 1, "messages"), marks);
    draw_plots(pane, canvas, marks);
    Canvas chart = canvas_part(*canvas, pane->gutter, 0, view.columns, canvas->height);
    if (marks->frame_sets.count)
        draw_guides(view, chart, marks->frame_sets.items);
    timeline_release_marks(pane->timeline);
    if (pane->has_moment)
        canvas_fill(canvas_part(chart, viewport_column(view, pane->moment_ns), 0, 1, chart.height),
                    ROLE_KEY, "│");
}

static void take_plot_choice(void *context, const Choice *choices, size_t count)
{
    TimelinePane *pane = context;
    ARRAY_EXTEND(&pane->hidden_plots, count);
    for (size_t i = 0; i < count; i++)
        pane->hidden_plots.items[i] = !choices[i].is_ticked;
}

void timeline_choose_plots(TimelinePane *pane)
{
    Picker picker = {"Plots", pane, .pick_many = take_plot_choice};
    const Marks *marks = timeline_hold_marks(pane->timeline);
    const Plot *plot;
    for (size_t i = 0; (plot = timeline_plot_at(pane, marks, i)); i++)
        picker_add(&picker, plot->name, NULL)->is_ticked = shows_plot(pane, plot, i);
    timeline_release_marks(pane->timeline);
    if (picker.choices.count)
        browser_pick(pane->browser, &picker);
    else
        browser_say(pane->browser, "This trace has no plots; callsight.h can add them");
}
