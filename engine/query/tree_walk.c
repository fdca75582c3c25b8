/* Ways through a CallTree: see tree.h. */
#include "engine/query/tree.h"

uint32_t tree_next(const CallTree *tree, uint32_t node, uint32_t top, bool descend)
{
    if (descend && tree->items[node].first_child != NO_ID)
        return tree->items[node].first_child;
    for (; node != top && node != NO_ID; node = tree->items[node].parent)
        if (tree->items[node].next_sibling != NO_ID)
            return tree->items[node].next_sibling;
    return NO_ID;
}

uint32_t tree_hot_path_end(const CallTree *tree, uint32_t node)
{
    for (uint32_t child; (child = tree->items[node].first_child) != NO_ID; node = child)
        if (tree->items[child].total < tree->items[node].self)
            break;
    return node;
}

uint32_t tree_heaviest_node(const CallTree *tree, FunctionId function)
{
    uint32_t best = NO_ID;
    for (uint32_t i = 1; i < tree->count; i++)
        if (tree->items[i].function == function &&
            (best == NO_ID || tree->items[i].total > tree->items[best].total))
            best = i;
    return best;
}
