/* For ThreadSanitizer. Threads come and go, and have a race only if there is an argument.
 * > main 1
 * > work 16
 * > work;step 16
 * > work;step;leaf 48000
 */
#include "program.h"

#include <callsight.h>

int unguarded;

KEPT void leaf(void)
{
    EFFECT();
}

KEPT void *work(void *races)
{
    CALLSIGHT_ZONE("step");
    for (int i = 0; i < 3000; i++)
        leaf();
    for (int i = 0; i < 100; i++)
        CALLSIGHT_MESSAGE("a text that is long enough to be copied by the C library");
    if (races)
        unguarded++;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[4];
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, work, argv[argc > 1 ? 1 : argc]);
        for (int i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
    }
    return verdict(1);
}
