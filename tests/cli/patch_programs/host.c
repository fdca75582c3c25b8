/* Calls a library that it links to, and one that it loads twice. With an argument, it instead runs
 * itself again and a shell, and each prints its LD_PRELOAD. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int step(int x);

static int start_children(char *self)
{
    if (fork() == 0)
        _exit(execl(self, self, "again", "and no more", (char *)NULL));
    wait(NULL);
    return system("echo \"shell: $LD_PRELOAD$TRACE_PLANS\"");
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 10; i++)
        step(i);
    if (argc > 2)
        return printf("self: %s\n", getenv("LD_PRELOAD")) < 0;
    if (argc > 1)
        return start_children(argv[0]);
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        if (!plugin)
            return 1;
        ((void (*)(void))dlsym(plugin, "plug"))();
        dlclose(plugin);
    }
    return 0;
}
