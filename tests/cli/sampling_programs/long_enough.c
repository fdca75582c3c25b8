/* Linked into a short program that can only be sampled, so that it is sure to get a sample. */
#include <time.h>

__attribute__((constructor)) static void burn(void)
{
    while (clock() < CLOCKS_PER_SEC / 20)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}
