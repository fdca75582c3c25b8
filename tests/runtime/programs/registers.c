/* Arguments and results of every class pass through hooks, on the fast path and the slow one.
 * > main 1
 * > main;integers 5000
 * > main;doubles 5000
 * > main;extended 5000
 * > main;pair 5000
 * > main;variadic 5000
 * > main;vectors 5000
 */
#include "program.h"

#include <stdarg.h>

#if defined(__x86_64__)
#define WIDE __attribute__((target("avx")))
#else
#define WIDE
#endif

typedef double Vector __attribute__((vector_size(32)));
typedef struct {
    long first, second;
} Pair;

KEPT long integers(long a, long b, long c, long d, long e, long f)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f;
}

KEPT double doubles(double a, double b, double c, double d, double e, double f, double g, double h)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

KEPT long double extended(long double a)
{
    return 3 * a;
}

KEPT Pair pair(long a)
{
    return (Pair){a + 1, a + 2};
}

KEPT double variadic(int count, ...)
{
    double sum = 0;
    va_list arguments;
    va_start(arguments, count);
    while (count--)
        sum += va_arg(arguments, double); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(arguments);
    return sum;
}

KEPT WIDE Vector vectors(Vector a, Vector b)
{
    return a + b;
}

UNTRACED WIDE int vectors_are_kept(double x)
{
    Vector sum = vectors((Vector){x, x + 1, x + 2, x + 3}, (Vector){x, x, x, x});
    return sum[0] == 2 * x && sum[1] == 2 * x + 1 && sum[2] == 2 * x + 2 && sum[3] == 2 * x + 3;
}

int main(void)
{
    int kept = 1;
    for (long i = 0; i < 5000; i++) {
        double x = (double)i;
        Pair both = pair(i);
        kept &= both.first == i + 1 && both.second == i + 2;
        kept &= integers(i, i + 1, i + 2, i + 3, i + 4, i + 5) == 21 * i + 70;
        kept &= doubles(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7) == 36 * x + 168;
        kept &= extended(x) == 3 * x;
        kept &= variadic(2, x, x + 1) == 2 * x + 1;
        kept &= vectors_are_kept(x);
    }
    return verdict(kept);
}
