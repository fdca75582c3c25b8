/* What the files of the Timeline pane share. */
#ifndef TUI_PANES_TIMELINE_TIMELINE_H
#define TUI_PANES_TIMELINE_TIMELINE_H

#include "engine/base/units.h"
#include "engine/query/calls/detail.h"
#include "engine/timeline/activity.h"
#include "tui/browser/browser.h"

#include <stdio.h>

/* The rows that one thread has on screen. */
typedef struct {
    size_t thread; /* an index into the pane's threads */
    int y, rows;   /* y is on the pane's canvas */
    uint32_t first_depth, depth;
    bool has_rule;    /* the row above it parts it from the thread before */
    bool has_waiting; /* in view; it has a row below the deepest call */
    bool has_strip;   /* its last row stands for all that is deeper: see strip.c */
} Band;

/* What the user chose for a thread. */
typedef struct {
    bool is_pinned;    /* it stays on screen, and gets rows before the others */
    bool is_collapsed; /* to one row */
} ThreadChoice;

typedef struct {
    PANE_START;
    Timeline *timeline;
    uint64_t run_key;
    ARRAY(const ThreadStats *) threads; /* those of the thread set that have calls */
    TimeSpan whole, range;              /* the run, and the part that the time range leaves */

    Viewport view;
    bool shows_whole; /* so the view grows with a live run */
    size_t top_thread;
    uint32_t first_depth; /* of the selected thread */
    bool wants_children_shown;

    bool has_call;
    TimelineCall call;
    size_t thread;      /* of the call, as an index */
    uint64_t return_ns; /* after moves up, where moves down lead back to */
    uint32_t return_depth;
    bool has_moment; /* a message or a trigger that was jumped to */
    uint64_t moment_ns;
    bool has_study;
    CallStudy study;
    WaitCause wait_cause; /* with the study; its hold is of the whole profile */
    Meanwhile meanwhile;  /* with the study */

    ARRAY(ThreadChoice) thread_choices; /* by ThreadId; those past its end are zero */
    int pressed_column, dragged_column; /* of the mouse; the first is negative off the chart */
    bool is_dragging;
    bool was_hit; /* the latest click was on a call */
    bool hides_detail;
    ARRAY(bool) hidden_plots;

    /* The latest frame's layout. */
    int gutter;
    ARRAY(Band) bands;
    size_t hidden_above, hidden_below; /* threads that have no band */
    LaneView lane;
} TimelinePane;

/* From other panes: shows a stretch of a thread, or with no duration a moment. */
void timeline_pane_open_at(Browser *browser, ThreadId thread, uint64_t start_ns,
                           uint64_t duration_ns);
/* Shows the call that had a lock. `hold` is of `profile`, or NULL if none was seen. */
void timeline_pane_open_hold(Browser *browser, const Profile *profile, const Hold *hold);
/* The time range that the user has set; ALL_TIME if none. */
TimeSpan timeline_pane_range(const Shared *shared);
/* Its name, else its id, which is left in `buffer` either way. */
const char *timeline_thread_label(const ThreadStats *thread, char buffer[16]);

/* timeline_arrival.c. A reference with NO_ID as its depth is a stretch or a moment. */
bool timeline_show_reference(TimelinePane *pane, CallRef reference);
bool timeline_show_trigger(TimelinePane *pane);
void timeline_choose_snapshot(TimelinePane *pane);
/* Selects the slowest call of the selected function. */
void timeline_follow_function(TimelinePane *pane);

/* holder.c */
void timeline_go_to_holder(TimelinePane *pane);

