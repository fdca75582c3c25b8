/* Tracy's marks for memory. Each name is a pool of its own, and so is the lack of one. They need no
 * --memory, but a viewer that attaches has missed too much for them to mean anything. */
#ifndef CALLSIGHT_FEATURES_MEMORY_TRACY_MEMORY_H
#define CALLSIGHT_FEATURES_MEMORY_TRACY_MEMORY_H

#include "../marks/marking.h"
#include "paths.h"

INTERNAL bool memory_marks_are_on(void)
{
    return marks_are_on() && !SETTINGS->on_demand && !is_own_call(this_thread);
}

INTERNAL struct pool *marked_pool(const char *name)
{
    return memory_marks_are_on() ? pool_named(heap_if_open(), name ? name : "") : NULL;
}

INTERNAL void memory_mark_allocated(struct allocation *allocation, const void *address, size_t size,
                                    const char *name)
{
    struct block known;
    if (!address || !memory_marks_are_on())
        return;
    known = pool_find(pool_named(heap_if_open(), NULL), (uintptr_t)address, BLOCK_LOOK);
    allocation->flags = known.address && known.size == size ? TRACE_SUMS_REPEATED : 0;
    allocation->pool_name = name ? name : "";
    allocation->block.address = (uintptr_t)address;
    allocation->block.size = size;
    if (allocation_place(allocation))
        pool_add(allocation->pool, &allocation->block);
}

/* Before Tracy 0.14 a flag came before the name. */
INTERNAL const char *pool_argument(const char *first, const char *second)
{
    return (uint32_t)(uintptr_t)first <= 1 ? second : first;
}

/* Each form has the parameters that follow the common ones, and an expression for the name. */
#define TRACY_MEMORY_MARKS(form, name, ...)                                                        \
    EXPORTED void ___tracy_emit_memory_alloc##form(const void *address, size_t size, __VA_ARGS__)  \
    {                                                                                              \
        struct allocation allocation;                                                              \
        REGISTERS_OF_CALLER(allocation.from);                                                      \
        memory_mark_allocated(&allocation, address, size, name);                                   \
    }                                                                                              \
    EXPORTED void ___tracy_emit_memory_free##form(const void *address, __VA_ARGS__)                \
    {                                                                                              \
        pool_find(marked_pool(name), (uintptr_t)address, BLOCK_FREE);                              \
    }

TRACY_MEMORY_MARKS(, NULL, int32_t secure IGNORED)
TRACY_MEMORY_MARKS(_callstack, NULL, int32_t depth IGNORED, int32_t secure IGNORED)
TRACY_MEMORY_MARKS(_named, pool_argument(first, second), const char *first, const char *second)
TRACY_MEMORY_MARKS(_callstack_named, pool_argument(first, second), int32_t depth IGNORED,
                   const char *first, const char *second)

EXPORTED void ___tracy_emit_memory_discard(const char *pool, int32_t secure IGNORED)
{
    pool_free_all(marked_pool(pool));
}

EXPORTED void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t secure IGNORED,
                                                     int32_t depth IGNORED)
{
    pool_free_all(marked_pool(pool));
}

#endif
