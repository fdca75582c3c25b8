/* A differential flame graph: the call paths of both reports in one tree. A path is as wide as the
 * larger of its two sides, so that what is gone still shows. */
#ifndef ENGINE_QUERY_DIFF_FLAME_H
#define ENGINE_QUERY_DIFF_FLAME_H

#include "engine/query/diff/diff.h"
#include "engine/query/tree.h"

typedef struct {
    const char *function;     /* "all" at the root */
    double base_total, total; /* in the key's units */
    double base_self, self;
    /* From -1, for the largest fall in a path's own amount, to 1 for the largest rise. It is 0
     * unless the function as a whole changed in that direction, and by more than noise. */
    double heat;
} PathChange;

typedef struct {
    CallTree tree;             /* `total` is only a width; `function` is the current profile's id */
    ARRAY(PathChange) changes; /* beside the tree */
    StringPool names;
} DiffFlame;

/* Fails if a report has no call paths by the key. Free the result either way. */
bool diff_flame_create(const Diff *diff, DiffFlame *flame, Error *error);
void diff_flame_free(DiffFlame *flame);

#endif
