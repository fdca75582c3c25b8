/* The first call after a jump lies below the dead frames, and has overwritten none of them.
 * > main 1
 * > main;driver 20
 * > main;driver;attempt 20
 * > main;driver;attempt;fail 20
 * > main;driver;after_alloca 10
 * > main;driver;with_arguments 10
 */
#include "program.h"

#include <alloca.h>

static jmp_buf landing;
static volatile size_t size = 20000;
volatile long total;

KEPT void fail(void)
{
    longjmp(landing, 1);
}

KEPT void attempt(void)
{
    fail();
    EFFECT();
}

KEPT void after_alloca(void)
{
    EFFECT();
}

KEPT void with_arguments(int count, ...)
{
    total += count;
}

KEPT void driver(int round)
{
    if (!setjmp(landing))
        attempt();
    if (round % 2) {
        char *room = alloca(size);
        USE(room);
        after_alloca();
    } else {
        with_arguments(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
    }
    EFFECT();
}

int main(void)
{
    for (volatile int round = 0; round < 20; round++)
        driver(round);
    return verdict(total == 10);
}
