/* Functions that -O2 inlines, tail-calls or turns into a loop.
 * The expected counts are those of the source, not of the machine code. */
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static inline __attribute__((always_inline)) void forced_inline(void)
{
    total++;
}

static void small_inline(void)
{
    forced_inline();
    forced_inline();
}

static NOINLINE int tail_target(int n)
{
    return total += n;
}
static NOINLINE int tail_middle(int n)
{
    return tail_target(n + 1);
}
static NOINLINE int tail_first(int n)
{
    return tail_middle(n + 1);
}

static NOINLINE int tail_loop(int n)
{
    total++;
    return n == 1 ? 0 : tail_loop(n - 1);
}

int main(void)
{
    for (int i = 0; i < 1000; i++) {
        small_inline();
        tail_first(i & 1);
    }
    tail_loop(500);
    puts(total == 5000 ? "ok" : "FAIL");
    return total != 5000;
}
