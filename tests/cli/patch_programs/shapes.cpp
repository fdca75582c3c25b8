// Functions of the shapes that make patching hard: too short for a jump, with tables of jumps, with
// cold parts and landing pads, ending in tail calls. The tests know how often each is called.
#include <cstdio>
#include <cstdlib>

#if defined(__clang__)
#define KEPT extern "C" __attribute__((noinline))
#else
#define KEPT extern "C" __attribute__((noinline, noclone, no_icf))
#endif

volatile int sink;
int (*volatile through_pointer)(int);

KEPT int identity(int x)
{
    __asm__ volatile("");
    return x;
}

KEPT int calls_at_once()
{
    return identity(sink) + 1;
}

KEPT int early_return(int x)
{
    if (x & 1)
        return 0;
    sink = x;
    return identity(x) + sink;
}

KEPT int falls_through(int x)
{
    switch (x % 8) {
    case 0:
        sink = sink + 3;
        [[fallthrough]];
    case 1:
        return sink;
    case 2:
        sink = sink ^ 5;
        [[fallthrough]];
    case 3:
        sink = sink * 7 % 1000;
        [[fallthrough]];
    case 4:
        return x;
    case 5:
        return identity(x + 1);
    case 6:
        return through_pointer(x);
    default:
        return -x;
    }
}

KEPT int computed_goto(int x)
{
    static const void *const steps[] = {&&add, &&twice, &&done};
    int at = 0;
    goto *steps[x & 1];
add:
    x += sink;
    goto *steps[++at];
twice:
    x *= 2;
    at = 1;
    goto *steps[at + 1 + (x & 1)];
done:
    return x;
}

KEPT int maybe_tail(int x)
{
    return x % 4 ? x : identity(x);
}

KEPT void thrower(int x)
{
    if (x % 10 == 0)
        throw x;
    sink = x;
}

struct Cleanup {
    ~Cleanup()
    {
        sink = sink + 1;
    }
};

KEPT void cleans_up(int x)
{
    Cleanup cleanup;
    thrower(x);
}

KEPT int catches(int x)
{
    try {
        cleans_up(x);
    } catch (int thrown) {
        return thrown;
    }
    return 1;
}

int main(int argc, char **argv)
{
    long sum = 0, rounds = argc > 1 ? strtol(argv[1], nullptr, 10) : 1000;
    through_pointer = identity;
    for (int i = 0; i < rounds; i++) {
        sum += calls_at_once();
        sum += early_return(i);
        sum += falls_through(i);
        sum += computed_goto(i);
        sum += maybe_tail(i);
        sum += i < 1000 ? catches(i) : 0;
    }
    printf("%ld\n", sum);
}
