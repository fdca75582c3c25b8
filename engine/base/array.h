/* A growable array of any type. All zeros is an empty one. The macros evaluate `array` more
 * than once, and growing moves the items. */
#ifndef ENGINE_BASE_ARRAY_H
#define ENGINE_BASE_ARRAY_H

#include "engine/base/memory.h"

#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` are declarators
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Declares `item` as a pointer to each element in turn. */
#define ARRAY_EACH(item, array)                                                                    \
    for (__typeof__(*(array)->items) *item = (array)->items;                                       \
         item && item < (array)->items + (array)->count; item++)
// NOLINTEND(bugprone-macro-parentheses)

#define ARRAY_RESERVE(array, wanted)                                                               \
    ((array)->items =                                                                              \
         array_reserve((array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

/* ARRAY_PUSH(&points, (Point){1, 2}). The value must not read the array's count or items. */
#define ARRAY_PUSH(array, ...)                                                                     \
    ((void)ARRAY_RESERVE(array, (array)->count + 1),                                               \
     (void)((array)->items[(array)->count] = (__VA_ARGS__)), (void)(array)->count++)

/* Grows to at least `wanted` elements; the new ones are zero. */
#define ARRAY_EXTEND(array, wanted)                                                                \
    ((void)ARRAY_RESERVE(array, wanted),                                                           \
     array_zero_tail((array)->items, &(array)->count, (wanted), sizeof *(array)->items))

#define ARRAY_LAST(array) (&(array)->items[(array)->count - 1])
#define ARRAY_SORT(array, compare)                                                                 \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)       \
                    : (void)0)
#define ARRAY_FREE(array) (free((array)->items), (void)memset((array), 0, sizeof *(array)))

static inline void *array_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
    return memory_resize(items, *capacity, size);
}

static inline void array_zero_tail(void *items, size_t *count, size_t wanted, size_t size)
{
    if (wanted <= *count)
        return;
    memset((char *)items + *count * size, 0, (wanted - *count) * size);
    *count = wanted;
}

#endif
