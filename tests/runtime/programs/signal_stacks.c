/* Handlers on an alternate stack, first static and then a local array above the interrupted
 * frames. Every other one returns, and the rest jump out.
 * > main 1
 * > main;attempt 20
 * > main;attempt;provoke 20
 * > main;attempt;provoke;on_signal 20
 * > main;attempt;provoke;on_signal;note 20
 * > main;attempt;note 20
 */
#include "program.h"

static sigjmp_buf target;
static volatile int jumps;

KEPT void note(void)
{
    EFFECT();
}

KEPT void on_signal(int number)
{
    note();
    if (jumps)
        siglongjmp(target, number);
}

KEPT void provoke(void)
{
    raise(SIGUSR1);
    EFFECT();
}

KEPT void attempt(void)
{
    if (!sigsetjmp(target, 1))
        provoke();
    note();
}

int main(void)
{
    static char far[65536];
    char near[65536];
    handle(SIGUSR1, on_signal, SA_ONSTACK);
    for (int i = 0; i < 20; i++) {
        stack_t stack = {.ss_sp = i < 10 ? far : near, .ss_size = sizeof far};
        sigaltstack(&stack, NULL);
        jumps = i % 2;
        attempt();
    }
    return verdict(1);
}
