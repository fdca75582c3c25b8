/* Makes 5000 calls, then abort() two frames down. */
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void work(void)
{
    total++;
}

static NOINLINE void die(void)
{
    abort();
}

static NOINLINE void outer(void)
{
    die();
}

int main(void)
{
    for (int i = 0; i < 5000; i++)
        work();
    puts("ok");
    fflush(stdout);
    outer();
    return 1;
}
