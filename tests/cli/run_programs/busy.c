/* busy HOW: makes far more events than a budget of a few MB holds. Each worker calls request()
 * REQUESTS times under one call of session(), which first sleeps 20 ms and last sleeps 20 ms more.
 * Workers are threads in two waves, a child that is forked late, and two coroutines. With "kill",
 * it ends by SIGKILL inside last(). */
#define _GNU_SOURCE
#include <callsight.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum {
    REQUESTS = 60000,
    THREADS = 8,
    TURNS = 50
};

static volatile int sink;
static ucontext_t home, coroutines[2];

KEPT void leaf(void)
{
    sink++;
}

KEPT void request(void)
{
    leaf();
    leaf();
    sink++;
}

KEPT void *session(void *unused)
{
    usleep(20000);
    for (int i = 0; i < REQUESTS; i++)
        request();
    usleep(20000);
    return unused;
}

KEPT void task(int index)
{
    for (int turn = 0; turn < TURNS; turn++) {
        for (int i = 0; i < REQUESTS / TURNS; i++)
            request();
        swapcontext(&coroutines[index], &home);
    }
    sink++;
}

/* The second task is left suspended. */
KEPT void run_tasks(void)
{
    static char stacks[2][1 << 16];
    for (int i = 0; i < 2; i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
        coroutines[i].uc_link = &home;
        makecontext(&coroutines[i], (void (*)(void))task, 1, i);
    }
    for (int turn = 0; turn < 2 * TURNS + 1; turn++)
        swapcontext(&home, &coroutines[turn % 2]);
}

KEPT void run_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, session, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

KEPT void mark_zones(void)
{
    for (int i = 0; i < 5 * REQUESTS; i++) {
        CALLSIGHT_ZONE("step");
        sink++;
    }
}

KEPT void last(int is_killed)
{
    if (is_killed)
        raise(SIGKILL);
    sink++;
}

int main(int count, char **words)
{
    const char *how = count > 1 ? words[1] : "";
    if (strcmp(how, "closed") == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    if (strcmp(how, "zones") == 0)
        mark_zones();
    if (strcmp(how, "tasks") == 0)
        run_tasks();
    run_threads();
    run_threads();
    if (fork() == 0) {
        session(NULL);
        _exit(0);
    }
    wait(NULL);
    last(strcmp(how, "kill") == 0);
    return 0;
}
