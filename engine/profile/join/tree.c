/* Builds the new tree: the anchors, with the frames that samples show between and below them.
 * It holds only paths that a stack or a call site has shown to be true. */
#include "engine/profile/join/join.h"

enum {
    MAX_JOINED_NODES = 2 * MAX_TREE_NODES
};

typedef ARRAY(AnchorId) AnchorList;

static NodeId add_node(Join *join, NodeId parent, FunctionId function)
{
    uint32_t depth = function == NO_ID ? 0 : join->nodes.items[parent].depth + 1;
    ARRAY_PUSH(&join->nodes, (JoinedNode){parent, function, depth});
    return (NodeId)join->nodes.count - 1;
}

static NodeId child_of(Join *join, NodeId parent, FunctionId function)
{
    NodeId node = id_map_get(&join->node_of_call, id_pair(parent, function));
    if (node == NO_ID) {
        node = add_node(join, parent, function);
        id_map_put(&join->node_of_call, id_pair(parent, function), node);
    }
    return node;
}

/* Deep recursion is folded, as in the measured tree. */
static NodeId child_within_bounds(Join *join, NodeId parent, FunctionId function)
{
    NodeId known = id_map_get(&join->node_of_call, id_pair(parent, function));
    if (known != NO_ID)
        return known;
    uint32_t depth = join->nodes.items[parent].depth;
    NodeId at = parent;
    for (int i = 0; depth >= FOLD_RECURSION_DEPTH && i < LONGEST_FOLDED_CYCLE; i++) {
        if (join->nodes.items[at].function == function)
            return at;
        at = join->nodes.items[at].parent;
    }
    return depth >= MAX_TREE_DEPTH || join->nodes.count >= MAX_JOINED_NODES
               ? parent
               : child_of(join, parent, function);
}

static bool is_estimated(const Join *join, FunctionId function)
{
    return role_of(join, function) == ROLE_COUNTED || role_of(join, function) == ROLE_SAMPLED;
}

/* Remembers the likeliest way from an anchor to a function, for the timed calls made from there. */
static void note_way(Join *join, AnchorId anchor, NodeId node)
{
    uint64_t key = id_pair(anchor, join->nodes.items[node].function);
    NodeId known = id_map_get(&join->node_under_anchor, key);
    if (known == NO_ID || join->nodes.items[known].weight_ns < join->nodes.items[node].weight_ns)
        id_map_put(&join->node_under_anchor, key, node);
}

/* Goes on from the group's leaf through the frames that are shown. */
static void add_frames(Join *join, SampleGroup *group, AnchorId anchor, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++) {
        FunctionId function = frame_function(join, join->stack.items[i]);
        if (!is_estimated(join, function) &&
            (join->has_paths || role_of(join, function) == ROLE_HIDDEN))
            continue;
        group->leaf = child_within_bounds(join, group->leaf, function);
        group->leaf_frame = join->stack.items[i];
        join->nodes.items[group->leaf].weight_ns += group->weight_ns;
        note_way(join, anchor, group->leaf);
    }
}

static void note_placement(Join *join, AnchorId anchor, NodeId node, uint64_t weight_ns)
{
    uint32_t index = id_map_get(&join->placement_of_node, id_pair(anchor, node));
    if (index == NO_ID) {
        index = (uint32_t)join->placements.count;
        id_map_put(&join->placement_of_node, id_pair(anchor, node), index);
        ARRAY_PUSH(&join->placements, (Placement){anchor, node});
    }
    join->placements.items[index].weight_ns += weight_ns;
}

static size_t find_frame(const Join *join, size_t from, FunctionId function)
{
    while (from < join->stack.count && frame_function(join, join->stack.items[from]) != function)
        from++;
    return from;
}

/* Whether `zone` is one that is written in `function`. It knows only its bare name, as __func__. */
static bool holds_zone(const Join *join, FunctionId function, FunctionId zone)
{
    if (zone == NO_ID)
        return false;
    const Function *outer = catalog_function(join->catalog, function);
    const Function *inner = catalog_function(join->catalog, zone);
    if (inner->kind != FUNCTION_ZONE || !*inner->host || outer->line > inner->line)
        return false;
    for (const char *at = outer->name; (at = strstr(at, inner->host)); at++)
        if ((at == outer->name || strchr(": ", at[-1])) && strchr("(<[", at[strlen(inner->host)]))
            return true;
    return false;
}

