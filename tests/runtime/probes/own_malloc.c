/* Replaces malloc with an instrumented bump allocator, so any allocation made by
 * a tracer's hook re-enters the hook. The program itself allocates 1000 times. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static _Alignas(16) char arena[64 << 20];
static atomic_size_t used;

/* Each block is preceded by a 16-byte header that holds its size. */
static NOINLINE void *bump(size_t size)
{
    if (size > sizeof arena)
        return NULL;
    size_t span = 16 + (size + 15) / 16 * 16;
    size_t start = atomic_fetch_add(&used, span);
    if (start + span > sizeof arena)
        return NULL;
    memcpy(arena + start, &size, sizeof size);
    return arena + start + 16;
}

NOINLINE void *malloc(size_t size)
{
    return bump(size);
}
NOINLINE void free(void *block)
{
    (void)block;
}

NOINLINE void *calloc(size_t count, size_t size)
{
    return size && count > sizeof arena / size ? NULL : bump(count * size);
}

NOINLINE void *realloc(void *old, size_t size)
{
    void *block = bump(size);
    size_t old_size;

    if (block && old) {
        memcpy(&old_size, (char *)old - 16, sizeof old_size);
        memcpy(block, old, old_size < size ? old_size : size);
    }
    return block;
}

static NOINLINE void use_block(void)
{
    void *volatile block = malloc(32);
    free(block);
}

int main(void)
{
    for (int i = 0; i < 1000; i++)
        use_block();
    return write(1, "ok\n", 3) != 3;
}
