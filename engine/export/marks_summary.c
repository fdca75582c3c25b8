/* Frames, plots and messages in the JSON and text reports. */
#include "engine/export/marks_summary.h"

#include "engine/query/marks.h"

#include <inttypes.h>

static size_t messages_to_list(const Marks *marks, size_t top)
{
    return top ? MIN(top, marks->messages.count) : marks->messages.count;
}

static uint32_t tid_of(const TraceInfo *info, const Message *message)
{
    return message->thread < info->threads.count ? info->threads.items[message->thread].tid : 0;
}

static void write_json_color(JsonWriter *json, uint32_t color)
{
    char text[16];
    snprintf(text, sizeof text, "#%06" PRIx32, color & 0xffffff);
    if (color)
        json_string(json, "color", text);
}

static void write_json_frames(JsonWriter *json, const FrameSet *set)
{
    FrameStats stats = query_frame_set_stats(set);
    json_begin_object(json, NULL);
    json_string(json, "name", set->name);
    json_integer(json, "count", stats.count);
    json_integer(json, "mean_ns", stats.mean_ns);
    json_integer(json, "min_ns", stats.min_ns);
    json_integer(json, "max_ns", stats.max_ns);
    if (frame_set_has_only_totals(set)) {
        json_end_object(json);
        return;
    }
    json_integer(json, "marks", set->marks.count);
    json_integer(json, "p50_ns", stats.p50_ns);
    json_integer(json, "p90_ns", stats.p90_ns);
    json_integer(json, "p99_ns", stats.p99_ns);
    json_integer(json, "worst_frame", stats.worst.number);
    json_integer(json, "worst_start_ns", stats.worst.start_ns);
    json_end_object(json);
}

static void write_json_plot(JsonWriter *json, const Plot *plot)
{
    json_begin_object(json, NULL);
    json_string(json, "name", plot->name);
    json_string(json, "format", plot_format_name(plot->style.format));
    json_bool(json, "step", plot->style.step);
    json_bool(json, "fill", plot->style.fill);
    write_json_color(json, plot->color);
    json_integer(json, "count", plot->count);
    if (plot->count) {
        json_number(json, "min", plot->min);
        json_number(json, "mean", plot_mean(plot));
        json_number(json, "max", plot->max);
        json_number(json, "last", plot->last.value);
    }
    json_end_object(json);
}

static void write_json_messages(JsonWriter *json, const Marks *marks, const TraceInfo *info,
                                size_t top)
{
    json_integer(json, "message_count", marks->message_count);
    json_begin_array(json, "messages");
    for (size_t i = 0; i < messages_to_list(marks, top); i++) {
        const Message *message = &marks->messages.items[i];
        json_begin_object(json, NULL);
        json_integer(json, "time_ns", message->time_ns);
        json_integer(json, "tid", tid_of(info, message));
        json_string(json, "text", message_text(marks, message));
        write_json_color(json, message->color);
        json_end_object(json);
    }
    json_end_array(json);
}

void marks_write_json(JsonWriter *json, const Marks *marks, const TraceInfo *info, size_t top)
{
    if (!marks->added)
        return;
    json_begin_array(json, "frames");
    ARRAY_EACH(set, &marks->frame_sets)
        write_json_frames(json, set);
    json_end_array(json);
    json_begin_array(json, "plots");
    ARRAY_EACH(plot, &marks->plots)
        write_json_plot(json, plot);
    json_end_array(json);
    write_json_messages(json, marks, info, top);
}

static void write_text_frames(FILE *out, const Marks *marks)
{
    fprintf(out, "\n== frames ==\n%10s %9s %9s %9s %9s %9s %8s  set\n", "frames", "mean", "p50",
            "p90", "p99", "max", "worst");
    ARRAY_EACH(set, &marks->frame_sets) {
        FrameStats stats = query_frame_set_stats(set);
        if (frame_set_has_only_totals(set)) {
            fprintf(out, "%10" PRIu64 " %9s %9s %9s %9s %9s %8s  %s\n", stats.count,
                    format_duration(stats.mean_ns).text, "-", "-", "-",
                    format_duration(stats.max_ns).text, "-", frame_set_name(set));
            continue;
        }
        fprintf(out, "%10" PRIu64 " %9s %9s %9s %9s %9s %8" PRIu32 "  %s\n", stats.count,
                format_duration(stats.mean_ns).text, format_duration(stats.p50_ns).text,
                format_duration(stats.p90_ns).text, format_duration(stats.p99_ns).text,
                format_duration(stats.max_ns).text, stats.worst.number, frame_set_name(set));
    }
}

static void write_text_plots(FILE *out, const Marks *marks)
{
    fprintf(out, "\n== plots ==\n%10s %10s %10s %10s %10s  plot\n", "values", "min", "mean", "max",
            "last");
    ARRAY_EACH(plot, &marks->plots) {
        double values[] = {plot->min, plot_mean(plot), plot->max, plot->last.value};
        fprintf(out, "%10" PRIu64, plot->count);
        for (size_t i = 0; i < COUNT_OF(values); i++)
            fprintf(out, " %10s",
                    plot->count ? format_plot_value(plot->style.format, values[i]).text : "-");
        fprintf(out, "  %s\n", plot->name);
    }
}

static void write_text_messages(FILE *out, const Marks *marks, const TraceInfo *info, size_t top)
{
    size_t count = messages_to_list(marks, top);
    fprintf(out, "\n== messages ==\n%14s %8s  text\n", "time_s", "tid");
    for (size_t i = 0; i < count; i++) {
        const Message *message = &marks->messages.items[i];
        fprintf(out, "%4" PRIu64 ".%09" PRIu64 " %8" PRIu32 "  %s\n", message->time_ns / NS_PER_S,
                message->time_ns % NS_PER_S, tid_of(info, message), message_text(marks, message));
    }
    if (count < marks->message_count)
        fprintf(out, "The first %zu of %" PRIu64 " messages.\n", count, marks->message_count);
}

void marks_write_text(FILE *out, const Marks *marks, const TraceInfo *info, size_t top)
{
    if (marks->frame_sets.count)
        write_text_frames(out, marks);
    if (marks->plots.count)
        write_text_plots(out, marks);
    if (marks->message_count)
        write_text_messages(out, marks, info, top);
}
