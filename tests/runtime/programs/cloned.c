/* A child that shares its parent's memory, and makes calls at the same time.
 * > main 1
 * > main;in_parent 100000
 */
#include "program.h"

#include <sched.h>

KEPT void in_child(void)
{
    EFFECT();
}

KEPT void in_parent(void)
{
    EFFECT();
}

static int child(void *unused)
{
    for (int i = 0; i < 100000; i++)
        in_child();
    return unused != NULL;
}

int main(void)
{
    char stack[65536] __attribute__((aligned(16)));
    int status = -1, pid = clone(child, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    for (int i = 0; i < 100000; i++)
        in_parent();
    waitpid(pid, &status, 0);
    return verdict(status == 0);
}