/* The frame that holds the zone, before the next timed one; else the end of the stack. */
static size_t find_host(const Join *join, size_t from, FunctionId zone)
{
    for (; from < join->stack.count; from++) {
        FunctionId function = frame_function(join, join->stack.items[from]);
        if (role_of(join, function) == ROLE_TIMED)
            break;
        if (holds_zone(join, function, zone))
            return from;
    }
    return join->stack.count;
}

static void add_whole_path(Join *join, SampleGroup *group, AnchorList *chain)
{
    AnchorId above = group->anchor;
    for (chain->count = 0; join->anchors.items[above].function != NO_ID;
         above = join->anchors.items[above].parent)
        ARRAY_PUSH(chain, above);
    group->leaf = join->anchors.items[above].home;
    size_t done = 0;
    FunctionId first_zone = NO_ID; /* of the last frame that is done; it recurs with a recursion */
    while (chain->count) {
        AnchorId id = chain->items[--chain->count];
        const Anchor *anchor = &join->anchors.items[id];
        size_t at = anchor->has_frame || anchor->is_wait ? find_frame(join, done, anchor->function)
                                                         : SIZE_MAX;
        if (at < join->stack.count) {
            add_frames(join, group, above, done, at);
            group->leaf_frame = join->stack.items[at];
            done = at + 1;
            first_zone = NO_ID;
        } else if (done && anchor->function != first_zone &&
                   holds_zone(join, frame_function(join, join->stack.items[done - 1]),
                              anchor->function)) {
            first_zone = first_zone == NO_ID ? anchor->function : first_zone;
        } else if ((at = find_host(join, done, anchor->function)) < join->stack.count) {
            add_frames(join, group, above, done, at + 1);
            done = at + 1;
            first_zone = anchor->function;
        }
        group->leaf = child_of(join, group->leaf, anchor->function);
        note_placement(join, id, group->leaf, group->weight_ns);
        above = id;
    }
    add_frames(join, group, above, done, join->stack.count);
}

static FunctionId lost_callers(Join *join)
{
    static const Function lost = {.name = LOST_CALLERS_NAME, .kind = FUNCTION_SYNTHETIC};
    FunctionId id = catalog_site(join->catalog, catalog_named_site(join->catalog, &lost))->function;
    ARRAY_EXTEND(&join->functions, (size_t)id + 1);
    join->functions.items[id].role = ROLE_SAMPLED;
    return id;
}

/* The clocks differ a little, so a sample of the callers of a timed call may seem to lie inside it.
 * If the stack begins as the anchor's path does, this moves the leaf to the top. */
static void leave_call_if_outside(Join *join, SampleGroup *group)
{
    NodeId outermost = group->leaf;
    while (join->nodes.items[outermost].depth > 1)
        outermost = join->nodes.items[outermost].parent;
    ARRAY_EACH(frame, &join->stack) {
        if (!is_estimated(join, frame_function(join, *frame)))
            continue;
        if (frame_function(join, *frame) == join->nodes.items[outermost].function)
            group->leaf = join->nodes.items[outermost].parent;
        return;
    }
}

/* For a stack that shows only what runs inside its innermost timed call. */
static void add_end_of_path(Join *join, SampleGroup *group)
{
    size_t from = join->stack.count;
    bool has_more = false;
    for (; from > 0; from--) {
        FunctionId function = frame_function(join, join->stack.items[from - 1]);
        if (role_of(join, function) == ROLE_TIMED ||
            holds_zone(join, function, join->anchors.items[group->anchor].function))
            break;
        has_more |= is_estimated(join, function);
    }
    group->leaf = join->anchors.items[group->anchor].home;
    if (from)
        group->leaf_frame = join->stack.items[from - 1];
    else if (has_more && frame_meaning(join, group->frame)->has_lost_callers)
        group->leaf = child_of(join, group->leaf, lost_callers(join));
    else
        leave_call_if_outside(join, group);
    add_frames(join, group, group->anchor, from, join->stack.count);
}

