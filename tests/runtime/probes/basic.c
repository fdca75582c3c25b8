/* Plain nested calls: main -> 10 x outer -> 10 x middle -> 10 x leaf. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void leaf(void)
{
    total++;
}

static NOINLINE void middle(void)
{
    for (int i = 0; i < 10; i++)
        leaf();
}

static NOINLINE void outer(void)
{
    for (int i = 0; i < 10; i++)
        middle();
}

int main(void)
{
    for (int i = 0; i < 10; i++)
        outer();
    puts(total == 1000 ? "ok" : "FAIL");
    return total != 1000;
}
