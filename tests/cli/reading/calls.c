/* `calls N [jump|kill]`: two threads call step N times each, and each step calls leaf twice. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

static long steps;
static jmp_buf landing;

static NOINLINE void leaf(void)
{
    __asm__ volatile("");
}

static NOINLINE void step(void)
{
    leaf();
    leaf();
}

static NOINLINE void *work(void *unused)
{
    for (long i = 0; i < steps; i++)
        step();
    return unused;
}

static NOINLINE void leave(const char *how)
{
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    longjmp(landing, 1);
}

int main(int argc, char **argv)
{
    pthread_t other;
    steps = strtol(argv[1], NULL, 10);
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    if (argc > 2 && !setjmp(landing))
        leave(argv[2]);
    leaf();
    return 0;
}
