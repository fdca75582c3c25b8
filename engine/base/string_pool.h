/* Interned strings: each is stored once, gets the next id, and never moves.
 * All zeros is an empty pool. */
#ifndef ENGINE_BASE_STRING_POOL_H
#define ENGINE_BASE_STRING_POOL_H

#include "engine/base/array.h"
#include "engine/base/id_map.h"

typedef struct {
    ARRAY(const char *) strings; /* by id */
    IdMap by_hash;
    ARRAY(char *) blocks;
    char *free_space;
    size_t free_size;
} StringPool;

/* `bytes` need not end in NUL, and holds none. */
uint32_t string_pool_id(StringPool *pool, const char *bytes, size_t length);
/* NO_ID if the string was never added. */
uint32_t string_pool_find(const StringPool *pool, const char *bytes, size_t length);
/* The pool's copy. NULL gives NULL. */
const char *string_pool_add(StringPool *pool, const char *string);
void string_pool_free(StringPool *pool);

#endif
