#include "engine/base/memory.h"

#include <string.h>

__attribute__((weak)) _Noreturn void memory_exhausted(void)
{
    abort();
}

void *memory_alloc(size_t count, size_t size)
{
    void *block = calloc(MAX(count, 1), MAX(size, 1));
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    void *resized = reallocarray(block, MAX(count, 1), MAX(size, 1));
    if (!resized)
        memory_exhausted();
    return resized;
}

void *memory_copy(const void *block, size_t size)
{
    void *copy = memory_alloc(1, size);
    if (size)
        memcpy(copy, block, size);
    return copy;
}
