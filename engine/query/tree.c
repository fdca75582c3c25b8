/* Builds a tree to show from the profile's call paths. */
#include "engine/query/tree.h"

/* Bottom-up, every path is written out once per depth, so the light ones stop early. */
enum {
    MAX_BOTTOM_UP_NODES = 150000,
    MAX_BOTTOM_UP_DEPTH = 64
};

typedef struct {
    const Profile *profile;
    const TreeQuery *query;
    CallTree tree;
    IdMap child_of;
    bool *counts;  /* by NodeId: its own time and calls are shown */
    bool *is_kept; /* by NodeId: it or something below it counts */
} Builder;

static uint32_t add_node(Builder *builder, uint32_t parent, FunctionId function, ThreadId thread)
{
    uint32_t depth = parent == NO_ID ? 0 : builder->tree.items[parent].depth + 1;
    ARRAY_PUSH(&builder->tree, (TreeNode){parent, NO_ID, NO_ID, depth, function, thread});
    return (uint32_t)builder->tree.count - 1;
}

static uint32_t child_for(Builder *builder, uint32_t parent, FunctionId function)
{
    uint32_t child = id_map_get(&builder->child_of, id_pair(parent, function));
    if (child == NO_ID) {
        child = add_node(builder, parent, function, NO_ID);
        id_map_put(&builder->child_of, id_pair(parent, function), child);
    }
    return child;
}

static uint32_t enclosing_node(const CallTree *tree, uint32_t node, FunctionId function)
{
    while (node != NO_ID && tree->items[node].function != function)
        node = tree->items[node].parent;
    return node;
}

/* The node that a call joins when recursion is folded. Going back to the function's own node would
 * drop the functions in between from the path, and with them their share of all that runs below.
 * So it goes back only over functions that are on the path twice, and otherwise gets a second node.
 * A cycle of any length thus shows for less than two turns, and each function keeps its time. */
static uint32_t folded_child_for(Builder *builder, uint32_t parent, FunctionId function)
{
    CallTree *tree = &builder->tree;
    for (uint32_t node = parent; node != NO_ID; node = tree->items[node].parent) {
        if (tree->items[node].function == function) {
            tree->items[node].is_recursive = true;
            return node;
        }
        if (!tree->items[node].is_repeat)
            break;
    }
    size_t known = tree->count;
    uint32_t child = child_for(builder, parent, function);
    if (child >= known && enclosing_node(tree, parent, function) != NO_ID)
        tree->items[child].is_repeat = tree->items[child].is_recursive = true;
    return child;
}

static void apply_filter(Builder *builder)
{
    const Profile *profile = builder->profile;
    bool *matches = memory_alloc(profile->functions.count, sizeof *matches);
    for (size_t id = 0; id < profile->functions.count; id++) {
        const Function *identity = profile->functions.items[id].identity;
        matches[id] = identity && regex_matches(builder->query->filter, identity->name);
    }
    for (NodeId id = 1; id < profile->nodes.count; id++) {
        const PathNode *node = &profile->nodes.items[id];
        builder->counts[id] =
            builder->counts[node->parent] || (node->function != NO_ID && matches[node->function]);
    }
    for (size_t id = profile->nodes.count; id-- > 1;) {
        const PathNode *node = &profile->nodes.items[id];
        builder->counts[id] &= node->calls || node->incl_ns ||
                               path_self(profile, (NodeId)id, MEASURE_SAMPLES) ||
                               path_self(profile, (NodeId)id, MEASURE_ALLOCS);
        builder->is_kept[id] |= builder->counts[id];
        builder->is_kept[node->parent] |= builder->is_kept[id];
    }
    free(matches);
}

static void build_top_down(Builder *builder)
{
    const Profile *profile = builder->profile;
    CallTree *tree = &builder->tree;
    uint32_t *shown_as = memory_alloc(profile->nodes.count, sizeof *shown_as);
    ARRAY_EACH(thread, &profile->threads)
        if (builder->query->per_thread && thread->node != NO_ID && builder->is_kept[thread->node])
            shown_as[thread->node] = add_node(builder, 0, NO_ID, thread->id);

    for (NodeId id = 1; id < profile->nodes.count; id++) {
        const PathNode *path = &profile->nodes.items[id];
        if (!builder->is_kept[id] || path->function == NO_ID)
            continue;
        uint32_t parent = shown_as[path->parent];
        uint32_t node = builder->query->fold_recursion
                            ? folded_child_for(builder, parent, path->function)
                            : child_for(builder, parent, path->function);
        shown_as[id] = node;
        tree->items[node].calls += path->calls;
        if (builder->counts[id]) {
            tree->items[node].self += path_self(profile, id, builder->query->measure);
            tree->items[node].self_samples += path_self(profile, id, MEASURE_SAMPLES);
        }
    }
    free(shown_as);

    for (size_t i = tree->count; i-- > 0;) {
        TreeNode *node = &tree->items[i];
        node->total += node->self;
        node->total_samples += node->self_samples;
        if (i > 0) {
            tree->items[node->parent].total += node->total;
            tree->items[node->parent].total_samples += node->total_samples;
        }
    }
}

