/* The path through a call tree where the work is. */
#ifndef ENGINE_QUERY_HOT_PATH_H
#define ENGINE_QUERY_HOT_PATH_H

#include "engine/query/tree.h"

/* As tree_hot_path_end, but where hot spots go by CPU time so does this, or it would lead to the
 * place where idle threads sleep. Waiting is known by function, so it is shared out over each
 * function's nodes. With `goes_on`, it takes at least one step if it can. */
uint32_t hot_path_end(const Profile *profile, const CallTree *tree, uint32_t node, bool goes_on);

#endif
