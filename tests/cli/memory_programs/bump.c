/* An allocator of the program's own, whose functions call each other. */
#include <errno.h>
#include <stddef.h>
#include <string.h>

static _Alignas(64) char arena[64 << 20];
static size_t taken;

void *memalign(size_t alignment, size_t size)
{
    if (size > sizeof arena / 2 || alignment > 64) {
        errno = ENOMEM;
        return NULL;
    }
    char *block = arena + __sync_fetch_and_add(&taken, (size + 127) / 64 * 64) + 64;
    memcpy(block - sizeof size, &size, sizeof size);
    return block;
}

void *malloc(size_t size)
{
    return memalign(16, size);
}

void free(void *block)
{
    (void)block;
}

void *calloc(size_t count, size_t size)
{
    return memalign(16, size && count > sizeof arena / size ? sizeof arena : count * size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    return (*block = memalign(alignment, size)) ? 0 : ENOMEM;
}

void *realloc(void *old, size_t size)
{
    size_t old_size;
    void *block = malloc(size);
    if (block && old) {
        memcpy(&old_size, (char *)old - sizeof size, sizeof size);
        memcpy(block, old, old_size < size ? old_size : size);
        free(old);
    }
    return block;
}
