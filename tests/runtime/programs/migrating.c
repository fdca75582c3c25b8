/* Two threads take turns to resume one coroutine.
 * > main 1
 * > worker 2
 * > worker;resume 100
 * > worker;resume;job 1
 * > worker;resume;job;step 100
 * > worker;resume;job;step;yield 100
 * > worker;resume;job;step;leaf 99
 */
#include "program.h"

static ucontext_t coroutine, *resumer;
static pthread_barrier_t turn;

KEPT void leaf(void)
{
    EFFECT();
}

KEPT void yield(void)
{
    swapcontext(&coroutine, resumer);
}

KEPT void step(void)
{
    yield();
    leaf();
}

KEPT void job(void)
{
    for (;;)
        step();
}

KEPT void resume(void)
{
    ucontext_t here;
    resumer = &here;
    swapcontext(&here, &coroutine);
    resumer = NULL;
}

KEPT void *worker(void *parity)
{
    for (long i = 0; i < 100; i++) {
        if (i % 2 == (long)parity)
            resume();
        pthread_barrier_wait(&turn);
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    context_create(&coroutine, job, malloc(65536), 65536, NULL);
    pthread_barrier_init(&turn, NULL, 2);
    for (long i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, worker, (void *)i);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return verdict(1);
}
