/* Exceptions that leave inlined functions, and that inlined functions catch. The signatures are of
 * the kinds that are hard to read back from Clang's IR.
 * > main 1
 * > main;driver(int, ...) 1
 * > main;driver(int, ...);outer() 3
 * > main;driver(int, ...);outer();inner() 3
 * > main;driver(int, ...);outer();inner();fail() 3
 * > main;driver(int, ...);recover() 3
 * > main;driver(int, ...);catcher(void (*)(), Pair const&, Large) 3
 * > main;driver(int, ...);catcher(void (*)(), Pair const&, Large);inner() 3
 * > main;driver(int, ...);catcher(void (*)(), Pair const&, Large);inner();fail() 3
 * > main;driver(int, ...);catcher(void (*)(), Pair const&, Large);recover() 3
 */
#include "program.h"

struct Pair {
    long first, second;
};

struct Large {
    long values[8];
};

KEPT void fail()
{
    throw 1;
}

KEPT void recover()
{
    EFFECT();
}

INLINED void inner()
{
    fail();
}

INLINED void outer()
{
    inner();
}

INLINED Pair catcher(void (*handler)(), const Pair &pair, Large large)
{
    try {
        inner();
    } catch (int) {
        handler();
    }
    return {pair.first + large.values[0], 0};
}

KEPT long driver(int rounds, ...)
{
    Pair sum = {0, 0};
    for (int i = 0; i < rounds; i++) {
        try {
            outer();
        } catch (int) {
            recover();
        }
        sum = catcher(recover, sum, {{1}});
    }
    return sum.first;
}

int main()
{
    return verdict(driver(3) == 3);
}
