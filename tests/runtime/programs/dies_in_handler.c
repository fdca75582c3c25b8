/* Twenty children each end by _exit in a handler that has most likely interrupted a hook.
 * > main 1
 * > main;spin 20
 * > main;spin;step *
 * > main;spin;on_alarm *
 * > main;spin;on_alarm;save *
 * > main;spin;step;on_alarm *
 * > main;spin;step;on_alarm;save *
 */
#include "program.h"

KEPT void save(void)
{
    EFFECT();
}

KEPT void on_alarm(int number)
{
    for (int i = 0; i < 100; i++)
        save();
    _exit(number != SIGALRM);
}

KEPT void step(void)
{
    EFFECT();
}

KEPT void spin(void)
{
    alarm_in(300);
    for (;;)
        step();
}

int main(void)
{
    int failures = 0, status;
    handle(SIGALRM, on_alarm, 0);
    for (int i = 0; i < 20; i++) {
        if (fork() == 0)
            spin();
        failures += wait(&status) < 0 || status != 0;
    }
    return verdict(failures == 0);
}
