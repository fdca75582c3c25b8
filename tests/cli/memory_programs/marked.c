/* Tracy's marks for memory: a pool of the program's own, and a block of the heap. */
#include <stdlib.h>
#include <tracy/TracyC.h>

#define SEEN __attribute__((noinline))

static char arena[1000];
static void *volatile block;

SEEN void load_textures(void)
{
    for (int i = 0; i < 10; i++) {
        TracyCAllocN(arena + 100 * i, 100, "textures");
    }
    TracyCFreeN(arena, "textures");
}

SEEN void use_scratch(void)
{
    TracyCAllocN(arena, 30, "scratch");
    TracyCMemoryDiscard("scratch");
}

SEEN void wrap_malloc(void)
{
    block = malloc(5000);
    TracyCAlloc(block, 5000);
    TracyCFree(block);
    free(block);
}

int main(void)
{
    load_textures();
    use_scratch();
    wrap_malloc();
    return 0;
}
