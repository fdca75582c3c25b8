/* Needs most of a limit of 64 MB, after it has made many calls on many paths. With the argument
 * `own`, it sets that limit itself. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#define KEPT __attribute__((noinline))

enum {
    MB = 1 << 20,
    THREADS = 6
};

static volatile unsigned long sink;
static pthread_barrier_t all;

KEPT static void branch(int depth);

KEPT static void left(int depth)
{
    branch(depth);
    sink++;
}

KEPT static void right(int depth)
{
    branch(depth);
    sink--;
}

KEPT static void branch(int depth)
{
    if (depth > 0) {
        left(depth - 1);
        right(depth - 1);
    }
    sink++;
}

KEPT static void spin(void)
{
    struct timespec used = {0};
    while (used.tv_sec == 0 && used.tv_nsec < 60000000)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

KEPT static void *work(void *unused)
{
    spin();
    branch(16);
    pthread_barrier_wait(&all);
    pthread_barrier_wait(&all);
    return unused;
}

KEPT static long descend(long depth)
{
    long below = depth ? descend(depth - 1) : 0;
    sink++;
    return below + 1;
}

int main(int argc, char **argv)
{
    const char *manner = argc > 1 ? argv[1] : "";
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    if (strcmp(manner, "own") == 0)
        setrlimit(RLIMIT_AS, &(struct rlimit){64 * MB, 64 * MB});
    if (strcmp(manner, "deep") == 0)
        descend(140000);
    pthread_barrier_init(&all, NULL, THREADS + 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 4 * MB);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &attributes, work, NULL) != 0)
            return 3;
    pthread_barrier_wait(&all);
    size_t size = (size_t)(strcmp(manner, "greedy") == 0 ? 64 : 22) * MB;
    if (mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        return 4;
    pthread_barrier_wait(&all);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
