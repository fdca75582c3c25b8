#include "engine/base/string_pool.h"

#include "engine/base/hash.h"

enum {
    BLOCK_SIZE = 32 * 1024
};

/* Leaves in `key` where the string is, or would go: strings whose hashes collide take the next. */
static uint32_t look_up(const StringPool *pool, const char *bytes, size_t length, uint64_t *key)
{
    for (*key = hash_bytes(HASH_SEED, bytes, length);; ++*key) {
        uint32_t id = id_map_get(&pool->by_hash, *key);
        if (id == NO_ID)
            return NO_ID;
        const char *known = pool->strings.items[id];
        if (strncmp(known, bytes, length) == 0 && strnlen(known, length + 1) == length)
            return id;
    }
}

static const char *store(StringPool *pool, const char *bytes, size_t length)
{
    if (length >= pool->free_size) {
        pool->free_size = MAX(length + 1, (size_t)BLOCK_SIZE);
        pool->free_space = memory_alloc(1, pool->free_size);
        ARRAY_PUSH(&pool->blocks, pool->free_space);
    }
    char *copy = memcpy(pool->free_space, bytes, length);
    pool->free_space += length + 1;
    pool->free_size -= length + 1;
    return copy;
}

uint32_t string_pool_id(StringPool *pool, const char *bytes, size_t length)
{
    uint64_t key;
    uint32_t id = look_up(pool, bytes, length, &key);
    if (id != NO_ID)
        return id;
    id = (uint32_t)pool->strings.count;
    const char *copy = store(pool, bytes, length);
    ARRAY_PUSH(&pool->strings, copy);
    id_map_put(&pool->by_hash, key, id);
    return id;
}

uint32_t string_pool_find(const StringPool *pool, const char *bytes, size_t length)
{
    uint64_t key;
    return look_up(pool, bytes, length, &key);
}

const char *string_pool_add(StringPool *pool, const char *string)
{
    if (!string)
        return NULL;
    uint32_t id = string_pool_id(pool, string, strlen(string));
    return pool->strings.items[id];
}

void string_pool_free(StringPool *pool)
{
    ARRAY_EACH(block, &pool->blocks)
        free(*block);
    ARRAY_FREE(&pool->blocks);
    ARRAY_FREE(&pool->strings);
    id_map_free(&pool->by_hash);
    *pool = (StringPool){0};
}
