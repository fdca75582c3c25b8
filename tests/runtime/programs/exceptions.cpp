/* Exceptions that are caught within a recursion, and by a function with a large handler.
 * > main 1
 * > main;nest(int) 10
 * > main;nest(int);nest(int) 10
 * > main;nest(int);nest(int);nest(int) 10
 * > main;nest(int);nest(int);nest(int);fail() 10
 * > main;nest(int);large() 10
 * > main;attempt() 10
 * > main;attempt();fail() 10
 */
#include "program.h"

KEPT void fail()
{
    throw 1;
}

KEPT void large()
{
    char room[40000];
    USE(room);
}

KEPT void nest(int depth)
{
    if (depth == 2)
        fail();
    try {
        nest(depth + 1);
    } catch (int) {
        if (depth == 1)
            return;
    }
    large();
}

KEPT bool attempt()
{
    try {
        fail();
    } catch (int) {
        return false;
    }
    return true;
}

int main() // NOLINT(bugprone-exception-escape): the analysis does not follow the recursion
{
    int failures = 0;
    for (int i = 0; i < 10; i++) {
        nest(0);
        failures += !attempt();
    }
    return verdict(failures == 10);
}
