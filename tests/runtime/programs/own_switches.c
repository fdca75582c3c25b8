/* Coroutines with a switch of their own, on tiny stacks that lie side by side in a local array and
 * are used again. The first function returns to nowhere, or into the start of another.
 * > main 1
 * > main;resume 36
 * > main;resume;first 4
 * > main;resume;first;yield 16
 * > main;resume;second 5
 * > main;resume;second;yield 20
 */
#include "program.h"

enum {
    COROUTINES = 3,
    STACK_WORDS = 256,
    SAVED_REGISTERS = 6
};

void switch_stacks(void **from, void *to);
__asm__(".pushsection .text\nswitch_stacks:\n"
        "push %rbp\npush %rbx\npush %r12\npush %r13\npush %r14\npush %r15\n"
        "mov %rsp, (%rdi)\nmov %rsi, %rsp\n"
        "pop %r15\npop %r14\npop %r13\npop %r12\npop %rbx\npop %rbp\nret\n"
        ".fill 16, 1, 0x90\nfinished: ud2\n.fill 16, 1, 0x90\n.popsection");
void finished(void);

static void *scheduler, *suspended[COROUTINES];
static volatile int current, first_rounds, second_rounds;

KEPT void yield(void)
{
    switch_stacks(&suspended[current], scheduler);
    EFFECT();
}

KEPT void first(void)
{
    for (;; first_rounds++)
        yield();
}

KEPT void second(void)
{
    for (;; second_rounds++)
        yield();
}

KEPT void resume(int index)
{
    current = index;
    switch_stacks(&scheduler, suspended[index]);
    EFFECT();
}

int main(void)
{
    void *stacks[COROUTINES][STACK_WORDS] __attribute__((aligned(16)));
    for (int generation = 0; generation < 3; generation++) {
        for (int i = 0; i < COROUTINES; i++) {
            void **top = stacks[i] + STACK_WORDS;
            *--top = i == 1 ? (void *)finished : NULL;
            *--top = (void *)((i + generation) % 2 ? first : second);
            suspended[i] = top - SAVED_REGISTERS;
        }
        for (int turn = 0; turn < 4 * COROUTINES; turn++)
            resume(turn % COROUTINES);
    }
    return verdict(first_rounds == 12 && second_rounds == 15);
}
