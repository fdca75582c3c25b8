/* An ifunc resolver runs during relocation; in a static program, before there are threads.
 * > resolve 1
 * > resolve;prefers_fast 1
 * > main 1
 * > main;fast 3
 */
#include "program.h"

KEPT int fast(void)
{
    EFFECT();
    return 1;
}

KEPT int prefers_fast(void)
{
    volatile int answer = 1;
    return answer;
}

__attribute__((used)) KEPT int (*resolve(void))(void)
{
    return prefers_fast() ? fast : NULL;
}

int chosen(void) __attribute__((ifunc("resolve")));

int main(void)
{
    int total = 0;
    for (int i = 0; i < 3; i++)
        total += chosen();
    return verdict(total == 3);
}
