/* Two locks are held for long, but only A delays anyone: the first of 50 requests. */
#include "asleep.h"

#include <pthread.h>
#include <time.h>

#define APART __attribute__((noinline))

enum {
    HOLD_US = 250000 /* more than a busy machine adds to another request */
};

static pthread_mutex_t A = PTHREAD_MUTEX_INITIALIZER, B = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_flushing;

APART void *flush_cache(void *unused)
{
    pthread_mutex_lock(&A);
    is_flushing = 1;
    await_others_asleep();
    usleep(HOLD_US);
    nanosleep(&(struct timespec){0, 50000}, NULL); /* its last wait is not its longest */
    pthread_mutex_unlock(&A);
    return unused;
}

APART void *rotate_log(void *unused)
{
    pthread_mutex_lock(&B);
    usleep(HOLD_US);
    pthread_mutex_unlock(&B);
    return unused;
}

APART void request(void)
{
    pthread_mutex_lock(&A);
    pthread_mutex_unlock(&A);
    usleep(100);
}

int main(void)
{
    pthread_t flusher, rotator;
    pthread_create(&flusher, NULL, flush_cache, NULL);
    pthread_create(&rotator, NULL, rotate_log, NULL);
    while (!is_flushing)
        sched_yield();
    for (int i = 0; i < 50; i++)
        request();
    pthread_join(flusher, NULL);
    pthread_join(rotator, NULL);
    return 0;
}
