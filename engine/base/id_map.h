/* A hash table from 64-bit keys to 32-bit ids. All zeros is an empty one. */
#ifndef ENGINE_BASE_ID_MAP_H
#define ENGINE_BASE_ID_MAP_H

#include <stddef.h>
#include <stdint.h>

#define NO_ID UINT32_MAX

typedef struct {
    struct IdMapSlot *slots;
    size_t count, capacity;
} IdMap;

static inline uint64_t id_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* NO_ID if the key is absent. */
uint32_t id_map_get(const IdMap *map, uint64_t key);
/* Adds or replaces. `id` is not NO_ID. */
void id_map_put(IdMap *map, uint64_t key, uint32_t id);
void id_map_free(IdMap *map);

#endif
