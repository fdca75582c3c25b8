/* The program behind the samples. Its calls: main 1, fib 15, worker 1, leaf 12, jumper 1, nap 1. */
#include <pthread.h>
#include <setjmp.h>
#include <unistd.h>

static jmp_buf landing;
static volatile int sum;

static void leaf(void)
{
    sum++;
}

static int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void *worker(void *unused)
{
    for (int i = 0; i < 12; i++)
        leaf();
    return unused;
}

static void jumper(void)
{
    longjmp(landing, 1);
}

static void nap(void)
{
    usleep(20000);
}

int main(void)
{
    pthread_t thread;
    sum = fib(5);
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    if (!setjmp(landing))
        jumper();
    nap();
    return 0;
}
