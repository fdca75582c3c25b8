/* A longjmp out of functions that were inlined into the one that called setjmp.
 * > main 1
 * > main;driver 1
 * > main;driver;first 10
 * > main;driver;first;second 10
 * > main;driver;first;second;leave 10
 * > main;driver;recover 5
 * > main;driver;tidy 5
 */
#include "program.h"

static jmp_buf target;

KEPT void leave(void)
{
    longjmp(target, 1);
}

INLINED void second(void)
{
    leave();
}

INLINED void first(void)
{
    second();
}

KEPT void recover(void)
{
    EFFECT();
}

INLINED void tidy(void)
{
    EFFECT();
}

KEPT void driver(void)
{
    for (volatile int i = 0; i < 10; i++) {
        if (!setjmp(target))
            first();
        else if (i % 2)
            recover();
        else
            tidy();
    }
}

int main(void)
{
    driver();
    return verdict(1);
}
