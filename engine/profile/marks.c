/* Collects frames, plots and messages. */
#include "engine/profile/marks.h"

#include "engine/base/utf8.h"

#include <inttypes.h>
#include <math.h>

/* Frame marks, points and messages all begin with their time. */
static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool is_in_order(const char *items, size_t count, size_t size)
{
    for (size_t i = 1; i < count; i++)
        if (compare_times(items + (i - 1) * size, items + i * size) > 0)
            return false;
    return true;
}

/* Merges the new items into the settled ones, so that following a run costs what is new. */
static void settle(void *array, size_t count, size_t size, size_t *settled)
{
    char *items = array;
    size_t old = *settled, fresh = count - old;
    *settled = count;
    if (!fresh)
        return;
    char *tail = memory_copy(items + old * size, fresh * size);
    if (!is_in_order(tail, fresh, size))
        qsort(tail, fresh, size, compare_times);
    while (fresh) {
        char *to = items + (old + fresh - 1) * size;
        if (old && compare_times(items + (old - 1) * size, tail + (fresh - 1) * size) > 0)
            memcpy(to, items + --old * size, size);
        else
            memcpy(to, tail + --fresh * size, size);
    }
    free(tail);
}

#define SETTLE(array, settled)                                                                     \
    settle((array)->items, (array)->count, sizeof *(array)->items, settled)

/* The index of a name; `count` for a new one; NO_ID if there is no room for it. */
static uint32_t index_of_name(Marks *marks, IdMap *names, const char *name, size_t count)
{
    uint32_t index = id_map_get(names, (uintptr_t)name);
    if (index != NO_ID)
        return index;
    if (count == MAX_MARK_NAMES) {
        marks->nameless_marks++;
        return NO_ID;
    }
    id_map_put(names, (uintptr_t)name, (uint32_t)count);
    return (uint32_t)count;
}

static FrameSet *frame_set_named(Marks *marks, const char *name)
{
    uint32_t set = index_of_name(marks, &marks->frame_sets_by_name, name, marks->frame_sets.count);
    if (set == NO_ID)
        return NULL;
    if (set == marks->frame_sets.count)
        ARRAY_PUSH(&marks->frame_sets, (FrameSet){.name = name});
    return &marks->frame_sets.items[set];
}

static void add_frame_mark(Marks *marks, const char *name, FrameMark mark)
{
    if (marks->frame_mark_count == MAX_FRAME_MARKS) {
        marks->frame_marks_left_out++;
        return;
    }
    FrameSet *set = frame_set_named(marks, name);
    if (!set)
        return;
    ARRAY_PUSH(&set->marks, mark);
    marks->frame_mark_count++;
}

static Plot *plot_named(Marks *marks, const char *name)
{
    uint32_t plot = index_of_name(marks, &marks->plots_by_name, name, marks->plots.count);
    if (plot == NO_ID)
        return NULL;
    if (plot == marks->plots.count)
        ARRAY_PUSH(&marks->plots, (Plot){.name = name, .stride = 1, .style.fill = true});
    return &marks->plots.items[plot];
}

static void end_run(Marks *marks, Plot *plot)
{
    if (!plot->run_length)
        return;
    PlotPoint low = plot->run_low, high = plot->run_high;
    bool rises = low.time_ns <= high.time_ns;
    ARRAY_PUSH(&plot->points, rises ? low : high);
    marks->point_count++;
    if (low.value < high.value) {
        ARRAY_PUSH(&plot->points, rises ? high : low);
        marks->point_count++;
    }
    plot->run_length = 0;
}

static void add_to_run(Marks *marks, Plot *plot, PlotPoint point, uint64_t stride)
{
    if (!plot->run_length || point.value < plot->run_low.value)
        plot->run_low = point;
    if (!plot->run_length || point.value > plot->run_high.value)
        plot->run_high = point;
    if (++plot->run_length >= stride)
        end_run(marks, plot);
}

/* Halves the plot that has the most points. */
static void thin_largest_plot(Marks *marks)
{
    Plot *plot = marks->plots.items;
    ARRAY_EACH(other, &marks->plots)
        if (other->points.count > plot->points.count)
            plot = other;
    end_run(marks, plot);
    SETTLE(&plot->points, &plot->settled);
    PlotPoint *points = plot->points.items;
    size_t count = plot->points.count;
    memset(&plot->points, 0, sizeof plot->points);
    marks->point_count -= count;
    for (size_t i = 0; i < count; i++)
        add_to_run(marks, plot, points[i], 4);
    end_run(marks, plot);
    free(points);
    plot->settled = plot->points.count;
    plot->stride = MAX(plot->stride * 2, 4);
}

static void add_point(Marks *marks, const char *name, PlotPoint point)
{
    Plot *plot = plot_named(marks, name);
    if (!plot || !isfinite(point.value))
        return;
    plot->min = plot->count ? MIN(plot->min, point.value) : point.value;
    plot->max = plot->count ? MAX(plot->max, point.value) : point.value;
    plot->sum += point.value;
    plot->count++;
    if (point.time_ns >= plot->last.time_ns)
        plot->last = point;
    add_to_run(marks, plot, point, plot->stride);
    if (marks->point_count > MAX_PLOT_POINTS)
        thin_largest_plot(marks);
}

