/* Ignores SIGTERM, makes 5000 calls, then loops until it gets SIGKILL. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void work(void)
{
    total++;
}

static NOINLINE void tick(void)
{
    usleep(1000);
}

static NOINLINE void serve(void)
{
    for (;;)
        tick();
}

static NOINLINE void outer(void)
{
    serve();
}

int main(void)
{
    signal(SIGTERM, SIG_IGN);
    for (int i = 0; i < 5000; i++)
        work();
    puts("ok");
    fflush(stdout);
    outer();
    return 1;
}
