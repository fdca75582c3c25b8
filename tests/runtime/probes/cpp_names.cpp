// Templates, overloads, lambdas, namespaces and operators. Every function has a
// different call count, so merged or mislabelled rows are visible.
#include <cstdio>

#define NOINLINE __attribute__((noinline))
#define REPEAT(n, call)                                                                            \
    for (int i = 0; i < (n); i++)                                                                  \
    call

static volatile int total;

static NOINLINE void add(int n)
{
    total = total + n;
}
static NOINLINE void add(double x)
{
    total = total + int(x);
}

template <typename T> static NOINLINE void twice(T x)
{
    total = total + int(x + x);
}

namespace audio
{
static NOINLINE void reset()
{
    total = total + 1;
}
} // namespace audio
namespace video
{
static NOINLINE void reset()
{
    total = total + 1;
}
} // namespace video
namespace
{
NOINLINE void hidden()
{
    total = total + 1;
}
} // namespace

template <typename T, int N> struct Box {
    NOINLINE explicit Box(T v) : value(v)
    {
    }
    NOINLINE T get() const
    {
        return value;
    }
    NOINLINE Box &operator+=(T v)
    {
        value += v;
        return *this;
    }
    T value;
};

int main()
{
    auto first = [](int n) NOINLINE { total = total + n; };
    auto second = [](int n) NOINLINE { total = total + 2 * n; };
    Box<int, 4> box(0);

    REPEAT(10, add(1));
    REPEAT(20, add(1.0));
    REPEAT(30, twice(1));
    REPEAT(40, twice(1.0));
    REPEAT(50, audio::reset());
    REPEAT(60, video::reset());
    REPEAT(70, hidden());
    REPEAT(80, first(1));
    REPEAT(90, second(1));
    REPEAT(100, box += 1);
    REPEAT(110, total = total + box.get());

    std::puts(total == 11610 ? "ok" : "FAIL");
    return total != 11610;
}
