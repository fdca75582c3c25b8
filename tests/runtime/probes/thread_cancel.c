/* One thread leaves nested frames by pthread_exit. Another has a cancel pending
 * through 50000 calls and may only be cancelled at its own pthread_testcancel. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static atomic_int total, cleaned, cancel_sent;

static NOINLINE void work(void)
{
    total++;
}
static NOINLINE void cleanup(void *arg)
{
    (void)arg;
    cleaned++;
}
static NOINLINE void exit_inner(void)
{
    pthread_exit(NULL);
}
static NOINLINE void exit_outer(void)
{
    exit_inner();
}
static NOINLINE void cancel_point(void)
{
    pthread_testcancel();
}

static NOINLINE void *exiter(void *arg)
{
    pthread_cleanup_push(cleanup, NULL);
    exit_outer();
    pthread_cleanup_pop(0);
    return arg;
}

static NOINLINE void *cancelled(void *arg)
{
    pthread_cleanup_push(cleanup, NULL);
    while (!cancel_sent)
        continue;
    for (int i = 0; i < 50000; i++)
        work();
    cancel_point();
    pthread_cleanup_pop(0);
    return arg;
}

int main(void)
{
    pthread_t thread;
    void *result;

    pthread_create(&thread, NULL, exiter, NULL);
    pthread_join(thread, NULL);

    pthread_create(&thread, NULL, cancelled, NULL);
    pthread_cancel(thread);
    cancel_sent = 1;
    pthread_join(thread, &result);

    if (result != PTHREAD_CANCELED || total != 50000 || cleaned != 2) {
        printf("FAIL: %d calls, %d cleanups\n", total, cleaned);
        return 1;
    }
    puts("ok");
    return 0;
}
