/* main calls exit() while four threads are alive. All have made 1000 calls to
 * work(); two are now blocked and two are still calling spin(). */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static pthread_barrier_t done;
static atomic_int total;
static atomic_uint spins;

static NOINLINE void work(void)
{
    total++;
}
static NOINLINE void spin(void)
{
    spins++;
}

static NOINLINE void *worker(void *busy)
{
    for (int i = 0; i < 1000; i++)
        work();
    pthread_barrier_wait(&done);
    for (;;) {
        if (busy)
            spin();
        else
            pause();
    }
    return NULL;
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&done, NULL, 5);
    for (long i = 0; i < 4; i++)
        if (pthread_create(&thread, NULL, worker, (void *)(i & 1)) != 0)
            return 2;
    pthread_barrier_wait(&done);
    do
        usleep(2000);
    while (spins == 0);
    puts(total == 4000 ? "ok" : "FAIL");
    exit(total != 4000);
}
