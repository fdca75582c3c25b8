/* Frames, plots and messages: their figures, their order and their bounds. */
#include "engine/export/marks_summary.h"
#include "engine/query/marks.h"
#include "tests/support/support.h"

#include <math.h>

SANDBOX_SUITE(marks);

static void add(Marks *marks, ThreadId thread, uint64_t ns, Mark mark)
{
    marks_add(marks, &(StepBatch){thread, &(CallStep){ns, 0, STEP_MARK}, 1, &mark, 1});
}

static void add_message(Marks *marks, ThreadId thread, uint64_t ns, const char *text)
{
    add(marks, thread, ns, (Mark){MARK_MESSAGE, .text = text, .text_length = strlen(text)});
}

/* Frames of 1 to 100 ns in a shuffled order, marked by two threads that arrive one by one. */
static void add_hundred_frames(Marks *marks)
{
    for (ThreadId thread = 0; thread < 2; thread++) {
        for (uint64_t i = 0, ns = 0; i <= 100; ns += i * 37 % 100 + 1, i++)
            if (i % 2 == thread)
                add(marks, thread, ns, (Mark){MARK_FRAME, .name = ""});
        marks_settle(marks);
    }
}

Test(marks, frames_have_exact_percentiles)
{
    Marks marks = {0};
    add_hundred_frames(&marks);
    FrameList frames = query_frames(marks.frame_sets.items, ALL_TIME);
    FrameStats stats = query_frame_stats(&frames);
    cr_assert(stats.count == 100 && stats.total_ns == 5050 && stats.min_ns == 1);
    cr_assert(stats.p50_ns == 50 && stats.p90_ns == 90 && stats.p99_ns == 99);
    cr_assert(stats.max_ns == 100 && stats.worst.number == 28);
    FrameList slowest = query_slowest_frames(&frames, 3);
    cr_assert(slowest.count == 3 && slowest.items[2].duration_ns == 98);
    ARRAY_FREE(&slowest);
    ARRAY_FREE(&frames);
    marks_free(&marks);
}

Test(marks, pauses_between_frames_are_not_frames)
{
    Marks marks = {0};
    MarkKind kinds[] = {MARK_FRAME_END,   MARK_FRAME_BEGIN, MARK_FRAME_END,
                        MARK_FRAME_BEGIN, MARK_FRAME_END,   MARK_FRAME_BEGIN};
    const char *name = "audio";
    for (uint64_t i = 0; i < COUNT_OF(kinds); i++)
        add(&marks, 0, i * i, (Mark){kinds[i], .name = name});
    marks_settle(&marks);
    FrameList frames = query_frames(marks.frame_sets.items, (TimeSpan){2, 100});
    cr_assert(frames.count == 1 && frames.items[0].number == 2 && frames.items[0].duration_ns == 7);
    ARRAY_FREE(&frames);
    marks_free(&marks);
}

Test(marks, a_thinned_plot_keeps_its_peaks_and_exact_figures)
{
    Marks marks = {0};
    const char *name = "queue";
    for (uint64_t i = 0; i < 2000000; i++)
        add(&marks, 0, i, (Mark){MARK_PLOT, .name = name, .number = i == 345678 ? 900 : i % 2});
    add(&marks, 0, 2000000, (Mark){MARK_PLOT, .name = name, .number = NAN});
    marks_settle(&marks);
    const Plot *plot = marks.plots.items;
    cr_assert(plot->count == 2000000 && plot->max == 900 && plot->sum == 1000900);
    cr_assert_leq(plot->points.count, MAX_PLOT_POINTS);
    double values[10];
    query_plot_columns(plot, (Viewport){0, 2000000, 10}, values);
    for (int x = 0; x < 10; x++)
        cr_assert_eq(values[x], x == 1 ? 900 : 1);
    marks_free(&marks);
}

Test(marks, a_plot_slopes_between_points_unless_it_steps)
{
    Marks marks = {0};
    const char *name = "load";
    add(&marks, 0, 10, (Mark){MARK_PLOT, .name = name, .number = 0});
    add(&marks, 0, 30, (Mark){MARK_PLOT, .name = name, .number = 8});
    marks_settle(&marks);
    double values[5];
    query_plot_columns(marks.plots.items, (Viewport){0, 50, 5}, values);
    cr_assert(isnan(values[0]) && values[2] == 4 && values[4] == 8);
    add(&marks, 0, 40, (Mark){MARK_PLOT_STYLE, .name = name, .style.step = true});
    query_plot_columns(marks.plots.items, (Viewport){0, 50, 5}, values);
    cr_assert_eq(values[2], 0);
    marks_free(&marks);
}

Test(marks, messages_beyond_the_bound_are_counted_and_reported)
{
    Marks marks = {0};
    for (uint64_t i = 0; i < MAX_MESSAGES + 5; i++)
        add_message(&marks, 0, i, "tick");
    StringList notices = {0};
    marks_notices(&marks, &notices);
    cr_assert(marks.messages.count == MAX_MESSAGES && notices.count == 1);
    assert_contains(notices.items[0], "5 messages beyond the first");
    string_list_free(&notices);
    marks_free(&marks);
}

Test(marks, the_json_summary_is_in_order_of_time_and_safe)
{
    Marks marks = {0};
    add_hundred_frames(&marks);
    add_message(&marks, 0, 30, "third");
    add_message(&marks, 0, 20, "second \033[2J\xff");
    add_message(&marks, 1, 10, "first");
    marks_settle(&marks);
    FILE *out = fopen("summary.json", "w");
    JsonWriter json = {.out = out};
    json_begin_object(&json, NULL);
    marks_write_json(&json, &marks, &(TraceInfo){0}, 2);
    json_end_object(&json);
    fclose(out);
    marks_free(&marks);

    const cJSON *summary = parse_json(read_file("summary.json"));
    const cJSON *messages = json_member(summary, "messages");
    cr_assert_eq(number_in(json_member(summary, "frames")->child, "p99_ns"), 99);
    cr_assert(number_in(summary, "message_count") == 3 && cJSON_GetArraySize(messages) == 2);
    cr_assert_str_eq(string_in(messages->child->next, "text"), "second \\x1b[2J\\xff");
}
