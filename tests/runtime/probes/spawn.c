/* Starts itself by vfork and posix_spawn, and a shell by system(). As in many
 * real programs, the vfork child calls a function that execs and never returns. */
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

extern char **environ;
static volatile int total;

static NOINLINE void parent_work(void)
{
    total++;
}
static NOINLINE void child_work(void)
{
    total++;
}

static NOINLINE void exec_child(char **args)
{
    execv(args[0], args);
    _exit(127);
}

static NOINLINE int by_vfork(char **args)
{
    int status = -1;
    pid_t child = vfork();

    if (child == 0)
        exec_child(args);
    waitpid(child, &status, 0);
    return status;
}

static NOINLINE int by_spawn(char **args)
{
    int status = -1;
    pid_t child;

    if (posix_spawn(&child, args[0], NULL, NULL, args, environ) == 0)
        waitpid(child, &status, 0);
    return status;
}

static NOINLINE int by_system(void)
{
    return system("exit 0");
}

int main(int argc, char **argv)
{
    char *args[] = {argv[0], "child", NULL};

    if (argc > 1) {
        for (int i = 0; i < 100; i++)
            child_work();
        return 0;
    }
    int ok = by_vfork(args) == 0 && by_spawn(args) == 0 && by_system() == 0;
    for (int i = 0; i < 50; i++)
        parent_work();
    puts(ok ? "ok" : "FAIL");
    return !ok;
}
