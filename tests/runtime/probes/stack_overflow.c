/* Makes 5000 calls, then recurses until its stack (limited to 1 MB) overflows. */
#include <stdio.h>
#include <sys/resource.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void work(void)
{
    total++;
}

static NOINLINE void runaway(void)
{
    volatile char frame[256];

    frame[0] = 1;
    if (total > 0)
        runaway();
    total += frame[0];
}

static NOINLINE void outer(void)
{
    runaway();
}

int main(void)
{
    struct rlimit limit = {1 << 20, 1 << 20};

    setrlimit(RLIMIT_STACK, &limit);
    for (int i = 0; i < 5000; i++)
        work();
    puts("ok");
    fflush(stdout);
    outer();
    return 1;
}
