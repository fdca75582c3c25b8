/* Searching arrays of structs that begin with a uint64_t address and are sorted by it. */
#ifndef ENGINE_SYMBOLS_SORTED_H
#define ENGINE_SYMBOLS_SORTED_H

#include "engine/base/array.h"

#include <stdint.h>

/* The last element at or below the address, or NULL. */
#define LAST_UP_TO(array, address)                                                                 \
    last_up_to((array)->items, (array)->count, sizeof *(array)->items, address)

static inline const void *last_up_to(const void *items, size_t count, size_t size, uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)((const char *)items + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (const char *)items + (low - 1) * size : NULL;
}

static inline int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

#endif
