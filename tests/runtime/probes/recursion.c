/* Direct recursion (fib, descend) and mutual recursion (is_even, is_odd).
 * Each chain sleeps 20 ms at its bottom, so double-counted time is obvious. */
#include <stdio.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static NOINLINE void nap(void)
{
    usleep(20000);
}

static NOINLINE int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static NOINLINE int descend(int n)
{
    if (n > 0)
        return descend(n - 1) + 1;
    nap();
    return 0;
}

static NOINLINE int is_odd(int n);

static NOINLINE int is_even(int n)
{
    if (n > 0)
        return is_odd(n - 1);
    nap();
    return 1;
}

static NOINLINE int is_odd(int n)
{
    return n > 0 && is_even(n - 1);
}

int main(void)
{
    int ok = fib(20) == 6765 && descend(99) == 99 && is_even(100);
    puts(ok ? "ok" : "FAIL");
    return !ok;
}
