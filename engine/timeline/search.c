/* The next or previous call of some functions. It reads only the stretches that hold one. */
#include "engine/timeline/find.h"

typedef struct {
    const Timeline *timeline;
    const CallSearch *search;
    const TimelineCall *from; /* the result lies beyond it; NULL if any will do */
    TimeSpan span;            /* in which the result begins; narrows as calls are found */
    TimelineCall best;
    bool has_best, lane_is_used;
} Hunt;

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const FunctionId *)a, *(const FunctionId *)b);
}

static bool is_wanted(const CallSearch *search, FunctionId function)
{
    if (search->function_count == 1)
        return function == search->functions[0];
    return bsearch(&function, search->functions, search->function_count, sizeof function,
                   compare_ids);
}

/* Whether `a` comes before `b` in the direction of the search. */
static bool precedes(const CallSearch *search, const TimelineCall *a, const TimelineCall *b)
{
    int order = a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                : a->depth != b->depth     ? COMPARE(a->depth, b->depth)
                                           : COMPARE(a->index, b->index);
    return search->backward ? order > 0 : order < 0;
}

static bool pass_over_group(void *context, const CallGroup *group)
{
    Hunt *hunt = context;
    bool passes = !group->is_mixed && !is_wanted(hunt->search, group->function);
    hunt->lane_is_used |= passes;
    return passes;
}

static bool has_wanted_notes(const Hunt *hunt, const TimelineCall *call)
{
    const CallSearch *search = hunt->search;
    if (!search->wants_call)
        return true;
    CallNotes notes = timeline_visited_notes(hunt->timeline, call);
    bool has = search->wants_call(search->call_context, call->function, &notes);
    call_notes_free(&notes);
    return has;
}

static bool consider_call(void *context, const TimelineCall *call)
{
    Hunt *hunt = context;
    const CallSearch *search = hunt->search;
    hunt->lane_is_used = true;
    if (call->start_ns < hunt->span.from_ns || !is_wanted(search, call->function) ||
        (hunt->from && !precedes(search, hunt->from, call)) || !has_wanted_notes(hunt, call))
        return true;
    if (!hunt->has_best || precedes(search, call, &hunt->best)) {
        hunt->best = *call;
        hunt->has_best = true;
        *(search->backward ? &hunt->span.from_ns : &hunt->span.to_ns) = call->start_ns;
    }
    return false;
}

static bool search_stretch(Timeline *timeline, const Stretch *stretch, const TimelineCall *from,
                           const CallSearch *search, TimelineCall *found)
{
    Hunt hunt = {timeline, search, from, stretch->span, .lane_is_used = true};
    if (from && search->backward)
        hunt.span.to_ns = MIN(hunt.span.to_ns, from->start_ns);
    else if (from)
        hunt.span.from_ns = MAX(hunt.span.from_ns, from->start_ns);
    if (hunt.span.from_ns > hunt.span.to_ns)
        return false;
    LaneVisitor visitor = {&hunt, pass_over_group, consider_call, search->backward};
    for (uint32_t depth = 0; hunt.lane_is_used; depth++) {
        hunt.lane_is_used = false;
        timeline_walk(timeline, stretch->thread, depth, hunt.span, &visitor);
    }
    if (hunt.has_best)
        *found = hunt.best;
    return hunt.has_best;
}

/* The first round takes what lies beyond `from`, and the second starts over. */
static bool search_round(Timeline *timeline, const StretchList *stretches, const TimelineCall *from,
                         const CallSearch *search, TimelineCall *found)
{
    for (size_t i = 0; i < stretches->count; i++) {
        const Stretch *stretch = &stretches->items[search->backward ? stretches->count - 1 - i : i];
        int side = from ? COMPARE(stretch->thread, from->thread) * (search->backward ? -1 : 1) : 1;
        if (side < 0 ||
            (search->wants_thread && !search->wants_thread(search->context, stretch->thread)))
            continue;
        if (search_stretch(timeline, stretch, side ? NULL : from, search, found))
            return true;
    }
    return false;
}

bool query_next_call(Timeline *timeline, const TimelineCall *from, const CallSearch *search,
                     TimelineCall *found)
{
    StretchList stretches =
        timeline_stretches_with(timeline, search->functions, search->function_count);
    bool has_found = search_round(timeline, &stretches, from, search, found) ||
                     search_round(timeline, &stretches, NULL, search, found);
    ARRAY_FREE(&stretches);
    return has_found;
}