/* A summary cannot tell which calls of a function --only kept, so their callers get no time. */
static size_t first_frame_of_summary(const Join *join)
{
    for (size_t i = 0; join->profile->info.has_only && i < join->stack.count; i++) {
        FunctionRole role = role_of(join, frame_function(join, join->stack.items[i]));
        if (role == ROLE_TIMED || role == ROLE_COUNTED)
            return i;
    }
    return 0;
}

static void choose_homes(Join *join)
{
    uint64_t *heaviest_ns = memory_alloc(join->anchors.count, sizeof *heaviest_ns);
    ARRAY_EACH(placement, &join->placements) {
        if (placement->weight_ns >= heaviest_ns[placement->anchor]) {
            heaviest_ns[placement->anchor] = placement->weight_ns;
            join->anchors.items[placement->anchor].home = placement->node;
        }
    }
    free(heaviest_ns);
}

/* The node of the function that holds the call, where that is not the measured caller. */
static NodeId true_caller(Join *join, NodeId measured)
{
    NodeId parent = join->measured.items[measured].parent;
    NodeId node = join->node_of_measured.items[parent];
    SiteId site = join->has_paths ? join->model->shapes.items[measured].site : NO_ID;
    FunctionId from = site == NO_ID ? NO_ID : join_calling_function(join, site);
    if (!is_estimated(join, from) || from == join->nodes.items[node].function ||
        holds_zone(join, from, join->nodes.items[node].function))
        return node;
    NodeId known =
        id_map_get(&join->node_under_anchor, id_pair(join->anchor_of_measured.items[parent], from));
    return known != NO_ID ? known : child_of(join, node, from);
}

static void place_measured(Join *join, NodeId measured)
{
    const PathNode *own = &join->measured.items[measured];
    AnchorId id = join->anchor_of_measured.items[measured];
    NodeId node = join->anchors.items[id].home;
    if (role_of(join, own->function) == ROLE_COUNTED) {
        node = child_of(join, true_caller(join, measured), own->function);
        join->nodes.items[node].calls += own->calls;
        note_way(join, id, node);
    } else if (node == NO_ID) {
        node = child_of(join, true_caller(join, measured), own->function);
        join->anchors.items[id].home = node;
        note_placement(join, id, node, 1);
    }
    ARRAY_PUSH(&join->node_of_measured, node);
}

static void divide_calls(Join *join)
{
    Portions *calls = memory_alloc(join->anchors.count, sizeof *calls);
    ARRAY_EACH(placement, &join->placements) {
        calls[placement->anchor].total = join->anchors.items[placement->anchor].calls;
        calls[placement->anchor].all_weight += placement->weight_ns + 1;
    }
    ARRAY_EACH(placement, &join->placements)
        join->nodes.items[placement->node].calls +=
            portions_take(&calls[placement->anchor], placement->weight_ns + 1);
    free(calls);
}

void join_build_tree(Join *join)
{
    ARRAY_EACH(anchor, &join->anchors)
        if (anchor->function == NO_ID)
            anchor->home = add_node(join, join->nodes.count ? ROOT_NODE : NO_ID, NO_ID);
    AnchorList chain = {0};
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID || !group->tells_path)
            continue;
        join_list_frames(join, group->frame);
        add_whole_path(join, group, &chain);
    }
    ARRAY_FREE(&chain);
    choose_homes(join);
    for (NodeId measured = 0; measured < join->measured.count; measured++)
        place_measured(join, measured);
    divide_calls(join);
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID || group->tells_path)
            continue;
        join_list_frames(join, group->frame);
        group->leaf = ROOT_NODE;
        if (join->has_paths)
            add_end_of_path(join, group);
        else
            add_frames(join, group, group->anchor, first_frame_of_summary(join), join->stack.count);
        if (join->nodes.items[group->leaf].function == NO_ID)
            group->leaf = join->anchors.items[group->anchor].home;
        if (join->nodes.items[group->leaf].function == NO_ID)
            group->anchor = NO_ID;
    }
}
