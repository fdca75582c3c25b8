/* Two coroutines whose stacks are local arrays, and that switch straight to each other. Each makes
 * a call as soon as it is resumed.
 * > main 1
 * > main;play 1
 * > main;play;ping 1
 * > main;play;ping;hit 50
 * > main;play;pong 1
 * > main;play;pong;hit 50
 * > main;play;hit 51
 */
#include "program.h"

static ucontext_t home, first, second;

KEPT void hit(void)
{
    EFFECT();
}

KEPT void ping(void)
{
    for (int i = 0; i < 50; i++) {
        hit();
        swapcontext(&first, &second);
    }
}

KEPT void pong(void)
{
    for (int i = 0; i < 50; i++) {
        hit();
        swapcontext(&second, &home);
    }
}

KEPT void play(void)
{
    char stacks[2][16384];
    context_create(&first, ping, stacks[0], sizeof stacks[0], &home);
    context_create(&second, pong, stacks[1], sizeof stacks[1], &home);
    for (int i = 0; i <= 50; i++) {
        swapcontext(&home, &first);
        hit();
    }
}

int main(void)
{
    play();
    return verdict(1);
}
