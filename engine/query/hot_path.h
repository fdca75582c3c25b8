/* The path through a call tree where the work is. */
#ifndef ENGINE_QUERY_HOT_PATH_H
#define ENGINE_QUERY_HOT_PATH_H

#include "engine/query/tree.h"

/* As tree_hot_path_end. In a tree by wall time it goes by CPU time where that leads, or it would
 * lead to the place where idle threads sleep. Waiting is known by function, so it is shared out
 * over each function's nodes. With `goes_on`, it takes at least one step if it can. */
uint32_t hot_path_end(const Profile *profile, const CallTree *tree, Measure measure, uint32_t node,
                      bool goes_on);

/* Whether a path, outermost first, still shows this step when there is room for only `room`. It
 * keeps its two ends, and the steps where most of the time goes another way. */
bool hot_path_keeps_step(const TreeNode *path, size_t length, size_t step, size_t room);

#endif
