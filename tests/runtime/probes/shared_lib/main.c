/* Calls into a linked shared library, which calls back into the program. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

void lib_entry(void (*callback)(void));

static volatile int total;

static NOINLINE void callback(void)
{
    total++;
}

int main(void)
{
    for (int i = 0; i < 100; i++)
        lib_entry(callback);
    puts(total == 300 ? "ok" : "FAIL");
    return total != 300;
}
