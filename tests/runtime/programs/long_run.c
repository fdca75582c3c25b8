/* Makes as many calls as its argument says, three frames down, and then one last call. */
#include "program.h"

KEPT void step(void)
{
    EFFECT();
}

KEPT void last(void)
{
    EFFECT();
}

KEPT void inner(long calls)
{
    for (long i = 0; i < calls; i++)
        step();
    last();
    EFFECT();
}

KEPT void outer(long calls)
{
    inner(calls);
    EFFECT();
}

int main(int count, char **arguments)
{
    outer(count > 1 ? atol(arguments[1]) : 0);
    return verdict(1);
}
