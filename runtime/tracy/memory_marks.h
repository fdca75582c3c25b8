/* The entry points behind Tracy's memory marks, for both of its interfaces. */
#ifndef CALLSIGHT_TRACY_MEMORY_MARKS_H
#define CALLSIGHT_TRACY_MEMORY_MARKS_H

#include "shared.h"

#ifdef CALLSIGHT_ENABLE

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

void ___tracy_emit_memory_alloc_named(const void *address, size_t size, int32_t secure,
                                      const char *pool);
void ___tracy_emit_memory_free_named(const void *address, int32_t secure, const char *pool);
void ___tracy_emit_memory_discard(const char *pool, int32_t secure);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif

#define CALLSIGHT_TRACY_ALLOC_(pointer, size, pool)                                                \
    CALLSIGHT_TRACY_(___tracy_emit_memory_alloc_named(pointer, size, 0, pool))
#define CALLSIGHT_TRACY_FREE_(pointer, pool)                                                       \
    CALLSIGHT_TRACY_(___tracy_emit_memory_free_named(pointer, 0, pool))
#define CALLSIGHT_TRACY_DISCARD_(pool) CALLSIGHT_TRACY_(___tracy_emit_memory_discard(pool, 0))

#endif
