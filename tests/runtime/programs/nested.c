/* A nested function of GNU C that uses its parent's variable.
 * > main 1
 * > main;inner 5
 * > main;inner;leaf 5
 */
#include "program.h"

KEPT void leaf(void)
{
    usleep(2000);
}

#ifndef __clang__ /* which has none */
int main(void)
{
    int count = 0;
    auto void inner(void) __asm__("inner");
    __attribute__((noinline)) void inner(void)
    {
        leaf();
        count++;
    }
    for (int i = 0; i < 5; i++)
        inner();
    return verdict(count == 5);
}
#endif
