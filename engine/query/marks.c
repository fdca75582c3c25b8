/* Frame times, plot values by column, and searches of the messages. */
#include "engine/query/marks.h"

#include "engine/base/hash.h"

#include <math.h>
#include <stdio.h>

/* The items begin with their time, and are in order. */
static size_t first_from(const void *items, size_t count, size_t size, uint64_t ns)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)((const char *)items + middle * size) < ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#define FIRST_FROM(array, ns) first_from((array)->items, (array)->count, sizeof *(array)->items, ns)

size_t first_frame_mark_from(const FrameSet *set, uint64_t ns)
{
    return FIRST_FROM(&set->marks, ns);
}

bool frame_set_has_only_totals(const FrameSet *set)
{
    return set->totals.count && !set->marks.count;
}

FrameStats query_frame_set_stats(const FrameSet *set)
{
    if (frame_set_has_only_totals(set))
        return (FrameStats){.count = set->totals.count,
                            .mean_ns = (uint64_t)(set->totals.sum / (double)set->totals.count),
                            .min_ns = (uint64_t)set->totals.min,
                            .max_ns = (uint64_t)set->totals.max};
    FrameList frames = query_frames(set, ALL_TIME);
    FrameStats stats = query_frame_stats(&frames);
    ARRAY_FREE(&frames);
    return stats;
}

size_t first_message_from(const Marks *marks, uint64_t ns)
{
    return FIRST_FROM(&marks->messages, ns);
}

const char *frame_set_name(const FrameSet *set)
{
    return *set->name ? set->name : "frames";
}

bool frame_ends_at(const FrameSet *set, size_t index)
{
    return index && index < set->marks.count &&
           set->marks.items[index - 1].kind != MARK_FRAME_END &&
           set->marks.items[index].kind != MARK_FRAME_BEGIN;
}

FrameList query_frames(const FrameSet *set, TimeSpan span)
{
    FrameList frames = {0};
    uint32_t number = 0;
    for (size_t i = 1; i < set->marks.count && set->marks.items[i].time_ns <= span.to_ns; i++) {
        const FrameMark *end = &set->marks.items[i];
        uint64_t start_ns = end[-1].time_ns;
        if (!frame_ends_at(set, i))
            continue;
        number++;
        if (start_ns >= span.from_ns)
            ARRAY_PUSH(&frames, (Frame){start_ns, end->time_ns - start_ns, number, end->thread});
    }
    return frames;
}

static void swap(uint64_t *a, uint64_t *b)
{
    uint64_t held = *a;
    *a = *b;
    *b = held;
}

/* The value that sorting would put at `rank`. A million frames take too long to sort on a key. */
static uint64_t select_rank(uint64_t *values, size_t count, size_t rank)
{
    for (size_t low = 0, high = count; low + 1 < high;) {
        uint64_t pivot = values[low + hash_number(low + high) % (high - low)];
        size_t below = low, above = high;
        for (size_t i = low; i < above;) {
            if (values[i] < pivot)
                swap(&values[i++], &values[below++]);
            else if (values[i] > pivot)
                swap(&values[i], &values[--above]);
            else
                i++;
        }
        if (rank < below)
            high = below;
        else if (rank >= above)
            low = above;
        else
            break;
    }
    return values[rank];
}

static uint64_t *durations_of(const FrameList *frames)
{
    uint64_t *durations = memory_alloc(frames->count, sizeof *durations);
    for (size_t i = 0; i < frames->count; i++)
        durations[i] = frames->items[i].duration_ns;
    return durations;
}

static uint64_t percentile(uint64_t *values, size_t count, unsigned percent)
{
    return select_rank(values, count, (count * percent + 99) / 100 - 1);
}

FrameStats query_frame_stats(const FrameList *frames)
{
    if (!frames->count)
        return (FrameStats){0};
    FrameStats stats = {.count = frames->count, .min_ns = UINT64_MAX, .worst = frames->items[0]};
    ARRAY_EACH(frame, frames) {
        stats.total_ns += frame->duration_ns;
        stats.min_ns = MIN(stats.min_ns, frame->duration_ns);
        if (frame->duration_ns > stats.worst.duration_ns)
            stats.worst = *frame;
    }
    stats.max_ns = stats.worst.duration_ns;
    stats.mean_ns = stats.total_ns / frames->count;
    uint64_t *durations = durations_of(frames);
    stats.p50_ns = percentile(durations, frames->count, 50);
    stats.p90_ns = percentile(durations, frames->count, 90);
    stats.p99_ns = percentile(durations, frames->count, 99);
    free(durations);
    return stats;
}

