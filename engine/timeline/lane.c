/* Grows and walks the tree of one lane. */
#include "engine/timeline/lane.h"

enum {
    FIRST_LEAF_SIZE = 40,
    NODES_AT_A_TIME = 4,
    MOST_CALLS_IN_LEAF = LEAF_SIZE / sizeof(ShortCall),
    LONG_FORM_SIZE = sizeof(uint16_t) + sizeof(LongCall),
};

void call_group_add(CallGroup *group, const CallGroup *next)
{
    if (!group->count) {
        *group = *next;
        return;
    }
    group->end_ns = next->end_ns;
    group->count += next->count;
    group->busy_ns += next->busy_ns;
    group->is_mixed |= next->is_mixed || next->function != group->function;
    if (next->longest_ns > group->longest_ns) {
        group->longest_ns = next->longest_ns;
        group->function = next->function;
    }
}

static bool ends_in_full_branch(const Lane *lane)
{
    return lane->node_count >= LANE_FANOUT && lane->nodes[lane->node_count - LANE_FANOUT].height ==
                                                  lane->nodes[lane->node_count - 1].height;
}

static void store_leaf(Lane *lane, Store *store)
{
    if (lane->node_count % NODES_AT_A_TIME == 0)
        lane->nodes =
            memory_resize(lane->nodes, lane->node_count + NODES_AT_A_TIME, sizeof *lane->nodes);
    lane->nodes[lane->node_count++] = (LaneNode){
        lane->leaf_group, store_append(store, lane->leaf, lane->leaf_size), lane->leaf_size, 0};
    lane->leaf_size = 0;
    lane->leaf_group = (CallGroup){0};
    while (ends_in_full_branch(lane)) {
        LaneNode *children = &lane->nodes[lane->node_count - LANE_FANOUT];
        LaneNode branch = {.size = LANE_FANOUT * sizeof *children, .height = children->height + 1};
        branch.offset = store_append(store, children, branch.size);
        for (size_t i = 0; i < LANE_FANOUT; i++)
            call_group_add(&branch.group, &children[i].group);
        children[0] = branch;
        lane->node_count -= LANE_FANOUT - 1;
    }
}

static void make_room(Lane *lane, LaneSpace *space)
{
    if (lane->leaf_capacity == LEAF_SIZE) {
        store_leaf(lane, &space->store);
    } else {
        size_t capacity = MIN(MAX(lane->leaf_capacity * 2, FIRST_LEAF_SIZE), LEAF_SIZE);
        lane->leaf = memory_resize(lane->leaf, capacity, 1);
        space->leaf_bytes += capacity - lane->leaf_capacity;
        lane->leaf_capacity = (uint16_t)capacity;
    }
    if (!lane->leaf_size)
        lane->leaf_group = (CallGroup){.start_ns = lane->open_start_ns,
                                       .end_ns = lane->open_start_ns,
                                       .function = lane->open_function};
}

void lane_end_any_call(Lane *lane, LaneSpace *space, uint64_t end_ns, unsigned flags)
{
    if (lane->leaf_size + LONG_FORM_SIZE > lane->leaf_capacity)
        make_room(lane, space);
    if (lane_end_short_call(lane, end_ns, flags))
        return;
    LongCall call = {lane->open_start_ns - lane->leaf_group.end_ns, end_ns - lane->open_start_ns,
                     lane->open_notes, lane->open_function, lane->open_flags | flags};
    uint8_t *at = lane->leaf + lane->leaf_size;
    *(uint16_t *)at = LONG_FORM;
    memcpy(at + sizeof(uint16_t), &call, sizeof call);
    lane->leaf_size += LONG_FORM_SIZE;
    lane_count_call(lane, end_ns);
}

void lane_shed_leaf(Lane *lane, LaneSpace *space)
{
    if (lane->leaf_size)
        store_leaf(lane, &space->store);
    space->leaf_bytes -= lane->leaf_capacity;
    free(lane->leaf);
    lane->leaf = NULL;
    lane->leaf_capacity = 0;
}

void lane_free(Lane *lane)
{
    free(lane->leaf);
    free(lane->nodes);
}

