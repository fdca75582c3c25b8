#include "engine/query/hot_path.h"

#include "engine/base/units.h"
#include "engine/query/shares.h"

static double own_work(const Profile *profile, const TreeNode *node)
{
    const FunctionStats *stats = profile_function(profile, node->function);
    return stats ? (double)node->self * share_of(function_figure(stats, BY_CPU), stats->self_ns)
                 : 0;
}

static uint32_t busiest_path_end(const Profile *profile, const CallTree *tree, uint32_t node,
                                 bool goes_on)
{
    double *work = memory_alloc(tree->count, sizeof *work);
    for (size_t i = tree->count; i-- > 1;) {
        work[i] += own_work(profile, &tree->items[i]);
        work[tree->items[i].parent] += work[i];
    }
    for (;; goes_on = false) {
        uint32_t best = tree->items[node].first_child;
        for (uint32_t child = best; child != NO_ID; child = tree->items[child].next_sibling)
            if (work[child] > work[best])
                best = child;
        if (best == NO_ID || (!goes_on && work[best] < own_work(profile, &tree->items[node])))
            break;
        node = best;
    }
    free(work);
    return node;
}

uint32_t hot_path_end(const Profile *profile, const CallTree *tree, Measure measure, uint32_t node,
                      bool goes_on)
{
    uint32_t child = tree->items[node].first_child;
    if (measure == MEASURE_WALL && leading_measure(profile) == MEASURE_CPU)
        return busiest_path_end(profile, tree, node, goes_on);
    return tree_hot_path_end(tree, goes_on && child != NO_ID ? child : node);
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
