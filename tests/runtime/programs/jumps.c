/* What comes first after a longjmp: a larger frame, another function from the same call
 * instruction, a return in the middle of a recursion, or a callback from code without hooks.
 * > main 1
 * > main;then_large 10
 * > main;then_large;outer 10
 * > main;then_large;outer;leave 10
 * > main;then_large;large 10
 * > main;same_call 1
 * > main;same_call;leave 10
 * > main;same_call;small 10
 * > main;descend 1
 * > main;descend;descend 1
 * > main;descend;descend;descend 1
 * > main;descend;descend;descend;descend 1
 * > main;descend;small 1
 * > main;then_callback 10
 * > main;then_callback;outer 10
 * > main;then_callback;outer;leave 10
 * > main;then_callback;small 10
 * > main;growing 10
 * > main;growing;outer 10
 * > main;growing;outer;leave 10
 */
#include "program.h"

static jmp_buf target;

KEPT void leave(void)
{
    longjmp(target, 1);
}

KEPT void outer(void)
{
    leave();
    EFFECT();
}

KEPT void small(void)
{
    EFFECT();
}

KEPT void large(void)
{
    char room[40000];
    USE(room);
}

KEPT void then_large(void)
{
    if (!setjmp(target))
        outer();
    large();
}

KEPT void same_call(void)
{
    static void (*volatile const steps[])(void) = {leave, small};
    for (volatile int i = 0; i < 20; i++)
        if (!setjmp(target))
            steps[i % 2]();
}

KEPT void descend(int depth)
{
    if (depth == 1 && setjmp(target))
        return;
    if (depth == 3)
        longjmp(target, 1);
    descend(depth + 1);
    if (depth == 0)
        small();
}

UNTRACED void call_from_far_below(void (*callback)(void))
{
    char room[3000];
#if defined(__aarch64__)
    memset(room, 0, sizeof room); /* the one way to overwrite return addresses here */
#endif
    USE(room);
    callback();
    USE(room);
}

KEPT void then_callback(void)
{
    if (!setjmp(target))
        outer();
    call_from_far_below(small);
}

KEPT void growing(size_t size)
{
    if (!setjmp(target))
        outer();
    USE(__builtin_alloca(size));
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
        then_large();
        then_callback();
        growing(1000 * (size_t)i + 8);
    }
    same_call();
    descend(0);
    return verdict(1);
}
