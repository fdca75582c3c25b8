/* The timeline in columns. The cost follows the number of columns, not that of calls. */
#ifndef ENGINE_TIMELINE_VIEW_H
#define ENGINE_TIMELINE_VIEW_H

#include "engine/timeline/find.h"

/* A stretch of time spread over columns. Neither count is 0. */
typedef struct {
    uint64_t from_ns, length_ns;
    int columns;
} Viewport;

static inline TimeSpan viewport_span(Viewport view)
{
    return (TimeSpan){view.from_ns, view.from_ns + view.length_ns};
}

/* The column that holds `ns`: -1 before the view, `columns` after it. Its end is in the last. */
int viewport_column(Viewport view, uint64_t ns);
/* When a column begins; `columns` gives the end of the view. */
uint64_t viewport_time(Viewport view, int column);
/* Too narrow for a block of its own, unless it has no neighbours. */
bool viewport_folds(Viewport view, uint64_t duration_ns);

/* One call, or several that are too small to tell apart. */
typedef struct {
    int x, width;
    CallGroup group;
    TimelineCall call; /* if group.count is 1 */
    bool is_folded;    /* small calls may join it */
} Block;

/* The small calls of one column. */
typedef struct {
    FunctionId function; /* of the longest; NO_ID if there is none */
    uint64_t longest_ns, busy_ns;
} FoldedColumn;

/* All zeros is an empty one, and it can be filled again and again. */
typedef struct {
    ARRAY(Block) blocks; /* from left to right; they do not overlap */
    ARRAY(FoldedColumn) columns;
} LaneView;

/* Every call that overlaps the view is counted in exactly one block. */
void query_lane(Timeline *timeline, ThreadId thread, uint32_t depth, Viewport view, LaneView *lane);
/* Only the calls in those parts of the view, which are in order and do not touch. */
void query_lane_within(Timeline *timeline, ThreadId thread, uint32_t depth, Viewport view,
                       const TimeSpan *spans, size_t span_count, LaneView *lane);
void lane_view_free(LaneView *lane);

#endif
