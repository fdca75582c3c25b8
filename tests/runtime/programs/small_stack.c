/* The first hooks of a thread run on the smallest stack that there is.
 * > main 1
 * > cramped 1
 * > cramped;step 5000
 */
#include "program.h"

#include <limits.h>

KEPT void step(void)
{
    EFFECT();
}

KEPT void *cramped(void *unused)
{
    for (int i = 0; i < 5000; i++)
        step();
    return unused;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    return verdict(pthread_create(&thread, &attributes, cramped, NULL) == 0 &&
                   pthread_join(thread, NULL) == 0);
}
