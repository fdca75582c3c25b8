/* Loads each plugin that it is given, and calls them all from one thread after another. */
#include "program.h"

#include <dlfcn.h>

static int (*plugs[200])(int);
static int count, sum;

static void *call_all(void *unused)
{
    for (int i = 0; i < count; i++)
        sum += plugs[i](i);
    return unused;
}

int main(int argc, char **argv)
{
    for (; count + 1 < argc; count++) {
        void *plugin = dlopen(argv[count + 1], RTLD_NOW);
        if (!plugin)
            return puts(dlerror());
        plugs[count] = (int (*)(int))dlsym(plugin, "plug");
    }
    call_all(NULL);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, call_all, NULL);
        pthread_join(thread, NULL);
    }
    return verdict(sum == 4 * count);
}
