/* One call's stack and children, and a typical call to hold them against. */
#include "engine/query/calls/detail.h"

#include "engine/base/units.h"

enum {
    MAX_CHILDREN_READ = 100000,
    MAX_PEERS_A_SIDE = 64,
    MAX_NEIGHBOURS_READ = 4000,
    DISTANT_PEERS_A_SIDE = 2,
};

typedef struct {
    const TimelineCall *call;
    ARRAY(TimelineCall) found;
    size_t limit, reads_left;
} Peers;

static void add_peer(Peers *peers, const TimelineCall *call)
{
    if (call->function == peers->call->function && !call->flags && !call_equals(call, peers->call))
        ARRAY_PUSH(&peers->found, *call);
}

static bool take_peer(void *context, const TimelineCall *call)
{
    Peers *peers = context;
    add_peer(peers, call);
    return peers->found.count < peers->limit && --peers->reads_left;
}

static void add_neighbours(Timeline *timeline, Peers *peers, bool backward)
{
    const TimelineCall *call = peers->call;
    peers->limit = peers->found.count + MAX_PEERS_A_SIDE;
    peers->reads_left = MAX_NEIGHBOURS_READ;
    TimeSpan span = backward ? (TimeSpan){0, call->start_ns} : (TimeSpan){call->end_ns, UINT64_MAX};
    timeline_walk(timeline, call->thread, call->depth, span,
                  &(LaneVisitor){peers, NULL, take_peer, backward});
}

static void add_distant_peers(Timeline *timeline, Peers *peers, bool backward)
{
    CallSearch search = {&peers->call->function, 1, backward};
    TimelineCall from = *peers->call, next;
    for (int i = 0; i < DISTANT_PEERS_A_SIDE && query_next_call(timeline, &from, &search, &next) &&
                    !call_equals(&next, peers->call);
         i++) {
        add_peer(peers, &next);
        from = next;
    }
}

static void gather_peers(Timeline *timeline, Peers *peers, const FunctionStats *stats)
{
    if (stats && stats->detail->slowest.count >=
                     stats->timed_calls + stats->unfinished) { /* the profile has them all */
        TimelineCall call;
        ARRAY_EACH(reference, &stats->detail->slowest)
            if (query_referenced_call(timeline, *reference, &call))
                add_peer(peers, &call);
        return;
    }
    add_neighbours(timeline, peers, false);
    add_neighbours(timeline, peers, true);
    if (peers->found.count < DISTANT_PEERS_A_SIDE) {
        add_distant_peers(timeline, peers, false);
        add_distant_peers(timeline, peers, true);
    }
}

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(call_duration(a), call_duration(b));
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

static bool find_typical(Timeline *timeline, const TimelineCall *call, const FunctionStats *stats,
                         TimelineCall *typical)
{
    uint64_t median_ns = stats ? stats->p50_ns : 0;
    Peers peers = {call};
    gather_peers(timeline, &peers, stats);
    bool has_peers = peers.found.count > 0;
    if (has_peers) {
        ARRAY_SORT(&peers.found, compare_durations);
        *typical = peers.found.items[(peers.found.count - 1) / 2];
    }
    ARRAY_EACH(peer, &peers.found)
        if (median_ns &&
            distance(call_duration(peer), median_ns) < distance(call_duration(typical), median_ns))
            *typical = *peer;
    ARRAY_FREE(&peers.found);
    return has_peers;
}

typedef struct {
    CallStudy *study;
    IdMap rows; /* by function */
    const TimelineCall *parent;
    size_t reads;
    uint64_t total_ns;
} Census;

static void count_children(Census *census, FunctionId function, uint64_t calls, uint64_t total_ns)
{
    CallStudy *study = census->study;
    uint32_t index = id_map_get(&census->rows, function);
    if (index == NO_ID) {
        index = (uint32_t)study->children.count;
        id_map_put(&census->rows, function, index);
        ARRAY_PUSH(&study->children, (ChildRow){function});
    }
    ChildRow *row = &study->children.items[index];
    CallTally *tally = census->parent == &study->call ? &row->own : &row->typical;
    tally->calls += calls;
    tally->total_ns += total_ns;
    census->total_ns += total_ns;
}

static bool take_child_group(void *context, const CallGroup *group)
{
    Census *census = context;
    if (group->start_ns < census->parent->start_ns || group->end_ns > census->parent->end_ns ||
        (group->is_mixed && census->reads < MAX_CHILDREN_READ))
        return false;
    count_children(census, group->is_mixed ? NO_ID : group->function, group->count, group->busy_ns);
    return true;
}

static bool take_child(void *context, const TimelineCall *call)
{
    Census *census = context;
    census->reads++;
    if (call->start_ns >= census->parent->start_ns && call->end_ns <= census->parent->end_ns)
        count_children(census, call->function, 1, call_duration(call));
    return true;
}

/* Returns the parent's self time. */
static uint64_t add_children(Timeline *timeline, Census *census, const TimelineCall *parent)
{
    census->parent = parent;
    census->reads = census->total_ns = 0;
    timeline_walk(timeline, parent->thread, parent->depth + 1, call_span(parent),
                  &(LaneVisitor){census, take_child_group, take_child});
    return subtract_or_zero(call_duration(parent), census->total_ns);
}

static int compare_children(const void *a, const void *b)
{
    const ChildRow *x = a, *y = b;
    int order = COMPARE(MAX(y->own.total_ns, y->typical.total_ns),
                        MAX(x->own.total_ns, x->typical.total_ns));
    return order ? order : COMPARE(x->function, y->function);
}

static void add_stack(Timeline *timeline, CallStudy *study)
{
    const TimelineCall *call = &study->call;
    TimelineCall caller;
    for (uint32_t depth = (uint32_t)subtract_or_zero(call->depth, MAX_DETAIL_STACK - 1);
         depth < call->depth; depth++)
        if (query_enclosing_call(timeline, call, depth, &caller))
            ARRAY_PUSH(&study->stack, caller);
    ARRAY_PUSH(&study->stack, *call);
}

static CallStudy study_call(Timeline *timeline, const TimelineCall *call,
                            const FunctionStats *stats, bool compares)
{
    CallStudy study = {.call = *call,
                       .waiting = query_waiting(timeline, call->thread, call_span(call)),
                       .notes = timeline_notes(timeline, call)};
    add_stack(timeline, &study);
    Census census = {&study};
    study.self_ns = add_children(timeline, &census, &study.call);
    study.has_typical = compares && find_typical(timeline, call, stats, &study.typical);
    if (study.has_typical)
        study.typical_self_ns = add_children(timeline, &census, &study.typical);
    id_map_free(&census.rows);
    ARRAY_SORT(&study.children, compare_children);
    study.subtree_is_cut = query_subtree(timeline, call, &study.subtree);
    return study;
}

CallStudy query_call_study(Timeline *timeline, const TimelineCall *call, const FunctionStats *stats)
{
    return study_call(timeline, call, stats, true);
}

CallStudy query_sample_study(Timeline *timeline, const TimelineCall *call)
{
    return study_call(timeline, call, NULL, false);
}

void call_study_free(CallStudy *study)
{
    call_notes_free(&study->notes);
    ARRAY_FREE(&study->stack);
    ARRAY_FREE(&study->children);
    ARRAY_FREE(&study->subtree);
}
