/* Two coroutines that share one stack by copying it or, with an argument, that a timer switches. */
#include "program.h"

enum {
    STACK_SIZE = 65536,
    TICKS = 1000,
    TICK_US = 50
};

static char stacks[2][STACK_SIZE] __attribute__((aligned(16))), saved[2][STACK_SIZE];
static ucontext_t coroutines[2], home;
static int current, ticks, is_preempted;

/* swapcontext sets the mask before it leaves the stack, so every saved context blocks the timer. */
UNTRACED void mask_ticks(int how)
{
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGALRM);
    sigprocmask(how, &tick, NULL);
}

KEPT void yield(void)
{
    if (!is_preempted)
        swapcontext(&coroutines[current], &home);
}

KEPT void first(void)
{
    mask_ticks(SIG_UNBLOCK);
    for (;;)
        yield();
}

KEPT void second(void)
{
    mask_ticks(SIG_UNBLOCK);
    for (;;) {
        yield();
        USE(&current);
    }
}

static void on_tick(int number)
{
    current ^= 1;
    if (++ticks == TICKS)
        setcontext(&home);
    alarm_in(TICK_US);
    swapcontext(&coroutines[current ^ 1], &coroutines[current]);
    USE(&number);
}

KEPT void resume(void)
{
    swapcontext(&home, &coroutines[current]);
}

static void take_turns(void)
{
    for (int turn = 0; turn < 10; turn++) {
        current = turn % 2;
        if (turn < 2)
            context_create(&coroutines[current], current ? second : first, stacks[0], STACK_SIZE,
                           NULL);
        else
            memcpy(stacks[0], saved[current], STACK_SIZE);
        resume();
        memcpy(saved[current], stacks[0], STACK_SIZE);
    }
}

int main(int argc, char **argv)
{
    is_preempted = argc > 1 && argv[1];
    if (!is_preempted) {
        take_turns();
        return verdict(1);
    }
    mask_ticks(SIG_BLOCK);
    context_create(&coroutines[0], first, stacks[0], STACK_SIZE, NULL);
    context_create(&coroutines[1], second, stacks[1], STACK_SIZE, NULL);
    handle(SIGALRM, on_tick, 0);
    alarm_in(TICK_US);
    swapcontext(&home, &coroutines[0]);
    return verdict(1);
}
