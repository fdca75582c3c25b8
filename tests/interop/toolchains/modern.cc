/* The dependency scan has to find both the launcher's header and the compiler's own. */
#include <callsight.h>
#include <cstddef>

import work;

template <class T>
concept Small = sizeof(T) <= sizeof(std::size_t);

template <Small T> [[gnu::noinline]] T constrained(T value)
{
    return in_module(value);
}

struct Counter {
    int count = 0;
    [[gnu::noinline]] int next(this Counter &self)
    {
        return self.count++;
    }
};

struct Options {
    int level;
    double scale;
};

template <Options chosen> [[gnu::always_inline]] inline int level()
{
    return chosen.level;
}

int main()
{
    Counter counter;
    for (int i = 0; i < 10; i++)
        also_in_module(constrained(counter.next() + level<Options{1, 2.5}>()));
}
