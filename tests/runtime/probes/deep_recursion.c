/* Recurses 100000 frames deep on a thread with a 256 MB stack, then makes
 * ordinary shallow calls. */
#include <pthread.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void bottom(void)
{
    total++;
}
static NOINLINE void after(void)
{
    total++;
}

static NOINLINE void dive(int depth)
{
    if (depth > 1)
        dive(depth - 1);
    else
        bottom();
    total++;
}

static NOINLINE void *diver(void *arg)
{
    dive(100000);
    for (int i = 0; i < 10; i++)
        after();
    return arg;
}

int main(void)
{
    pthread_attr_t attr;
    pthread_t thread;

    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, (size_t)256 << 20);
    if (pthread_create(&thread, &attr, diver, NULL) != 0)
        return 2;
    pthread_join(thread, NULL);
    puts(total == 100011 ? "ok" : "FAIL");
    return total != 100011;
}
