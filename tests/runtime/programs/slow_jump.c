/* 30 ms pass just before a longjmp, and 30 ms just after it, both without a hook.
 * > main 1
 * > main;driver 1
 * > main;driver;give_up 1
 */
#include "program.h"

static jmp_buf target;

KEPT void give_up(void)
{
    usleep(30000);
    longjmp(target, 1);
}

KEPT void driver(void)
{
    if (!setjmp(target))
        give_up();
    usleep(30000);
}

int main(void)
{
    driver();
    return verdict(1);
}
