/* Finding single calls in the timeline. Each of these costs a few reads, whatever the trace's size.
 * See also timeline_view.h and timeline_detail.h. */
#ifndef ENGINE_TIMELINE_FIND_H
#define ENGINE_TIMELINE_FIND_H

#include "engine/profile/profile.h"
#include "engine/timeline/index.h"

static inline uint64_t call_duration(const TimelineCall *call)
{
    return call->end_ns - call->start_ns;
}

static inline TimeSpan call_span(const TimelineCall *call)
{
    return (TimeSpan){call->start_ns, call->end_ns};
}

static inline bool call_equals(const TimelineCall *a, const TimelineCall *b)
{
    return a->thread == b->thread && a->depth == b->depth && a->index == b->index;
}

static inline CallRef call_reference(const TimelineCall *call)
{
    return (CallRef){call->start_ns, call_duration(call), call->thread, call->depth};
}

/* Those that return bool say whether there is such a call, and leave `found` alone if not. */

/* The first call that ends at or after `ns`; backward, the last that starts at or before it. */
bool query_call_from(Timeline *timeline, ThreadId thread, uint32_t depth, uint64_t ns,
                     bool backward, TimelineCall *found);
/* The call that holds `ns`, else the closest. */
bool query_nearest_call(Timeline *timeline, ThreadId thread, uint32_t depth, uint64_t ns,
                        TimelineCall *found);
bool query_innermost_call(Timeline *timeline, ThreadId thread, uint64_t ns, TimelineCall *found);
/* Of those that overlap `span` or, taking no time, lie in it. */
bool query_longest_call(Timeline *timeline, ThreadId thread, uint32_t depth, TimeSpan span,
                        TimelineCall *found);
bool query_referenced_call(Timeline *timeline, CallRef reference, TimelineCall *found);
/* Its neighbour in its lane, whoever made that call. */
bool query_adjacent_call(Timeline *timeline, const TimelineCall *call, bool backward,
                         TimelineCall *found);
/* `depth` is less than the call's own. */
bool query_enclosing_call(Timeline *timeline, const TimelineCall *call, uint32_t depth,
                          TimelineCall *found);

/* How many of a thread's lanes have a call that touches `span`. */
uint32_t query_depth_in(Timeline *timeline, ThreadId thread, TimeSpan span);
/* The part of `span` that a lane's calls cover. */
uint64_t query_busy_time(Timeline *timeline, ThreadId thread, uint32_t depth, TimeSpan span);
Amounts query_waiting(Timeline *timeline, ThreadId thread, TimeSpan span);

typedef struct {
    const FunctionId *functions; /* ascending */
    size_t function_count;
    bool backward;
    bool (*wants_thread)(void *context, ThreadId thread); /* NULL is all */
    void *context;
    /* Of the calls of those functions; NULL is all. */
    bool (*wants_call)(void *call_context, FunctionId function, const CallNotes *notes);
    void *call_context;
} CallSearch;

/* The next call of one of the functions to begin on the thread of `from`, at any depth. After the
 * last it goes on with the next thread, and at length comes round to `from` itself. */
bool query_next_call(Timeline *timeline, const TimelineCall *from, const CallSearch *search,
                     TimelineCall *found);

#endif
