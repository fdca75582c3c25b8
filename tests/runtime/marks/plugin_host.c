/* Has the runtime linked in, and also loads the library named by its argument, again and again. */
#include "callsight.h"

#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    for (int i = 0; count > 1 && i < 20; i++) {
        void *library = dlopen(arguments[1], RTLD_NOW);
        if (!library)
            return 1;
        void (*begin)(const char *) =
            (void (*)(const char *))dlsym(library, "callsight_zone_begin");
        CALLSIGHT_ZONE("linked");
        begin("loaded");
        callsight_zone_end();
        dlclose(library);
    }
    puts("ok");
    return 0;
}
