#include "engine/timeline/activity.h"

enum {
    MOST_LANES_READ = 12,
    MOST_THREADS_READ = 512,
};

/* The calls that hold the middle of `span` and at least `least_ns` of it are a thread's outer ones,
 * since each lies in the one above. Returns their number. */
static uint32_t depth_covering(Timeline *timeline, ThreadId thread, TimeSpan span,
                               uint64_t least_ns)
{
    uint64_t middle_ns = span.from_ns + (span.to_ns - span.from_ns) / 2;
    uint32_t low = 0, high = timeline_thread_extent(timeline, thread).lane_count;
    while (low < high) {
        uint32_t depth = low + (high - low) / 2;
        TimelineCall call;
        if (query_call_from(timeline, thread, depth, middle_ns, false, &call) &&
            call.start_ns <= middle_ns &&
            MIN(call.end_ns, span.to_ns) - MAX(call.start_ns, span.from_ns) >= least_ns)
            low = depth + 1;
        else
            high = depth;
    }
    return low;
}

uint32_t query_depth_throughout(Timeline *timeline, ThreadId thread, TimeSpan span)
{
    return depth_covering(timeline, thread, span, span.to_ns - span.from_ns);
}

typedef struct {
    Timeline *timeline;
    ThreadId thread;
    Viewport view;
    LaneView *lane;
    ActivityRun *columns;
    ARRAY(TimeSpan) open; /* where a deeper call can still show: within the last lane's blocks */
} Painter;

static void keep_open(Painter *painter, const TimelineCall *call)
{
    TimeSpan view = viewport_span(painter->view);
    TimeSpan span = {MAX(call->start_ns, view.from_ns), MIN(call->end_ns, view.to_ns)};
    if (painter->open.count && ARRAY_LAST(&painter->open)->to_ns >= span.from_ns)
        ARRAY_LAST(&painter->open)->to_ns = span.to_ns;
    else
        ARRAY_PUSH(&painter->open, span);
}

static bool is_mostly_busy(const Painter *painter, const Block *block, int x)
{
    return !block->is_folded || painter->lane->columns.items[x].busy_ns * 2 >=
                                    painter->view.length_ns / (uint64_t)painter->view.columns;
}

/* False if no call of that depth is wide enough for a block, and so no deeper one is. */
static bool paint_calls(Painter *painter, uint32_t depth, bool is_first)
{
    query_lane_within(painter->timeline, painter->thread, depth, painter->view, painter->open.items,
                      painter->open.count, painter->lane);
    painter->open.count = 0;
    ARRAY_EACH(block, &painter->lane->blocks) {
        if (!block->is_folded)
            keep_open(painter, &block->call);
        for (int x = block->x; x < block->x + block->width; x++) {
            ActivityRun *column = &painter->columns[x];
            /* Rounding must not let a call reach beyond the columns of its caller. */
            if (!is_first && (!column->has_call || column->call.depth + 1 != depth))
                continue;
            FunctionId caller = column->has_call ? column->call.function : NO_ID;
            if (!block->is_folded)
                *column = (ActivityRun){.activity = {THREAD_RUNNING, caller, block->call.function},
                                        .has_call = true,
                                        .call = block->call};
            else if (!column->activity.is_many &&
                     (is_mostly_busy(painter, block, x) || !column->has_call))
                column->activity = (Activity){THREAD_RUNNING, caller, block->group.function, true};
        }
    }
    return painter->open.count;
}

/* From `ns` on, until when a call neither ends nor calls. */
static uint64_t quiet_until(const Painter *painter, const TimelineCall *call, uint64_t ns)
{
    TimelineCall child;
    return query_call_from(painter->timeline, painter->thread, call->depth + 1, ns, false, &child)
               ? MIN(call->end_ns, child.start_ns)
               : call->end_ns;
}

/* For a stack that is too deep to read lane by lane. */
static void paint_innermost_calls(const Painter *painter, uint32_t last_depth)
{
    ActivityRun quiet = {0};
    uint64_t quiet_until_ns = 0;
    for (int x = 0; x < painter->view.columns; x++) {
        ActivityRun *column = &painter->columns[x];
        if (!column->has_call || column->call.depth != last_depth)
            continue;
        TimeSpan span = {viewport_time(painter->view, x), viewport_time(painter->view, x + 1)};
        if (span.to_ns < quiet_until_ns) {
            *column = quiet;
            continue;
        }
        uint32_t depth = depth_covering(painter->timeline, painter->thread, span,
                                        (span.to_ns - span.from_ns) / 2 + 1);
        if (depth <= last_depth + 1 ||
            !query_longest_call(painter->timeline, painter->thread, depth - 1, span, &column->call))
            continue;
        column->activity = (Activity){THREAD_RUNNING, NO_ID, column->call.function,
                                      viewport_folds(painter->view, call_duration(&column->call))};
        quiet = *column;
        quiet_until_ns = quiet_until(painter, &column->call, span.to_ns);
    }
}

static void paint_state(const Painter *painter, uint32_t lane, ThreadState state)
{
    query_lane(painter->timeline, painter->thread, lane, painter->view, painter->lane);
    ARRAY_EACH(block, &painter->lane->blocks)
        for (int x = block->x; x < block->x + block->width; x++)
            if (is_mostly_busy(painter, block, x))
                painter->columns[x].activity.state = state;
}

