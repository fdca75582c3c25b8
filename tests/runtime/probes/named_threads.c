/* Eight concurrent threads name themselves worker-0 .. worker-7 after they
 * start; worker-N calls work() (N + 1) * 1000 times. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static pthread_barrier_t start;
static atomic_int total;

static NOINLINE void work(void)
{
    total++;
}

static NOINLINE void *worker(void *arg)
{
    int id = (int)(long)arg;
    char name[24];

    snprintf(name, sizeof name, "worker-%d", id);
    pthread_setname_np(pthread_self(), name);
    pthread_barrier_wait(&start);
    for (int i = 0; i < (id + 1) * 1000; i++)
        work();
    return NULL;
}

int main(void)
{
    pthread_t threads[8];

    pthread_barrier_init(&start, NULL, 8);
    for (long i = 0; i < 8; i++)
        if (pthread_create(&threads[i], NULL, worker, (void *)i) != 0)
            return 2;
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    puts(total == 36000 ? "ok" : "FAIL");
    return total != 36000;
}
