/* 2000 short-lived threads, four at a time; each makes five calls and ends. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static atomic_int total;

static NOINLINE void work(void)
{
    total++;
}

static NOINLINE void *task(void *arg)
{
    for (int i = 0; i < 5; i++)
        work();
    return arg;
}

int main(void)
{
    for (int batch = 0; batch < 500; batch++) {
        pthread_t threads[4];

        for (int i = 0; i < 4; i++)
            if (pthread_create(&threads[i], NULL, task, NULL) != 0)
                return 2;
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
    puts(total == 10000 ? "ok" : "FAIL");
    return total != 10000;
}
