/* A worker without hooks runs a task so often that it is only counted. The last run has to wait. */
#include "asleep.h"

#include <pthread.h>

static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static volatile int is_last;

__attribute__((noinline)) void task(void)
{
    if (is_last) {
        pthread_mutex_lock(&gate);
        pthread_mutex_unlock(&gate);
    }
    __asm__ volatile("");
}

UNTRACED static void *work(void *unused)
{
    for (int i = 0; i < 5000000; i++)
        task();
    is_last = 1;
    task();
    return unused;
}

int main(void)
{
    pthread_t worker;
    pthread_mutex_lock(&gate);
    pthread_create(&worker, NULL, work, NULL);
    while (!is_last)
        usleep(1000);
    await_others_asleep();
    usleep(30000);
    pthread_mutex_unlock(&gate);
    return pthread_join(worker, NULL);
}
