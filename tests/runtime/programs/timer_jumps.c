/* A timer's handler jumps out of a loop that spends most of its time inside hooks.
 * > main 1
 * > main;attempt 500
 * > main;attempt;spin 500
 * > main;attempt;spin;step *
 * > main;attempt;spin;on_alarm *
 * > main;attempt;spin;step;on_alarm *
 * > main;attempt;recover 500
 */
#include "program.h"

static sigjmp_buf target;

KEPT void on_alarm(int number)
{
    siglongjmp(target, number);
}

KEPT void step(void)
{
    EFFECT();
}

KEPT void spin(void)
{
    alarm_in(30);
    for (;;)
        step();
}

KEPT void recover(void)
{
    EFFECT();
}

KEPT void attempt(void)
{
    if (!sigsetjmp(target, 1))
        spin();
    recover();
}

int main(void)
{
    handle(SIGALRM, on_alarm, 0);
    for (int i = 0; i < 500; i++)
        attempt();
    return verdict(1);
}
