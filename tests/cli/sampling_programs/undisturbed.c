/* Does, while it is busy, all that a profiler's signal could disturb. Exits 0 if nothing was. */
#define _GNU_SOURCE
#include "burn.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fputs(#condition "\n", stderr), exit(1)))
#define APART __attribute__((noipa))

static volatile unsigned long sink;
static ucontext_t outside, inside;
static struct {
    char fence[8192], stack[3072];
} small;

__attribute__((no_instrument_function, noipa)) static void burn(double seconds)
{
    BURN(seconds * 1000, for (int i = 0; i < 50000; i++) sink++);
}

APART static void sleep_between_work(void)
{
    for (int i = 0; i < 100; i++) {
        burn(0.001);
        CHECK(poll(NULL, 0, i % 10 == 0) == 0);
        CHECK(nanosleep(&(struct timespec){0, 1000}, NULL) == 0);
    }
}

APART static void wait_for_any_signal(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    burn(0.04);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == -1);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

APART static void reset_all_handlers(void)
{
    for (int number = 1; number < NSIG; number++) {
        void (*handler)(int) = signal(number, SIG_DFL);
        CHECK(handler == SIG_DFL || handler == SIG_IGN || handler == SIG_ERR);
    }
    burn(0.04);
}

__attribute__((no_instrument_function)) static void on_small_stack(void)
{
    burn(0.04);
}

APART static void run_coroutine(void)
{
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = small.stack + 2048, .ss_size = 1024};
    inside.uc_link = &outside;
    makecontext(&inside, on_small_stack, 0);
    swapcontext(&outside, &inside);
    for (size_t i = 0; i < sizeof small.fence; i++)
        CHECK(small.fence[i] == 0);
}

APART static void *spin_until_cancelled(void *has_begun)
{
    *(volatile int *)has_begun = 1;
    pause();
    return NULL;
}

APART static void cancel_a_thread(void)
{
    pthread_t thread;
    volatile int has_begun = 0;
    void *result;
    pthread_create(&thread, NULL, spin_until_cancelled, (void *)&has_begun);
    while (!has_begun)
        usleep(1000);
    usleep(5000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED);
}

APART static void work_in_child(void)
{
    burn(0.08);
}

APART static void work_after_cancelling(void)
{
    burn(0.08);
}

int main(void)
{
    int status;
    sleep_between_work();
    wait_for_any_signal();
    reset_all_handlers();
    run_coroutine();
    if (fork() == 0) {
        work_in_child();
        execlp("true", "true", NULL);
    }
    CHECK(wait(&status) > 0 && status == 0);
    cancel_a_thread();
    cancel_a_thread();
    work_after_cancelling();
    return 0;
}
