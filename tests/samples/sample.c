/* The program behind the samples. tests/unit/samples_test.c knows its calls. */
#include <callsight.h>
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
    CALLSIGHT_THREAD_NAME("worker");
    CALLSIGHT_ZONE("batch");
    CALLSIGHT_ZONE_VALUE(12);
    CALLSIGHT_ZONE_TEXT("a dozen");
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
    CALLSIGHT_FRAME();
    sum = fib(5);
    CALLSIGHT_PLOT("sum", sum);
    CALLSIGHT_MESSAGE("computed");
    CALLSIGHT_FRAME();
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    if (!setjmp(landing))
        jumper();
    nap();
    return 0;
}