static bool activity_equals(Activity a, Activity b)
{
    return a.state == b.state && a.caller == b.caller && a.function == b.function &&
           a.is_many == b.is_many;
}

static bool continues(const ActivityRun *run, const ActivityRun *column, int x)
{
    return run->x + run->width == x && activity_equals(run->activity, column->activity) &&
           run->has_call == column->has_call &&
           (!run->has_call || call_equals(&run->call, &column->call));
}

ActivityRuns query_activity_runs(Timeline *timeline, ThreadId thread, Viewport view, LaneView *lane)
{
    Painter painter = {timeline, thread, view, lane,
                       memory_alloc((size_t)view.columns, sizeof(ActivityRun))};
    for (int x = 0; x < view.columns; x++)
        painter.columns[x].activity = (Activity){THREAD_RUNNING, NO_ID, NO_ID};
    uint32_t depth = (uint32_t)subtract_or_zero(
        query_depth_throughout(timeline, thread, viewport_span(view)), 2);
    ARRAY_PUSH(&painter.open, viewport_span(view));
    uint32_t first = depth, end = first + MOST_LANES_READ;
    while (depth < end && paint_calls(&painter, depth, depth == first))
        depth++;
    if (depth == end)
        paint_innermost_calls(&painter, end - 1);
    paint_state(&painter, LANE_PREEMPTED, THREAD_PREEMPTED);
    paint_state(&painter, LANE_BLOCKED, THREAD_BLOCKED);

    ActivityRuns runs = {0};
    for (int x = 0; x < view.columns; x++) {
        ActivityRun *column = &painter.columns[x];
        column->x = x;
        column->width = 1;
        if (runs.count && continues(ARRAY_LAST(&runs), column, x))
            ARRAY_LAST(&runs)->width++;
        else if (column->activity.function != NO_ID)
            ARRAY_PUSH(&runs, *column);
    }
    ARRAY_FREE(&painter.open);
    free(painter.columns);
    return runs;
}

static FunctionId longest_function(Timeline *timeline, ThreadId thread, uint32_t depth,
                                   TimeSpan span)
{
    TimelineCall call;
    return query_longest_call(timeline, thread, depth, span, &call) ? call.function : NO_ID;
}

static FunctionId function_in_middle(Timeline *timeline, ThreadId thread, uint32_t depth,
                                     TimeSpan span)
{
    uint64_t middle_ns = span.from_ns + (span.to_ns - span.from_ns) / 2;
    return longest_function(timeline, thread, depth, (TimeSpan){middle_ns, middle_ns});
}

/* The innermost call that lasts for most of `span`, or the short calls that it made if those do. */
static Activity main_activity(Timeline *timeline, ThreadId thread, TimeSpan span)
{
    uint64_t half_ns = (span.to_ns - span.from_ns) / 2;
    uint32_t depth = depth_covering(timeline, thread, span, half_ns + 1);
    Activity activity = {.caller = NO_ID,
                         .is_many =
                             !depth || query_busy_time(timeline, thread, depth, span) > half_ns};
    depth -= !activity.is_many;
    activity.function =
        (activity.is_many ? longest_function : function_in_middle)(timeline, thread, depth, span);
    if (depth)
        activity.caller = function_in_middle(timeline, thread, depth - 1, span);
    Amounts waiting = query_waiting(timeline, thread, span);
    if (off_cpu_ns(&waiting) > half_ns)
        activity.state = waiting.of[MEASURE_BLOCKED] >= waiting.of[MEASURE_PREEMPTED]
                             ? THREAD_BLOCKED
                             : THREAD_PREEMPTED;
    return activity;
}

static void join_group(Meanwhile *meanwhile, ThreadId thread, Activity activity)
{
    ARRAY_EACH(group, &meanwhile->groups) {
        if (activity_equals(group->activity, activity)) {
            group->threads++;
            return;
        }
    }
    ARRAY_PUSH(&meanwhile->groups, (ActivityGroup){activity, thread, 1});
}

/* Among equals, one that ran is likelier to matter, and the main thread often only waits for all.
 */
static int compare_groups(const void *left, const void *right)
{
    const ActivityGroup *a = left, *b = right;
    if (a->threads != b->threads)
        return COMPARE(b->threads, a->threads);
    return a->activity.state != b->activity.state ? COMPARE(a->activity.state, b->activity.state)
                                                  : COMPARE(b->first, a->first);
}

Meanwhile query_meanwhile(Timeline *timeline, const Profile *whole, const TimelineCall *call)
{
    Meanwhile meanwhile = {0};
    size_t read = 0;
    ARRAY_EACH(thread, &whole->threads) {
        if (thread->id == call->thread || thread->first_ns > call->end_ns ||
            timeline_thread_extent(timeline, thread->id).last_ns < call->start_ns)
            continue;
        if (read++ >= MOST_THREADS_READ) {
            meanwhile.left_out++;
            continue;
        }
        Activity activity = main_activity(timeline, thread->id, call_span(call));
        if (activity.function != NO_ID)
            join_group(&meanwhile, thread->id, activity);
    }
    ARRAY_SORT(&meanwhile.groups, compare_groups);
    return meanwhile;
}

void meanwhile_free(Meanwhile *meanwhile)
{
    ARRAY_FREE(&meanwhile->groups);
}
