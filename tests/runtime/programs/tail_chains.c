/* Chains of tail calls that overflow a small stack unless they are jumps, and calls that look like
 * tail calls but must stay calls. */
#include "program.h"

#define OPAQUE __attribute__((noinline))

enum {
    TURNS = 20000
};

typedef long Operation(const unsigned char *code, long left, long sum);
extern Operation *operations[];
volatile long turns = TURNS;

OPAQUE long odd(long n, long sum);
OPAQUE long even(long n, long sum)
{
    return n ? odd(n - 1, sum + 1) : sum;
}
OPAQUE long odd(long n, long sum)
{
    return n ? even(n - 1, sum + 2) : sum;
}

OPAQUE double count_down(long n, double sum)
{
    return n ? count_down(n - 1, sum + 0.5) : sum;
}

OPAQUE long add(const unsigned char *code, long left, long sum)
{
    return left ? operations[code[left % 2]](code, left - 1, sum + 1) : sum;
}

Operation *operations[] = {add, add};

OPAQUE int nap(void)
{
    return usleep(20000);
}
OPAQUE int wrapper(void)
{
    return nap();
}

struct Link {
    const struct Link *outer;
    long number;
};

OPAQUE long sum_of_links(const struct Link *outer, long n)
{
    struct Link link = {outer, n};
    long sum = 0;
    if (n > 0)
        return sum_of_links(&link, n - 1);
    for (; outer; outer = outer->outer)
        sum += outer->number;
    return sum;
}

OPAQUE long many_arguments(long n, long a, long b, long c, long d, long e, long f)
{
    return n ? many_arguments(n - 1, b, c, d, e, f, a + 1) : a + b + c + d + e + f;
}

OPAQUE unsigned long widened(long n);
OPAQUE unsigned narrowed(long n)
{
    return n ? (unsigned)widened(n - 1) : (unsigned)-turns;
}
OPAQUE unsigned long widened(long n)
{
    return n ? narrowed(n - 1) : (unsigned long)-turns;
}

static void *run(void *passed)
{
    static const unsigned char code[] = {0, 1};
    long some = turns / 200;
    *(int *)passed =
        even(turns, 0) == TURNS / 2 * 3 && 2 * count_down(turns, 0) == TURNS &&
        add(code, turns, 0) == TURNS && wrapper() == 0 && sum_of_links(NULL, some) == 5050 &&
        many_arguments(some, 1, 2, 3, 4, 5, some) == 215 && widened(some) == (unsigned)-TURNS;
    return NULL;
}

int main(void)
{
    pthread_attr_t small;
    pthread_t thread;
    int passed = 0;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 65536);
    pthread_create(&thread, &small, run, &passed);
    pthread_join(thread, NULL);
    return verdict(passed);
}
