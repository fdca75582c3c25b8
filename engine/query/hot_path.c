#include "engine/query/hot_path.h"

uint32_t hot_path_end(const CallTree *tree, uint32_t node)
{
    uint32_t child = tree->items[node].first_child;
    return tree_hot_path_end(tree, child != NO_ID ? child : node);
}

static uint64_t lost_at(const TreeNode *path, size_t length, size_t step)
{
    return step == 0 || step == length - 1 ? UINT64_MAX : path[step - 1].total - path[step].total;
}

bool hot_path_keeps_step(const TreeNode *path, size_t length, size_t step, size_t room)
{
    size_t ahead = 0;
    for (size_t other = 0; other < length; other++) {
        int order = COMPARE(lost_at(path, length, other), lost_at(path, length, step));
        ahead += order > 0 || (order == 0 && other > step);
    }
    return ahead < room;
}