uint64_t lane_call_count(const Lane *lane)
{
    uint64_t count = lane->leaf_group.count;
    for (size_t i = 0; i < lane->node_count; i++)
        count += lane->nodes[i].group.count;
    return count;
}

uint64_t lane_end_ns(const Lane *lane)
{
    if (lane->leaf_size)
        return lane->leaf_group.end_ns;
    return lane->node_count ? lane->nodes[lane->node_count - 1].group.end_ns : 0;
}

static LongCall unpack_call(const uint8_t **at)
{
    ShortCall short_call;
    memcpy(&short_call, *at, sizeof short_call);
    if (short_call.function != LONG_FORM) {
        *at += sizeof short_call;
        return (LongCall){short_call.gap_ns, short_call.duration_ns, 0, short_call.function};
    }
    LongCall call;
    memcpy(&call, *at + sizeof(uint16_t), sizeof call);
    *at += LONG_FORM_SIZE;
    return call;
}

static bool walk_leaf(const LaneWalk *walk, const uint8_t *at, const CallGroup *group,
                      uint64_t index)
{
    TimelineCall calls[MOST_CALLS_IN_LEAF];
    size_t count = 0;
    uint64_t time = group->start_ns;
    for (uint64_t i = 0; i < group->count; i++) {
        LongCall call = unpack_call(&at);
        uint64_t start_ns = time + call.gap_ns;
        time = start_ns + call.duration_ns;
        if (start_ns > walk->span.to_ns)
            break;
        if (time >= walk->span.from_ns)
            calls[count++] = (TimelineCall){start_ns,     time,        index + i,     call.notes,
                                            walk->thread, walk->depth, call.function, call.flags};
    }
    const LaneVisitor *visitor = walk->visitor;
    for (size_t i = 0; i < count; i++)
        if (!visitor->take_call(visitor->context, &calls[visitor->backward ? count - 1 - i : i]))
            return false;
    return true;
}

static bool must_enter(const LaneWalk *walk, const CallGroup *group)
{
    const LaneVisitor *visitor = walk->visitor;
    return group->count && group->end_ns >= walk->span.from_ns &&
           group->start_ns <= walk->span.to_ns &&
           !(visitor->take_group && visitor->take_group(visitor->context, group));
}

static bool walk_nodes(const LaneWalk *walk, const LaneNode *nodes, size_t count, uint64_t index);

/* A node that the store lost is passed over; the timeline's notices say so. */
static bool walk_node(const LaneWalk *walk, const LaneNode *node, uint64_t index)
{
    if (!must_enter(walk, &node->group))
        return true;
    if (node->height) {
        LaneNode children[LANE_FANOUT];
        return !store_read(walk->store, node->offset, children, sizeof children) ||
               walk_nodes(walk, children, LANE_FANOUT, index);
    }
    uint8_t leaf[LEAF_SIZE];
    return !store_read(walk->store, node->offset, leaf, node->size) ||
           walk_leaf(walk, leaf, &node->group, index);
}

/* `index` is that of the first call; in a backward walk, one more than that of the last. */
static bool walk_nodes(const LaneWalk *walk, const LaneNode *nodes, size_t count, uint64_t index)
{
    bool backward = walk->visitor->backward;
    for (size_t i = 0; i < count; i++) {
        const LaneNode *node = &nodes[backward ? count - 1 - i : i];
        uint64_t next = backward ? index - node->group.count : index + node->group.count;
        if (!walk_node(walk, node, backward && !node->height ? next : index))
            return false;
        index = next;
    }
    return true;
}

bool lane_walk(const Lane *lane, const LaneWalk *walk)
{
    const CallGroup *latest = &lane->leaf_group;
    uint64_t stored = lane_call_count(lane) - latest->count;
    if (!walk->visitor->backward && !walk_nodes(walk, lane->nodes, lane->node_count, 0))
        return false;
    if (must_enter(walk, latest) && !walk_leaf(walk, lane->leaf, latest, stored))
        return false;
    return !walk->visitor->backward || walk_nodes(walk, lane->nodes, lane->node_count, stored);
}