typedef struct {
    const PathNode *path;
    uint64_t self, self_samples;
} Leaf;

static void add_callers(Builder *builder, const Leaf *leaf)
{
    CallTree *tree = &builder->tree;
    uint32_t node = 0;
    tree->items[0].total += leaf->self;
    tree->items[0].total_samples += leaf->self_samples;
    for (const PathNode *path = leaf->path; path->function != NO_ID;
         path = &builder->profile->nodes.items[path->parent]) {
        uint32_t earlier =
            builder->query->fold_recursion ? enclosing_node(tree, node, path->function) : NO_ID;
        if (earlier != NO_ID) {
            tree->items[earlier].is_recursive = true;
            continue;
        }
        bool is_new = id_map_get(&builder->child_of, id_pair(node, path->function)) == NO_ID;
        if (tree->items[node].depth >= MAX_BOTTOM_UP_DEPTH ||
            (is_new && tree->items[node].depth >= 2 && tree->count >= MAX_BOTTOM_UP_NODES))
            break;
        node = child_for(builder, node, path->function);
        TreeNode *shown = &tree->items[node];
        shown->calls += leaf->path->calls;
        shown->total += leaf->self;
        shown->total_samples += leaf->self_samples;
        shown->self += path == leaf->path ? leaf->self : 0;
        shown->self_samples += path == leaf->path ? leaf->self_samples : 0;
    }
}

static int compare_leaves(const void *left, const void *right)
{
    const Leaf *a = left, *b = right;
    return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(a->path, b->path);
}

static void build_bottom_up(Builder *builder)
{
    const Profile *profile = builder->profile;
    ARRAY(Leaf) leaves = {0};
    for (NodeId id = 1; id < profile->nodes.count; id++)
        if (builder->counts[id])
            ARRAY_PUSH(&leaves, (Leaf){&profile->nodes.items[id],
                                       path_self(profile, id, builder->query->measure),
                                       path_self(profile, id, MEASURE_SAMPLES)});
    ARRAY_SORT(&leaves, compare_leaves);
    ARRAY_EACH(leaf, &leaves)
        add_callers(builder, leaf);
    ARRAY_FREE(&leaves);
}

static int compare_lightest_first(const void *left, const void *right)
{
    const TreeNode *a = *(TreeNode *const *)left;
    const TreeNode *b = *(TreeNode *const *)right;
    return a->total != b->total ? COMPARE(a->total, b->total) : COMPARE(b, a);
}

void tree_link_children(CallTree *tree)
{
    ARRAY(TreeNode *) order = {0};
    ARRAY_RESERVE(&order, tree->count);
    for (size_t i = 1; i < tree->count; i++)
        ARRAY_PUSH(&order, &tree->items[i]);
    ARRAY_SORT(&order, compare_lightest_first);
    ARRAY_EACH(node, &order) {
        TreeNode *parent = &tree->items[(*node)->parent];
        (*node)->next_sibling = parent->first_child;
        parent->first_child = (uint32_t)(*node - tree->items);
    }
    ARRAY_FREE(&order);
}

CallTree query_tree(const Profile *profile, const TreeQuery *query)
{
    Builder builder = {.profile = profile,
                       .query = query,
                       .counts = memory_alloc(profile->nodes.count, sizeof(bool)),
                       .is_kept = memory_alloc(profile->nodes.count, sizeof(bool))};
    add_node(&builder, NO_ID, NO_ID, NO_ID);
    apply_filter(&builder);
    if (query->bottom_up)
        build_bottom_up(&builder);
    else
        build_top_down(&builder);
    id_map_free(&builder.child_of);
    free(builder.counts);
    free(builder.is_kept);
    tree_link_children(&builder.tree);
    return builder.tree;
}
