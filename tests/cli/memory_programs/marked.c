/* Tracy's marks for memory: a pool of the program's own, and a block of the heap. */
#include <stdlib.h>

/* As Tracy's own headers declare them. Since 0.14, no flag comes before the name. */
void ___tracy_emit_memory_alloc(const void *block, size_t size, int secure);
void ___tracy_emit_memory_free(const void *block, int secure);
void ___tracy_emit_memory_alloc_named(const void *block, size_t size, int secure, const char *pool);
void ___tracy_emit_memory_free_named(const void *block, const char *pool);
void ___tracy_emit_memory_discard(const char *pool);

#define SEEN __attribute__((noinline))

static char arena[1000];
static void *volatile block;

SEEN void load_textures(void)
{
    for (int i = 0; i < 10; i++)
        ___tracy_emit_memory_alloc_named(arena + 100 * i, 100, 0, "textures");
    ___tracy_emit_memory_free_named(arena, "textures");
}

SEEN void use_scratch(void)
{
    ___tracy_emit_memory_alloc_named(arena, 30, 1, "scratch");
    ___tracy_emit_memory_discard("scratch");
}

SEEN void wrap_malloc(void)
{
    block = malloc(5000);
    ___tracy_emit_memory_alloc(block, 5000, 0);
    ___tracy_emit_memory_free(block, 0);
    free(block);
}

int main(void)
{
    load_textures();
    use_scratch();
    wrap_malloc();
    return 0;
}