static void set_style(Marks *marks, const char *name, const Mark *mark)
{
    Plot *plot = plot_named(marks, name);
    if (!plot)
        return;
    plot->style = mark->style;
    plot->color = mark->color;
}

static void add_message(Marks *marks, ThreadId thread, uint64_t time, const Mark *mark)
{
    marks->message_count++;
    if (marks->messages.count == MAX_MESSAGES || marks->texts.length >= MAX_MESSAGE_BYTES)
        return;
    ARRAY_PUSH(&marks->messages,
               (Message){time, (uint32_t)marks->texts.length, mark->color, thread});
    text_add_printable(&marks->texts, mark->text, mark->text_length);
    text_add_bytes(&marks->texts, "", 1);
}

static void add_mark(Marks *marks, ThreadId thread, uint64_t time, const Mark *mark)
{
    const char *name = mark->name && *mark->name ? mark->name : "";
    switch (mark->kind) {
    case MARK_FRAME:
    case MARK_FRAME_BEGIN:
    case MARK_FRAME_END:
        add_frame_mark(marks, name, (FrameMark){time, thread, mark->kind});
        break;
    case MARK_PLOT:
        add_point(marks, name, (PlotPoint){time, mark->number});
        break;
    case MARK_PLOT_STYLE:
        set_style(marks, name, mark);
        break;
    case MARK_MESSAGE:
        add_message(marks, thread, time, mark);
        break;
    default:
        return;
    }
    marks->added++;
}

static void add_frame_totals(FrameSet *set, const SeriesTotals *series)
{
    SeriesTotals *totals = &set->totals;
    totals->min = totals->count ? MIN(totals->min, series->min) : series->min;
    totals->max = totals->count ? MAX(totals->max, series->max) : series->max;
    totals->sum += series->sum;
    totals->count += series->count;
}

static void add_plot_totals(Plot *plot, const SeriesTotals *series)
{
    plot->style = series->style;
    plot->min = plot->count ? MIN(plot->min, series->min) : series->min;
    plot->max = plot->count ? MAX(plot->max, series->max) : series->max;
    plot->sum += series->sum;
    plot->count += series->count;
    plot->last.value = series->last;
}

void marks_add_totals(Marks *marks, const ThreadTotals *totals)
{
    for (size_t i = 0; i < totals->series_count; i++) {
        const SeriesTotals *series = &totals->series[i];
        FrameSet *set = series->is_frames ? frame_set_named(marks, series->name) : NULL;
        Plot *plot = series->is_frames ? NULL : plot_named(marks, series->name);
        if (set && series->min >= 0 && series->min <= series->max && series->max <= series->sum &&
            series->sum < 0x1p63)
            add_frame_totals(set, series);
        if (plot && isfinite(series->min) && isfinite(series->max))
            add_plot_totals(plot, series);
        marks->added++;
    }
}

void marks_add(Marks *marks, const StepBatch *batch)
{
    if (!batch->mark_count)
        return;
    for (const CallStep *step = batch->steps; step < batch->steps + batch->count; step++)
        if (step->kind == STEP_MARK)
            add_mark(marks, batch->thread, step->time, &batch->marks[step->id]);
}

void marks_settle(Marks *marks)
{
    ARRAY_EACH(set, &marks->frame_sets)
        SETTLE(&set->marks, &set->settled);
    ARRAY_EACH(plot, &marks->plots) {
        end_run(marks, plot);
        SETTLE(&plot->points, &plot->settled);
    }
    SETTLE(&marks->messages, &marks->settled_messages);
}

void marks_free(Marks *marks)
{
    ARRAY_EACH(set, &marks->frame_sets)
        ARRAY_FREE(&set->marks);
    ARRAY_EACH(plot, &marks->plots)
        ARRAY_FREE(&plot->points);
    ARRAY_FREE(&marks->frame_sets);
    ARRAY_FREE(&marks->plots);
    ARRAY_FREE(&marks->messages);
    id_map_free(&marks->frame_sets_by_name);
    id_map_free(&marks->plots_by_name);
    text_free(&marks->texts);
    *marks = (Marks){0};
}

const char *message_text(const Marks *marks, const Message *message)
{
    return marks->texts.data + message->text;
}

void marks_notices(const Marks *marks, StringList *notices)
{
    if (marks->frame_marks_left_out)
        string_list_addf(notices,
                         "%" PRIu64 " frame marks beyond the first %d are left out; "
                         "--from shows later ones",
                         marks->frame_marks_left_out, MAX_FRAME_MARKS);
    if (marks->message_count > marks->messages.count)
        string_list_addf(notices,
                         "%" PRIu64 " messages beyond the first %zu are left out; "
                         "--from shows later ones",
                         marks->message_count - marks->messages.count, marks->messages.count);
    if (marks->nameless_marks)
        string_list_addf(notices,
                         "%" PRIu64 " marks are left out, as they name more than %d plots or "
                         "frame sets",
                         marks->nameless_marks, MAX_MARK_NAMES);
}
