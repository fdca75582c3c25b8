/* Finds the two edges of each async slice of a Chrome trace, and spools it whole. They are paired
 * in the order of the file, since Clang gives one id to all and writes each pair together. */
#ifndef ENGINE_IMPORT_CHROME_ASYNC_PAIRS_H
#define ENGINE_IMPORT_CHROME_ASYNC_PAIRS_H

#include "engine/import/chrome/slices.h"

typedef struct {
    Slice slice;
    uint64_t key;  /* of its category and id */
    uint32_t name; /* an end may have none */
    bool is_beginning;
} AsyncEdge;

/* All zeros is an empty one. */
typedef struct {
    ARRAY(struct WaitingEdge) edges;
    IdMap latest; /* by key */
    size_t waiting;
} AsyncPairs;

void async_pairs_add(AsyncPairs *pairs, Importer *importer, const AsyncEdge *edge);
/* Spools those that never ended, and frees all. */
void async_pairs_finish(AsyncPairs *pairs, Importer *importer);

#endif
