/* A jump within a handler on the alternate stack, followed at once by another signal.
 * > main 1
 * > main;on_first 1
 * > main;on_first;leave 1
 * > main;on_first;on_second 1
 */
#include "program.h"

static sigjmp_buf target;

KEPT void leave(void)
{
    siglongjmp(target, 1);
}

KEPT void on_first(int number)
{
    if (!sigsetjmp(target, 1))
        leave();
    raise(number == SIGUSR1 ? SIGUSR2 : SIGABRT);
    EFFECT();
}

KEPT void on_second(int number)
{
    USE(number);
}

int main(void)
{
    static char room[65536];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    handle(SIGUSR1, on_first, SA_ONSTACK);
    handle(SIGUSR2, on_second, SA_ONSTACK);
    return verdict(raise(SIGUSR1) == 0);
}
