/* Tail calls as a patched binary makes them: jumps that call __tail__ first.
 * > main 1
 * > main;first 10
 * > main;first;second 10
 * > main;first;second;leaf 10
 * > main;sleeper 2
 * > main;leaf 1
 */
#include "program.h"

#define JUMPING(name, target)                                                                      \
    __asm__(".text\n.p2align 4\n.type " #name ", @function\n" #name ":\n"                          \
            "call __fentry__\n"                                                                    \
            "movq " #target "@GOTPCREL(%rip), %r11\n"                                              \
            "call __tail__\n"                                                                      \
            "jmp *%r11\n"                                                                          \
            ".size " #name ", . - " #name)

void first(void);
int sleeper(int microseconds);

__attribute__((noinline)) void leaf(void)
{
    EFFECT();
}

JUMPING(second, leaf);
JUMPING(first, second);
JUMPING(sleeper, usleep);

int main(void)
{
    for (int i = 0; i < 10; i++)
        first();
    for (volatile int i = 0; i < 2; i++)
        sleeper(10000);
    leaf();
    return verdict(1);
}
