#include "engine/base/id_map.h"

#include "engine/base/hash.h"
#include "engine/base/memory.h"

/* The key is split so that a slot takes 12 bytes. */
struct IdMapSlot {
    uint32_t key_high, key_low;
    uint32_t id_plus_one; /* 0 marks a free slot */
};

static struct IdMapSlot *find_slot(const IdMap *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    for (size_t at = hash_number(key) & mask;; at = (at + 1) & mask) {
        struct IdMapSlot *slot = &map->slots[at];
        if (!slot->id_plus_one || id_pair(slot->key_high, slot->key_low) == key)
            return slot;
    }
}

static void grow(IdMap *map)
{
    IdMap old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = memory_alloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id_plus_one)
            *find_slot(map, id_pair(old.slots[i].key_high, old.slots[i].key_low)) = old.slots[i];
    free(old.slots);
}

uint32_t id_map_get(const IdMap *map, uint64_t key)
{
    return map->count ? find_slot(map, key)->id_plus_one - 1 : NO_ID;
}

void id_map_put(IdMap *map, uint64_t key, uint32_t id)
{
    if ((map->count + 1) * 5 > map->capacity * 4)
        grow(map);
    struct IdMapSlot *slot = find_slot(map, key);
    map->count += !slot->id_plus_one;
    *slot = (struct IdMapSlot){(uint32_t)(key >> 32), (uint32_t)key, id + 1};
}

void id_map_free(IdMap *map)
{
    free(map->slots);
    *map = (IdMap){0};
}
