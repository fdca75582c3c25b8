/* 300 coroutines on adjacent stacks run the same code. They are dropped while suspended, and a
 * second set takes their memory.
 * > main 1
 * > main;resume 1800
 * > main;resume;task 600
 * > main;resume;task;step 1800
 * > main;resume;task;step;yield 1800
 * > main;resume;task;large 1200
 */
#include "program.h"

enum {
    TASKS = 300,
    STACK_SIZE = 32768
};

static ucontext_t home, tasks[TASKS];
static int current;

KEPT void yield(void)
{
    swapcontext(&tasks[current], &home);
    EFFECT();
}

KEPT void step(void)
{
    yield();
    EFFECT();
}

KEPT void large(void)
{
    char room[12000];
    USE(room);
}

KEPT void task(void)
{
    for (;;) {
        step();
        large();
    }
}

KEPT void resume(void)
{
    swapcontext(&home, &tasks[current]);
    EFFECT();
}

int main(void)
{
    static char stacks[TASKS][STACK_SIZE];
    for (int set = 0; set < 2; set++) {
        for (int i = 0; i < TASKS; i++)
            context_create(&tasks[i], task, stacks[i], STACK_SIZE, &home);
        for (int turn = 0; turn < 3 * TASKS; turn++) {
            current = turn * 7 % TASKS;
            resume();
        }
    }
    return verdict(1);
}
