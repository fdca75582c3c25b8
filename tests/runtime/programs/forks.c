/* A thread forks while another is busy in the hooks. Half of the children come from _Fork, which
 * runs no handlers, and each starts by returning from a function.
 * > main 1
 * > busy 1
 * > busy;step *
 * > forker 1
 * > forker;split 20
 * > forker;child_work 20000
 * > forker;parent_work 20
 */
#include "program.h"

static _Atomic int finished;

KEPT void step(void)
{
    EFFECT();
}

KEPT void *busy(void *unused)
{
    for (int i = 0; i < 1000000 && !finished; i++)
        step();
    return unused;
}

KEPT pid_t split(int bare)
{
    pid_t child = bare ? _Fork() : fork();
    EFFECT();
    return child;
}

KEPT void child_work(void)
{
    EFFECT();
}

KEPT void parent_work(void)
{
    EFFECT();
}

KEPT void *forker(void *failures)
{
    for (int i = 0; i < 20; i++) {
        int status;
        if (split(i % 2) == 0) {
            for (int call = 0; call < 1000; call++)
                child_work();
            _exit(0);
        }
        parent_work();
        *(int *)failures += wait(&status) < 0 || status != 0;
    }
    finished = 1;
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    int failures = 0;
    pthread_create(&threads[0], NULL, busy, NULL);
    pthread_create(&threads[1], NULL, forker, &failures);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return verdict(failures == 0);
}
