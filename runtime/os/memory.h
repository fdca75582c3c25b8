/* Private memory in powers of two, straight from the kernel: malloc may be the program's own,
 * and may be what the hook has interrupted. */
#ifndef CALLSIGHT_OS_MEMORY_H
#define CALLSIGHT_OS_MEMORY_H

#include "address_space.h"

#define MEMORY_SMALLEST ((size_t)64)
#define MEMORY_ARENA (256 * KILOBYTE)

INTERNAL void *memory_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* For a large block that is needed again and again. What was set aside for a sandbox cannot be
 * mapped anew, and so is kept. */
INTERNAL void memory_unmap(void *memory, size_t size)
{
    if (!sandbox_give_memory(memory, size))
        munmap(memory, size);
}

/* Takes the page faults now, so that a counted call does not. No other thread may write there. */
INTERNAL void memory_touch(void *memory, size_t size)
{
    volatile char *bytes = memory;
    size_t at;
    for (at = 0; at < size; at += 4 * KILOBYTE)
        bytes[at] = bytes[at];
    bytes[size - 1] = bytes[size - 1];
}

/* memory_map, for what the hooks will write. */
INTERNAL void *memory_map_for_hooks(size_t size)
{
    void *memory = memory_map(size);
    if (memory && PROCESS->counters)
        memory_touch(memory, size);
    return memory;
}

INTERNAL unsigned memory_class(size_t size)
{
    unsigned size_class = 0;
    while (MEMORY_SMALLEST << size_class < size)
        size_class++;
    return size_class;
}

/* Zeroed memory, or NULL. Needs the lock. */
INTERNAL void *memory_take(size_t size)
{
    struct memory *memory = &IMAGE->memory;
    unsigned size_class = memory_class(size);
    void *block = memory->free[size_class];
    size = MEMORY_SMALLEST << size_class;
    if (block) {
        memory->free[size_class] = *(void **)block;
        return memset(block, 0, size);
    }
    if (size > MEMORY_ARENA / 4)
        return memory_map_for_hooks(size);
    if ((size_t)(memory->end - memory->next) < size) {
        char *arena = memory_map_for_hooks(MEMORY_ARENA);
        if (!arena)
            return NULL;
        memory->next = arena;
        memory->end = arena + MEMORY_ARENA;
    }
    memory->next += size;
    return memory->next - size;
}

/* Needs the lock. */
INTERNAL void memory_give(void *block, size_t size)
{
    void **list = &IMAGE->memory.free[memory_class(size)];
    if (!block)
        return;
    *(void **)block = *list;
    *list = block;
}

/* Moves a block to a larger one. On failure, the old one stands. Needs the lock. */
INTERNAL void *memory_grow(void *block, size_t size, size_t new_size)
{
    void *larger = memory_take(new_size);
    if (larger && block) {
        memcpy(larger, block, size);
        memory_give(block, size);
    }
    return larger;
}

INTERNAL char *memory_copy_string(const char *string)
{
    size_t size = strlen(string) + 1;
    char *copy = memory_take(size);
    return copy ? memcpy(copy, string, size) : NULL;
}

#endif
