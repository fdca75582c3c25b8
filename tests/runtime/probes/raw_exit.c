/* Makes 5000 calls, then _exit(7) two frames down: no exit handler runs. */
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void work(void)
{
    total++;
}

static NOINLINE void die(void)
{
    _exit(7);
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
