/* The frames, plots and messages of a trace, within fixed bounds. They belong to no thread, and
 * arrive in no common order. All zeros is an empty set. */
#ifndef ENGINE_PROFILE_MARKS_H
#define ENGINE_PROFILE_MARKS_H

#include "engine/calls/sink.h"

enum {
    MAX_MARK_NAMES = 1024, /* frame sets, and likewise plots */
    MAX_FRAME_MARKS = 1 << 20,
    MAX_PLOT_POINTS = 1 << 19, /* over all plots; beyond it only the peaks and troughs are kept */
    MAX_MESSAGES = 1 << 18,
    MAX_MESSAGE_BYTES = 16 << 20,
};

typedef struct {
    uint64_t time_ns;
    ThreadId thread;
    MarkKind kind;
} FrameMark;

typedef struct {
    const char *name; /* "" for the main set */
    ARRAY(FrameMark) marks;
    size_t settled;
    SeriesTotals totals; /* of the modes that keep no marks */
} FrameSet;

typedef struct {
    uint64_t time_ns;
    double value;
} PlotPoint;

typedef struct {
    const char *name;
    PlotStyle style;
    uint32_t color;
    /* Of every finite value, kept or not. */
    uint64_t count;
    double min, max, sum;
    PlotPoint last;
    ARRAY(PlotPoint) points;
    size_t settled;
    /* Once thinned, each run of `stride` values leaves its lowest and its highest. */
    uint64_t stride, run_length;
    PlotPoint run_low, run_high;
} Plot;

typedef struct {
    uint64_t time_ns;
    uint32_t text; /* for message_text */
    uint32_t color;
    ThreadId thread;
} Message;

typedef struct {
    ARRAY(FrameSet) frame_sets;
    ARRAY(Plot) plots;
    ARRAY(Message) messages;
    uint64_t message_count; /* kept or not */
    uint64_t added;         /* grows with every mark */
    uint64_t frame_marks_left_out, nameless_marks;
    size_t frame_mark_count, point_count, settled_messages;
    IdMap frame_sets_by_name, plots_by_name;
    Text texts;
} Marks;

/* Takes the batch's frames, plots and messages. */
void marks_add(Marks *marks, const StepBatch *batch);
/* The same for a thread of summary or tree mode, which has only their totals. */
void marks_add_totals(Marks *marks, const ThreadTotals *totals);
/* Puts each list in order of time. Call it after adding and before reading. */
void marks_settle(Marks *marks);
void marks_free(Marks *marks);

/* Printable, and on one line. */
const char *message_text(const Marks *marks, const Message *message);
/* Adds a sentence for each bound that was reached. */
void marks_notices(const Marks *marks, StringList *notices);

#endif
