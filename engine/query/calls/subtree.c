/* Adds up the calls inside one call by path, a lane at a time. Only whole lanes are taken, so every
 * figure in the tree is exact. */
#include "engine/query/calls/detail.h"

enum {
    MAX_SUBTREE_CALLS = 40000,
    MAX_SUBTREE_DEPTH = 128,
};

typedef struct {
    uint64_t start_ns, end_ns;
    uint32_t id; /* a function; once it is in the tree, a node */
} Member;

typedef ARRAY(Member) Members;

typedef struct {
    TimeSpan span;
    Members members;
    size_t room;
} Gathering;

static bool gather(void *context, const TimelineCall *call)
{
    Gathering *gathering = context;
    if (call->start_ns < gathering->span.from_ns || call->end_ns > gathering->span.to_ns)
        return true;
    if (!gathering->room)
        return false;
    gathering->room--;
    ARRAY_PUSH(&gathering->members, (Member){call->start_ns, call->end_ns, call->function});
    return true;
}

static uint32_t add_node(CallTree *tree, uint32_t parent, FunctionId function)
{
    TreeNode node = {.parent = parent,
                     .first_child = NO_ID,
                     .next_sibling = NO_ID,
                     .depth = parent == NO_ID ? 0 : tree->items[parent].depth + 1,
                     .function = function,
                     .thread = NO_ID};
    ARRAY_PUSH(tree, node);
    return (uint32_t)tree->count - 1;
}

static void charge(CallTree *tree, const Member *member)
{
    uint64_t duration = member->end_ns - member->start_ns;
    TreeNode *node = &tree->items[member->id];
    node->calls++;
    node->total += duration;
    node->self += duration;
    if (node->parent != NO_ID)
        tree->items[node->parent].self -= duration;
}

static void add_lane(CallTree *tree, IdMap *nodes, const Members *parents, Members *children)
{
    const Member *parent = parents->items;
    ARRAY_EACH(child, children) {
        while (parent < ARRAY_LAST(parents) && parent->end_ns < child->end_ns)
            parent++;
        uint64_t path = id_pair(parent->id, child->id);
        uint32_t node = id_map_get(nodes, path);
        if (node == NO_ID) {
            node = add_node(tree, parent->id, child->id);
            id_map_put(nodes, path, node);
        }
        child->id = node;
        charge(tree, child);
    }
}

bool query_subtree(Timeline *timeline, const TimelineCall *call, CallTree *tree)
{
    IdMap nodes = {0};
    Members parents = {0};
    Member root = {call->start_ns, call->end_ns, add_node(tree, NO_ID, call->function)};
    ARRAY_PUSH(&parents, root);
    charge(tree, &root);
    Gathering gathering = {call_span(call), .room = MAX_SUBTREE_CALLS};
    bool is_whole = true;
    for (uint32_t level = 1; is_whole && parents.count; level++) {
        if (level > MAX_SUBTREE_DEPTH)
            gathering.room = 0;
        is_whole = timeline_walk(timeline, call->thread, call->depth + level, gathering.span,
                                 &(LaneVisitor){&gathering, NULL, gather});
        if (is_whole)
            add_lane(tree, &nodes, &parents, &gathering.members);
        ARRAY_FREE(&parents);
        parents = gathering.members;
        gathering.members = (Members){0};
    }
    ARRAY_FREE(&parents);
    id_map_free(&nodes);
    tree_link_children(tree);
    return !is_whole;
}
