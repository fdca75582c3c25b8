/* Many threads with small stacks, which all begin their calls at once. */
#include <pthread.h>

enum {
    THREADS = 48
};

static pthread_barrier_t all;

__attribute__((noinline)) static void step(void)
{
    for (volatile int i = 0; i < 50; i++)
        continue;
}

static void *work(void *unused)
{
    pthread_barrier_wait(&all);
    for (int i = 0; i < 10000; i++)
        step();
    pthread_barrier_wait(&all);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 * 1024);
    pthread_barrier_init(&all, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], &attributes, work, NULL) != 0)
            return 3;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
