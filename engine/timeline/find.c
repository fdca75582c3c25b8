/* Point queries on the lanes of the timeline. */
#include "engine/timeline/find.h"

#include "engine/base/units.h"

typedef struct {
    TimelineCall *found;
    bool has_found;
    TimeSpan span;
    uint64_t wanted; /* an index or a duration */
} Finder;

static bool keep(Finder *finder, const TimelineCall *call)
{
    *finder->found = *call;
    finder->has_found = true;
    return false;
}

static bool take_first(void *finder, const TimelineCall *call)
{
    return keep(finder, call);
}

static bool first_in(Timeline *timeline, ThreadId thread, uint32_t depth, TimeSpan span,
                     bool backward, TimelineCall *found)
{
    Finder finder = {found};
    timeline_walk(timeline, thread, depth, span,
                  &(LaneVisitor){&finder, NULL, take_first, backward});
    return finder.has_found;
}

static TimeSpan span_from(uint64_t ns, bool backward)
{
    return backward ? (TimeSpan){0, ns} : (TimeSpan){ns, UINT64_MAX};
}

bool query_call_from(Timeline *timeline, ThreadId thread, uint32_t depth, uint64_t ns,
                     bool backward, TimelineCall *found)
{
    return first_in(timeline, thread, depth, span_from(ns, backward), backward, found);
}

bool query_nearest_call(Timeline *timeline, ThreadId thread, uint32_t depth, uint64_t ns,
                        TimelineCall *found)
{
    TimelineCall later;
    bool has_earlier = query_call_from(timeline, thread, depth, ns, true, found);
    if (!query_call_from(timeline, thread, depth, ns, false, &later))
        return has_earlier;
    if (!has_earlier || subtract_or_zero(later.start_ns, ns) < subtract_or_zero(ns, found->end_ns))
        *found = later;
    return true;
}

uint32_t query_depth_in(Timeline *timeline, ThreadId thread, TimeSpan span)
{
    /* Every call lies in one of the lane above, so the lanes in use are the first ones. */
    uint32_t low = 0, high = timeline_thread_extent(timeline, thread).lane_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        TimelineCall call;
        if (first_in(timeline, thread, middle, span, false, &call))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool query_innermost_call(Timeline *timeline, ThreadId thread, uint64_t ns, TimelineCall *found)
{
    TimeSpan moment = {ns, ns};
    uint32_t depth = query_depth_in(timeline, thread, moment);
    return depth && first_in(timeline, thread, depth - 1, moment, true, found);
}

static bool lies_in(const CallGroup *group, TimeSpan span)
{
    return group->start_ns >= span.from_ns && group->end_ns <= span.to_ns;
}

/* A neighbour that only meets the span at one end does not count. */
static bool overlaps(const TimelineCall *call, TimeSpan span)
{
    return !call_duration(call) || span.from_ns == span.to_ns ||
           (call->end_ns > span.from_ns && call->start_ns < span.to_ns);
}

static bool measure_group(void *context, const CallGroup *group)
{
    Finder *finder = context;
    if (lies_in(group, finder->span))
        finder->wanted = MAX(finder->wanted, group->longest_ns);
    return group->longest_ns <= finder->wanted;
}

static bool measure_call(void *context, const TimelineCall *call)
{
    Finder *finder = context;
    if (overlaps(call, finder->span))
        finder->wanted = MAX(finder->wanted, call_duration(call));
    return true;
}

static bool is_too_short(void *context, const CallGroup *group)
{
    return group->longest_ns < ((Finder *)context)->wanted;
}

static bool take_long_call(void *context, const TimelineCall *call)
{
    Finder *finder = context;
    return call_duration(call) < finder->wanted || !overlaps(call, finder->span) ||
           keep(finder, call);
}

bool query_longest_call(Timeline *timeline, ThreadId thread, uint32_t depth, TimeSpan span,
                        TimelineCall *found)
{
    /* The summaries give the duration, and then lead straight to the call. */
    Finder finder = {found, .span = span};
    timeline_walk(timeline, thread, depth, span,
                  &(LaneVisitor){&finder, measure_group, measure_call});
    timeline_walk(timeline, thread, depth, span,
                  &(LaneVisitor){&finder, is_too_short, take_long_call});
    return finder.has_found;
}

static bool take_closest_match(void *context, const TimelineCall *call)
{
    Finder *finder = context;
    keep(finder, call);
    return call->start_ns != finder->span.from_ns || call->end_ns != finder->span.to_ns;
}

bool query_referenced_call(Timeline *timeline, CallRef reference, TimelineCall *found)
{
    uint64_t start_ns = reference.start_ns;
    Finder finder = {found, .span = {start_ns, start_ns + reference.duration_ns}};
    timeline_walk(timeline, reference.thread, reference.depth, (TimeSpan){start_ns, start_ns},
                  &(LaneVisitor){&finder, NULL, take_closest_match});
    return finder.has_found;
}

static bool take_index(void *context, const TimelineCall *call)
{
    return call->index != ((Finder *)context)->wanted || keep(context, call);
}

bool query_adjacent_call(Timeline *timeline, const TimelineCall *call, bool backward,
                         TimelineCall *found)
{
    if (backward && !call->index)
        return false;
    Finder finder = {found, .wanted = backward ? call->index - 1 : call->index + 1};
    timeline_walk(timeline, call->thread, call->depth,
                  span_from(backward ? call->start_ns : call->end_ns, backward),
                  &(LaneVisitor){&finder, NULL, take_index, backward});
    return finder.has_found;
}

static bool take_enclosing(void *context, const TimelineCall *call)
{
    Finder *finder = context;
    return call->start_ns > finder->span.from_ns || call->end_ns < finder->span.to_ns ||
           keep(finder, call);
}

bool query_enclosing_call(Timeline *timeline, const TimelineCall *call, uint32_t depth,
                          TimelineCall *found)
{
    Finder finder = {found, .span = call_span(call)};
    timeline_walk(timeline, call->thread, depth, finder.span,
                  &(LaneVisitor){&finder, NULL, take_enclosing});
    return finder.has_found;
}

typedef struct {
    TimeSpan span;
    uint64_t ns;
} BusyTime;

static bool add_busy_group(void *context, const CallGroup *group)
{
    BusyTime *busy = context;
    if (!lies_in(group, busy->span))
        return false;
    busy->ns += group->busy_ns;
    return true;
}

static bool add_busy_call(void *context, const TimelineCall *call)
{
    BusyTime *busy = context;
    busy->ns += MIN(call->end_ns, busy->span.to_ns) - MAX(call->start_ns, busy->span.from_ns);
    return true;
}

uint64_t query_busy_time(Timeline *timeline, ThreadId thread, uint32_t depth, TimeSpan span)
{
    BusyTime busy = {span};
    timeline_walk(timeline, thread, depth, span,
                  &(LaneVisitor){&busy, add_busy_group, add_busy_call});
    return busy.ns;
}

Amounts query_waiting(Timeline *timeline, ThreadId thread, TimeSpan span)
{
    return (Amounts){
        {[MEASURE_BLOCKED] = query_busy_time(timeline, thread, LANE_BLOCKED, span),
         [MEASURE_PREEMPTED] = query_busy_time(timeline, thread, LANE_PREEMPTED, span)}};
}
