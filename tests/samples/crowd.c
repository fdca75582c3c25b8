/* The program behind the sample of an annex and a handover. It can open no file, and the buffers of
 * its threads alone end the timeline under a budget of 1 MB. */
#include <pthread.h>
#include <sys/resource.h>

enum {
    THREADS = 80
};

static pthread_barrier_t all_started;
static volatile int sum;

static void leaf(void)
{
    sum++;
}

static void *member(void *unused)
{
    pthread_barrier_wait(&all_started);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    leaf();
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    pthread_barrier_init(&all_started, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, member, NULL);
    pthread_barrier_wait(&all_started);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    leaf();
    return 0;
}
