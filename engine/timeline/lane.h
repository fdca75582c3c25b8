/* One lane of the timeline: calls that follow each other, as a tree that only grows on its right.
 *
 * A leaf holds about a hundred packed calls, and a branch the summaries of LANE_FANOUT nodes.
 * Finished nodes go to the store. Memory holds the leaf being filled, and the summaries that have
 * no branch above them yet. All zeros is an empty lane.
 *
 * A packed call is three 16-bit numbers: its function, the time since the previous call ended, and
 * its duration. A call that does not fit is LONG_FORM and a LongCall. Sizes that vary with the
 * numbers would save a third of the bytes, but take twice the time. */
#ifndef ENGINE_TIMELINE_LANE_H
#define ENGINE_TIMELINE_LANE_H

#include "engine/timeline/index.h"
#include "engine/timeline/store.h"

enum {
    LANE_FANOUT = 16,
    LEAF_SIZE = 768,
    LONG_FORM = UINT16_MAX, /* in place of the function */
};

typedef struct {
    uint16_t function, gap_ns, duration_ns;
} ShortCall;

typedef struct {
    uint64_t gap_ns, duration_ns, notes;
    FunctionId function;
    uint32_t flags;
} LongCall;

typedef struct {
    CallGroup group;
    uint64_t offset;
    uint32_t size, height; /* a leaf's height is 0 */
} LaneNode;

typedef struct {
    /* The call that has begun and not ended. */
    uint64_t open_start_ns, open_notes;
    FunctionId open_function;
    uint32_t open_flags;
    uint32_t leaf_size;
    uint16_t leaf_capacity, node_count;
    uint8_t *leaf;
    CallGroup leaf_group;
    LaneNode *nodes; /* in order of time, and so of falling height */
} Lane;

/* What all lanes share. */
typedef struct {
    Store store;
    size_t leaf_bytes; /* held in memory */
} LaneSpace;

/* The general case of lane_end_call. */
void lane_end_any_call(Lane *lane, LaneSpace *space, uint64_t end_ns, unsigned flags);
/* Moves the unfinished leaf to the store, and gives up its memory. */
void lane_shed_leaf(Lane *lane, LaneSpace *space);
void lane_free(Lane *lane);

typedef struct {
    const Store *store;
    const LaneVisitor *visitor;
    TimeSpan span;
    ThreadId thread;
    uint32_t depth;
} LaneWalk;

/* As timeline_walk, without the open call. */
bool lane_walk(const Lane *lane, const LaneWalk *walk);
uint64_t lane_call_count(const Lane *lane);
uint64_t lane_end_ns(const Lane *lane);

static inline void lane_count_call(Lane *lane, uint64_t end_ns)
{
    CallGroup *group = &lane->leaf_group;
    uint64_t duration_ns = end_ns - lane->open_start_ns;
    group->end_ns = end_ns;
    group->count++;
    group->busy_ns += duration_ns;
    group->is_mixed |= lane->open_function != group->function;
    group->function = duration_ns > group->longest_ns ? lane->open_function : group->function;
    group->longest_ns = MAX(group->longest_ns, duration_ns);
}

/* False if the open call needs the long form, or the leaf is full. */
static inline bool lane_end_short_call(Lane *lane, uint64_t end_ns, unsigned flags)
{
    uint64_t gap_ns = lane->open_start_ns - lane->leaf_group.end_ns;
    uint64_t duration_ns = end_ns - lane->open_start_ns;
    uint32_t size = lane->leaf_size;
    if (__builtin_expect((gap_ns | duration_ns | (lane->open_function + 1)) >> 16 | flags |
                                 lane->open_flags | lane->open_notes ||
                             size + sizeof(ShortCall) > lane->leaf_capacity,
                         0))
        return false;
    ShortCall *call = (ShortCall *)(lane->leaf + size);
    lane->leaf_size = size + sizeof *call;
    *call = (ShortCall){(uint16_t)lane->open_function, (uint16_t)gap_ns, (uint16_t)duration_ns};
    lane_count_call(lane, end_ns);
    return true;
}

/* Ends the open call. This runs once for every call of the trace. */
static inline void lane_end_call(Lane *lane, LaneSpace *space, uint64_t end_ns, unsigned flags)
{
    if (!lane_end_short_call(lane, end_ns, flags))
        lane_end_any_call(lane, space, end_ns, flags);
}

#endif
