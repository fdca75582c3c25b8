/* One lane of the timeline: calls that follow each other, as a tree that only grows on its right.
 *
 * A leaf holds about a hundred packed calls, and a branch the summaries of LANE_FANOUT nodes.
 * Finished nodes go to the store. Memory holds the leaf being filled, and the summaries that have
 * no branch above them yet. All zeros is an empty lane.
 *
 * A packed call is a tag, then three numbers of the sizes that the tag gives: the time since the
 * previous call ended, the duration and the function. Most take four or five bytes. */
#ifndef ENGINE_MODEL_TIMELINE_LANE_H
#define ENGINE_MODEL_TIMELINE_LANE_H

#include "engine/model/timeline.h"
#include "engine/model/timeline_store.h"

#include <endian.h>

enum {
    LANE_FANOUT = 16,
    LEAF_SIZE = 512,
    PACKED_CALL_ROOM = 1 + 8 + 8 + 4 + 1 + 8,
    /* As the function's size: it has four bytes, and then come the flags and the notes. */
    TAG_EXTENDED = 3,
};

typedef struct {
    CallGroup group;
    uint64_t offset;
    uint32_t size, height; /* a leaf's height is 0 */
} LaneNode;

typedef struct {
    /* The call that has begun and not ended. */
    uint64_t open_start_ns, open_notes;
    FunctionId open_function;
    uint16_t open_flags;
    uint16_t node_count, leaf_size, leaf_capacity;
    uint8_t *leaf;
    CallGroup leaf_group;
    LaneNode *nodes; /* in order of time, and so of falling height */
} Lane;

/* What all lanes share. */
typedef struct {
    Store store;
    size_t leaf_bytes; /* held in memory */
} LaneSpace;

void lane_make_room(Lane *lane, LaneSpace *space);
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

/* Stores all eight bytes, and returns how many are needed, less one. */
static inline unsigned pack_number(uint8_t *at, uint64_t number)
{
    uint64_t bytes = htole64(number);
    memcpy(at, &bytes, sizeof bytes);
    return (63U ^ (unsigned)__builtin_clzll(number | 1)) >> 3;
}

/* Ends the open call. This runs once for every call of the trace. */
static inline void lane_end_call(Lane *lane, LaneSpace *space, uint64_t end_ns, unsigned flags)
{
    if (__builtin_expect(lane->leaf_size + PACKED_CALL_ROOM > lane->leaf_capacity, 0))
        lane_make_room(lane, space);
    CallGroup *group = &lane->leaf_group;
    FunctionId function = lane->open_function;
    uint64_t gap = lane->open_start_ns - group->end_ns, duration = end_ns - lane->open_start_ns;
    uint64_t notes = lane->open_notes;
    flags |= lane->open_flags;

    group->end_ns = end_ns;
    group->count++;
    group->busy_ns += duration;
    group->is_mixed |= function != group->function;
    group->function = duration > group->longest_ns ? function : group->function;
    group->longest_ns = MAX(group->longest_ns, duration);

    uint8_t *tag = lane->leaf + lane->leaf_size, *at = tag + 1;
    unsigned gap_size = pack_number(at, gap);
    at += gap_size + 1;
    unsigned duration_size = pack_number(at, duration);
    at += duration_size + 1;
    unsigned function_size = pack_number(at, function);
    if (__builtin_expect(flags | notes | function >> 24, 0)) {
        function_size = TAG_EXTENDED;
        at[4] = (uint8_t)flags;
        pack_number(at + 5, notes);
        at += 1 + 8;
    }
    *tag = (uint8_t)(gap_size | duration_size << 3 | function_size << 6);
    lane->leaf_size += (uint16_t)(at + function_size + 1 - tag);
}

#endif
