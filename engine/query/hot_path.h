/* The path through a call tree where the work is. */
#ifndef ENGINE_QUERY_HOT_PATH_H
#define ENGINE_QUERY_HOT_PATH_H

#include "engine/query/tree.h"

/* As tree_hot_path_end, but it takes at least one step if it can. */
uint32_t hot_path_end(const CallTree *tree, uint32_t node);

/* Whether a path, outermost first, still shows this step when there is room for only `room`. It
 * keeps its two ends, and the steps where most of the time goes another way. */
bool hot_path_keeps_step(const TreeNode *path, size_t length, size_t step, size_t room);

#endif
