/* What `select` shows: the functions below one name, and the config lines that select them. */
#ifndef ENGINE_CONFIG_SUBTREE_H
#define ENGINE_CONFIG_SUBTREE_H

#include "engine/profile/profile.h"
#include "engine/scan/call_graph.h"

typedef struct {
    CallGraph *graph;
    ReachedList functions; /* nearest first */
    size_t file_count;
    StringList config_lines;
} Subtree;

/* `run`, which may be NULL, adds the calls that it saw. An unknown name is ERROR_NOT_FOUND.
 * The index must outlive the result. Free it either way. */
bool subtree_find(Subtree *subtree, const SourceIndex *index, const Pattern *root, uint32_t depth,
                  const Profile *run, Error *error);
void subtree_free(Subtree *subtree);

#endif
