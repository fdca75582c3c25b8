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
} Painter;

static bool is_mostly_busy(const Painter *painter, const Block *block, int x)
{
    return !block->is_folded || painter->lane->columns.items[x].busy_ns * 2 >=
                                    painter->view.length_ns / (uint64_t)painter->view.columns;
}

/* False if no call of that depth is wide enough for a block, and so no deeper one is. */
static bool paint_calls(const Painter *painter, uint32_t depth)
{
    bool has_block = false;
    query_lane(painter->timeline, painter->thread, depth, painter->view, painter->lane);
    ARRAY_EACH(block, &painter->lane->blocks) {
        has_block |= !block->is_folded;
        for (int x = block->x; x < block->x + block->width; x++) {
            ActivityRun *column = &painter->columns[x];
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
    return has_block;
}

/* For a stack that is too deep to read lane by lane. */
static void paint_innermost_calls(const Painter *painter, uint32_t last_depth)
{
    for (int x = 0; x < painter->view.columns; x++) {
        ActivityRun *column = &painter->columns[x];
        if (!column->has_call || column->call.depth != last_depth)
            continue;
        TimeSpan span = {viewport_time(painter->view, x), viewport_time(painter->view, x + 1)};
        uint32_t depth = query_depth_throughout(painter->timeline, painter->thread, span);
        if (depth > last_depth + 1 &&
            query_longest_call(painter->timeline, painter->thread, depth - 1, span, &column->call))
            column->activity =
                (Activity){THREAD_RUNNING, NO_ID, column->call.function,
                           viewport_folds(painter->view, call_duration(&column->call))};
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
    uint32_t end = depth + MOST_LANES_READ;
    while (depth < end && paint_calls(&painter, depth))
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
