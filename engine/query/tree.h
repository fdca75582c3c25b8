/* Call trees to show: merged or per thread, top-down or bottom-up, heaviest child first. */
#ifndef ENGINE_QUERY_TREE_H
#define ENGINE_QUERY_TREE_H

#include "engine/base/regex.h"
#include "engine/profile/profile.h"

/* All zeros is the plain top-down tree of all threads, by wall time. */
typedef struct {
    bool bottom_up;      /* functions by self time, each above its callers */
    bool fold_recursion; /* a cycle of calls shows once, and its further turns join it */
    bool per_thread;     /* top-down only, and needs ModelOptions.for_browsing */
    Regex *filter;       /* keeps only the paths through a function that matches */
    Measure measure;
} TreeQuery;

/* Links are indexes, or NO_ID. */
typedef struct {
    uint32_t parent, first_child, next_sibling;
    uint32_t depth;      /* the root is 0 */
    FunctionId function; /* NO_ID for the root and for threads */
    ThreadId thread;     /* of a thread's node, else NO_ID */
    uint64_t calls;
    uint64_t total, self; /* in the measure of the query */
    uint64_t total_samples, self_samples;
    bool is_recursive; /* it stands for calls of this function at any depth of a recursion */
    bool is_repeat;    /* with recursion folded: its function has a node above it too */
} TreeNode;

/* items[0] is the root, and a node comes after its parent. Free it with ARRAY_FREE. */
typedef ARRAY(TreeNode) CallTree;

CallTree query_tree(const Profile *profile, const TreeQuery *query);
/* For a tree whose nodes know only their parents and times. */
void tree_link_children(CallTree *tree);

/* The node after `node` in depth-first order, within the subtree of `top`; NO_ID at the end.
 * Without `descend`, the node's own subtree is passed over. */
uint32_t tree_next(const CallTree *tree, uint32_t node, uint32_t top, bool descend);
/* Follows the heaviest child from `node` while it outweighs its parent's self time. */
uint32_t tree_hot_path_end(const CallTree *tree, uint32_t node);
/* The node of `function` with the most time, or NO_ID. */
uint32_t tree_heaviest_node(const CallTree *tree, FunctionId function);

#endif
