/* Lays the calls of a lane out as blocks, and folds those that are too small to see. */
#include "engine/timeline/view.h"

#include <math.h>

enum {
    NARROWEST_BLOCK = 4, /* in columns: an edge and the start of a name */
    WIDEST_HIDDEN_GAP = 2,
};

static double position_of(Viewport view, uint64_t ns)
{
    if (ns <= view.from_ns)
        return 0;
    return MIN((double)(ns - view.from_ns) * view.columns / (double)view.length_ns, view.columns);
}

int viewport_column(Viewport view, uint64_t ns)
{
    if (ns < view.from_ns)
        return -1;
    if (ns - view.from_ns > view.length_ns)
        return view.columns;
    return MIN((int)position_of(view, ns), view.columns - 1);
}

uint64_t viewport_time(Viewport view, int column)
{
    return view.from_ns + (uint64_t)ceil((double)view.length_ns * column / view.columns);
}

bool viewport_folds(Viewport view, uint64_t duration_ns)
{
    return (double)duration_ns * view.columns < (double)view.length_ns * NARROWEST_BLOCK;
}

typedef struct {
    Viewport view;
    uint64_t column_ns;
    LaneView *lane;
    TimeSpan open_column; /* the last column of the last block, if that is folded */
} Layout;

static int block_end(const Block *block)
{
    return block->x + block->width;
}

static void paint_column(FoldedColumn *column, const CallGroup *group, uint64_t busy_ns)
{
    column->busy_ns += busy_ns;
    if (column->function == NO_ID || group->longest_ns > column->longest_ns) {
        column->function = group->function;
        column->longest_ns = group->longest_ns;
    }
}

static void paint_columns(Layout *layout, const Block *block)
{
    for (int x = block->x; x < block_end(block); x++)
        paint_column(&layout->lane->columns.items[x], &block->group,
                     block->group.busy_ns / (uint64_t)block->width);
}

static void join(Block *last, const Block *block)
{
    call_group_add(&last->group, &block->group);
    last->width = MAX(block_end(last), block_end(block)) - last->x;
}

/* Where two blocks want one column, the wide one gives way. */
static void place(Layout *layout, Block block)
{
    LaneView *lane = layout->lane;
    Block *last = lane->blocks.count ? ARRAY_LAST(&lane->blocks) : NULL;
    int overlap = last ? block_end(last) - block.x : -1;
    if (overlap > 0 && !block.is_folded && block.width > overlap) {
        block.x += overlap;
        block.width -= overlap;
    } else if (overlap > 0 && !last->is_folded && last->width > overlap) {
        last->width -= overlap;
    } else if (overlap > 0 || (overlap == 0 && last->is_folded && block.is_folded)) {
        if (!last->is_folded)
            paint_columns(layout, last);
        last->is_folded = true;
        paint_columns(layout, &block);
        join(last, &block);
        return;
    }
    if (block.is_folded)
        paint_columns(layout, &block);
    ARRAY_PUSH(&lane->blocks, block);
}

/* The columns whose middles it covers, or else the one that holds its own middle. */
static Block block_for(const Layout *layout, const CallGroup *group)
{
    Viewport view = layout->view;
    double start = position_of(view, group->start_ns), end = position_of(view, group->end_ns);
    Block block = {.x = (int)(start + 0.5),
                   .group = *group};          // NOLINT(bugprone-incorrect-roundings)
    block.width = (int)(end + 0.5) - block.x; // NOLINT(bugprone-incorrect-roundings)
    block.is_folded = group->count > 1 || viewport_folds(view, group->longest_ns);
    if (!block.width) {
        block.x = MIN((int)((start + end) / 2), view.columns - 1);
        block.width = 1;
    }
    return block;
}

/* `call` is NULL for several. Most lie in the column of the one before, and need no placing. */
static void add(Layout *layout, const CallGroup *group, const TimelineCall *call)
{
    LaneView *lane = layout->lane;
    if (group->start_ns >= layout->open_column.from_ns &&
        group->end_ns < layout->open_column.to_ns) {
        Block *last = ARRAY_LAST(&lane->blocks);
        paint_column(&lane->columns.items[block_end(last) - 1], group, group->busy_ns);
        call_group_add(&last->group, group);
        return;
    }
    Block block = block_for(layout, group);
    if (call)
        block.call = *call;
    place(layout, block);
    const Block *last = ARRAY_LAST(&lane->blocks);
    layout->open_column =
        (TimeSpan){viewport_time(layout->view, block_end(last) - 1),
                   last->is_folded ? viewport_time(layout->view, block_end(last)) : 0};
}

static bool take_group(void *context, const CallGroup *group)
{
    Layout *layout = context;
    TimeSpan span = viewport_span(layout->view);
    /* Unread, it hides no call that would have a block, and no gap of two columns. */
    uint64_t length_ns = group->end_ns - group->start_ns;
    if (group->count == 1 || length_ns >= layout->column_ns * NARROWEST_BLOCK ||
        length_ns - group->busy_ns >= layout->column_ns * WIDEST_HIDDEN_GAP ||
        group->start_ns <= span.from_ns || group->end_ns >= span.to_ns)
        return false;
    add(layout, group, NULL);
    return true;
}

static bool take_call(void *context, const TimelineCall *call)
{
    Layout *layout = context;
    TimeSpan span = viewport_span(layout->view);
    uint64_t duration = call_duration(call);
    if (duration && (call->end_ns == span.from_ns || call->start_ns == span.to_ns))
        return true;
    CallGroup group = {call->start_ns, call->end_ns, 1, duration, duration, call->function};
    add(layout, &group, call);
    return true;
}

void query_lane_within(Timeline *timeline, ThreadId thread, uint32_t depth, Viewport view,
                       const TimeSpan *spans, size_t span_count, LaneView *lane)
{
    lane->blocks.count = 0;
    ARRAY_EXTEND(&lane->columns, (size_t)view.columns);
    ARRAY_EACH(column, &lane->columns)
        *column = (FoldedColumn){.function = NO_ID};
    Layout layout = {view, view.length_ns / (uint64_t)view.columns, lane};
    for (size_t i = 0; i < span_count; i++)
        timeline_walk(timeline, thread, depth, spans[i],
                      &(LaneVisitor){&layout, take_group, take_call});
}

void query_lane(Timeline *timeline, ThreadId thread, uint32_t depth, Viewport view, LaneView *lane)
{
    TimeSpan span = viewport_span(view);
    query_lane_within(timeline, thread, depth, view, &span, 1, lane);
}

void lane_view_free(LaneView *lane)
{
    ARRAY_FREE(&lane->blocks);
    ARRAY_FREE(&lane->columns);
}
