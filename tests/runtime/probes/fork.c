/* fork without exec from a nested frame. Parent and child both work and both
 * return through main; calls made before the fork happened only once. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void before(void)
{
    total++;
}
static NOINLINE void parent_work(void)
{
    total++;
}
static NOINLINE void child_work(void)
{
    total++;
}
static NOINLINE void both(void)
{
    total++;
}
static NOINLINE pid_t split(void)
{
    return fork();
}

int main(void)
{
    int status = -1;

    for (int i = 0; i < 100; i++)
        before();
    pid_t child = split();
    for (int i = 0; i < 50; i++)
        both();
    if (child == 0) {
        for (int i = 0; i < 300; i++)
            child_work();
        return 0;
    }
    for (int i = 0; i < 200; i++)
        parent_work();
    waitpid(child, &status, 0);
    puts(status == 0 ? "ok" : "FAIL");
    return status != 0;
}
