/* Forks; the child works, then execs this same program, which works again
 * under the same pid (and, with ASLR, at a new load address). */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int total;

static NOINLINE void parent_work(void)
{
    total++;
}
static NOINLINE void before_exec(void)
{
    total++;
}
static NOINLINE void after_exec(void)
{
    total++;
}

int main(int argc, char **argv)
{
    int status = -1;

    if (argc > 1) {
        for (int i = 0; i < 300; i++)
            after_exec();
        return 0;
    }
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 200; i++)
            before_exec();
        execl(argv[0], argv[0], "again", (char *)NULL);
        _exit(127);
    }
    for (int i = 0; i < 100; i++)
        parent_work();
    waitpid(child, &status, 0);
    puts(status == 0 ? "ok" : "FAIL");
    return status != 0;
}