static int compare_slowest_first(const void *a, const void *b)
{
    const Frame *x = a, *y = b;
    int order = COMPARE(y->duration_ns, x->duration_ns);
    return order ? order : COMPARE(x->number, y->number);
}

FrameList query_slowest_frames(const FrameList *frames, size_t limit)
{
    FrameList slowest = {0};
    limit = MIN(limit, frames->count);
    if (!limit)
        return slowest;
    uint64_t *durations = durations_of(frames);
    uint64_t least_ns = select_rank(durations, frames->count, frames->count - limit);
    free(durations);
    ARRAY_EACH(frame, frames)
        if (frame->duration_ns > least_ns)
            ARRAY_PUSH(&slowest, *frame);
    ARRAY_EACH(frame, frames)
        if (frame->duration_ns == least_ns && slowest.count < limit)
            ARRAY_PUSH(&slowest, *frame);
    ARRAY_SORT(&slowest, compare_slowest_first);
    return slowest;
}

/* Between the point before `next` and that one. */
static double value_between(const Plot *plot, size_t next, uint64_t ns)
{
    if (!next)
        return NAN;
    const PlotPoint *before = &plot->points.items[next - 1], *after = before + 1;
    if (plot->style.step || next == plot->points.count)
        return before->value;
    double share = share_of(ns - before->time_ns, after->time_ns - before->time_ns);
    return before->value * (1 - share) + after->value * share;
}

void query_plot_columns(const Plot *plot, Viewport view, double *values)
{
    size_t next = FIRST_FROM(&plot->points, view.from_ns);
    for (int x = 0; x < view.columns; x++) {
        uint64_t end_ns = viewport_time(view, x + 1) + (x + 1 == view.columns);
        double highest = -INFINITY;
        for (; next < plot->points.count && plot->points.items[next].time_ns < end_ns; next++)
            highest = MAX(highest, plot->points.items[next].value);
        values[x] = isfinite(highest) ? highest : value_between(plot, next, viewport_time(view, x));
    }
}

double query_plot_value(const Plot *plot, uint64_t ns)
{
    size_t next = FIRST_FROM(&plot->points, ns + 1);
    return next ? plot->points.items[next - 1].value : NAN;
}

double plot_mean(const Plot *plot)
{
    return plot->sum / (double)MAX(plot->count, 1);
}

Figure format_plot_value(PlotFormat format, double value)
{
    Figure figure;
    double size = fabs(value);
    const char *sign = value < 0 ? "-" : "";
    const char *unit = format == PLOT_PERCENTAGE ? "%" : format == PLOT_WATT ? " W" : "";
    if (format == PLOT_MEMORY && size < 1e18)
        snprintf(figure.text, sizeof figure.text, "%s%s", sign, format_bytes((uint64_t)size).text);
    else if (size >= 1e4 && size < 1e15)
        snprintf(figure.text, sizeof figure.text, "%s%s%s", sign, format_count((uint64_t)size).text,
                 unit);
    else
        snprintf(figure.text, sizeof figure.text, "%.4g%s", value, unit);
    return figure;
}

const char *plot_format_name(PlotFormat format)
{
    static const char *const names[] = {"number", "memory", "percentage", "watt"};
    return names[(size_t)format < COUNT_OF(names) ? format : PLOT_NUMBER];
}

MessageList query_messages(const Marks *marks, const MessageQuery *query)
{
    MessageList found = {0};
    for (size_t i = first_message_from(marks, query->span.from_ns); i < marks->messages.count;
         i++) {
        const Message *message = &marks->messages.items[i];
        if (message->time_ns > query->span.to_ns)
            break;
        if ((!query->wants_thread || query->wants_thread(query->context, message->thread)) &&
            regex_matches(query->filter, message_text(marks, message)))
            ARRAY_PUSH(&found, *message);
    }
    return found;
}
