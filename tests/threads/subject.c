/* The program that the threaded tests trace. It works and sleeps until it is stopped. */
#include <pthread.h>
#include <unistd.h>

static volatile int sum;

static void step(int i)
{
    sum += i;
}

static void *work(void *unused)
{
    for (;;) {
        for (int i = 0; i < 300; i++)
            step(i);
        usleep(20000);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    work(NULL);
}
