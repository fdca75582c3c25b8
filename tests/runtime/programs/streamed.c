/* streamed THREADS DEPTH REQUESTS PAUSE_US: each thread descends DEPTH calls, and there handles
 * requests of three leaves each, with a pause after every 100. It makes
 * 2 * (1 + THREADS * (1 + DEPTH + 4 * REQUESTS)) events. */
#include "program.h"

static long depth, requests, pause_us;

KEPT void leaf(void)
{
    EFFECT();
}

KEPT void request(void)
{
    for (int i = 0; i < 3; i++)
        leaf();
}

KEPT void descend(long levels)
{
    if (levels > 1)
        descend(levels - 1);
    for (long i = 1; levels == 1 && i <= requests; i++) {
        request();
        if (pause_us && i % 100 == 0)
            usleep(pause_us);
    }
    EFFECT();
}

KEPT void *worker(void *unused)
{
    descend(depth);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    if (argc != 5)
        return verdict(0);
    long count = atol(argv[1]);
    depth = atol(argv[2]);
    requests = atol(argv[3]);
    pause_us = atol(argv[4]);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return verdict(1);
}
