/* Frames, plots and messages, as panes and reports ask for them. The marks must be settled. */
#ifndef ENGINE_QUERY_MARKS_H
#define ENGINE_QUERY_MARKS_H

#include "engine/base/regex.h"
#include "engine/base/units.h"
#include "engine/timeline/view.h"

/* From one frame mark to the next, or from a begin to its end. */
typedef struct {
    uint64_t start_ns, duration_ns;
    uint32_t number; /* from 1 */
    ThreadId thread; /* that ended it */
} Frame;

typedef ARRAY(Frame) FrameList;

/* "frames" for the main set. */
const char *frame_set_name(const FrameSet *set);
/* Those that lie in `span`, in order. Free lists with ARRAY_FREE. */
FrameList query_frames(const FrameSet *set, TimeSpan span);
/* Slowest first. */
FrameList query_slowest_frames(const FrameList *frames, size_t limit);

typedef struct {
    uint64_t count, total_ns, mean_ns;
    uint64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns;
    Frame worst;
} FrameStats;

FrameStats query_frame_stats(const FrameList *frames);
/* Summary and tree modes keep no single frames, and so no percentiles. */
bool frame_set_has_only_totals(const FrameSet *set);
/* Of the whole set, in any mode. */
FrameStats query_frame_set_stats(const FrameSet *set);

/* The index of the first item at or after `ns`; the count if there is none. */
size_t first_frame_mark_from(const FrameSet *set, uint64_t ns);
size_t first_message_from(const Marks *marks, uint64_t ns);
/* Whether a frame runs from the mark before `index` to that one. */
bool frame_ends_at(const FrameSet *set, size_t index);

/* Fills a value for each column: the highest that the plot has there, or NAN before its first
 * point. After the last point the value holds. */
void query_plot_columns(const Plot *plot, Viewport view, double *values);
/* The latest value at `ns`, or NAN. */
double query_plot_value(const Plot *plot, uint64_t ns);
/* Of all its values; 0 if it has none. */
double plot_mean(const Plot *plot);
Figure format_plot_value(PlotFormat format, double value);
const char *plot_format_name(PlotFormat format);

typedef struct {
    TimeSpan span;
    Regex *filter;                                        /* on the text; NULL is all */
    bool (*wants_thread)(void *context, ThreadId thread); /* NULL is all */
    void *context;
} MessageQuery;

typedef ARRAY(Message) MessageList;

MessageList query_messages(const Marks *marks, const MessageQuery *query);

#endif