/* timeline_moves.c */
void timeline_set_view(TimelinePane *pane, uint64_t from_ns, uint64_t length_ns);
void timeline_show_span(TimelinePane *pane, TimeSpan span);
/* With a margin on both sides. */
void timeline_zoom_to(TimelinePane *pane, TimeSpan span);
/* Keeps `fixed_ns` in its column. */
void timeline_zoom(TimelinePane *pane, bool in, uint64_t fixed_ns);
/* Pans no more than it must. */
void timeline_reveal(TimelinePane *pane);
/* False if the call's thread is not shown. Only the second tells the other panes. */
bool timeline_place_cursor(TimelinePane *pane, const TimelineCall *call);
void timeline_select(TimelinePane *pane, const TimelineCall *call);
bool timeline_move(TimelinePane *pane, Action action);
bool timeline_mouse(TimelinePane *pane, Mouse mouse);
void timeline_drag(TimelinePane *pane, Mouse mouse);

/* timeline_search.c */
void timeline_step_function(TimelinePane *pane, bool backward);
void timeline_step_match(TimelinePane *pane, bool backward);
void timeline_follow_hot_path(TimelinePane *pane);

/* timeline_layout.c: fills `bands` for the rows from `top`. */
void timeline_lay_out(TimelinePane *pane, int top, int rows);
/* `thread` is an index into the pane's threads. */
ThreadChoice timeline_thread_choice(const TimelinePane *pane, size_t thread);

/* strip.c: one row for a thread, with its innermost call and its state. */
/* Calls above `first_depth` have rows of their own, and show here only while they wait. */
void timeline_draw_strip(TimelinePane *pane, Canvas row, ThreadId thread, uint32_t first_depth);
/* The call that the strip shows in that column. */
bool timeline_strip_call(TimelinePane *pane, ThreadId thread, int column, TimelineCall *call);

/* meanwhile.c: what the other threads did during the selected call. */
void timeline_draw_meanwhile(const TimelinePane *pane, Canvas row);
void timeline_describe_meanwhile(const TimelinePane *pane, Text *sheet);

/* timeline_chart.c */
/* In a sampled profile the blocks are runs of samples, whose number means nothing. */
bool timeline_counts_calls(const TimelinePane *pane);
/* "12×", or "" in a sampled profile. */
Figure timeline_times(const TimelinePane *pane, uint64_t calls);
const char *timeline_name(const TimelinePane *pane, FunctionId function);
int timeline_draw_name(const TimelinePane *pane, Canvas row, int x, Style style,
                       FunctionId function);
/* `above` is the block of its caller, which it must not merge with. Returns the style that it got.
 */
Style timeline_draw_call(const TimelinePane *pane, Canvas cell, const TimelineCall *call,
                         Style above);
Style timeline_folded_style(const TimelinePane *pane, FunctionId function);
/* The first wording that leaves some of the cell's pattern to be seen. */
void timeline_label_pattern(Canvas cell, Style style, const char *const *wordings, size_t count);

typedef struct {
    uint32_t lane;
    Role role;
    const char *word, *glyph;
} StateLook;

const StateLook *timeline_state_look(ThreadState state);
void timeline_draw_band(TimelinePane *pane, Canvas canvas, const Band *band);

/* timeline_tracks.c. The second takes its rows off `canvas`, and draws guides on the rest. */
void timeline_draw_axis(const TimelinePane *pane, Canvas row);
void timeline_draw_tracks(const TimelinePane *pane, Canvas *canvas);
/* Those of the marks, and then the heaps. NULL past the last. */
const Plot *timeline_plot_at(const TimelinePane *pane, const Marks *marks, size_t index);
void timeline_choose_plots(TimelinePane *pane);
/* One column of a chart, at `share` (0 to 1) of its height. */
void timeline_draw_level(Canvas chart, int x, Style style, double share, bool is_filled);

/* timeline_detail.c */
const CallStudy *timeline_study(TimelinePane *pane);
/* Also of a trigger call whose start the ring lost. */
uint64_t timeline_whole_duration(const TimelinePane *pane, const TimelineCall *call);
void timeline_forget_study(TimelinePane *pane);
const char *timeline_child_name(const TimelinePane *pane, const ChildRow *child);
/* Takes its rows off the bottom of `canvas`. */
void timeline_draw_detail(TimelinePane *pane, Canvas *canvas);

/* timeline_sheet.c: all of the selected call, in a dialog. */
void timeline_show_sheet(TimelinePane *pane);

#endif
