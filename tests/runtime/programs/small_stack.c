/* The first hooks of a thread run on the smallest stack that there is, most of it in use.
 * > main 1
 * > cramped 1
 * > cramped;step 5000
 */
#include "program.h"

#include <limits.h>

/* Elsewhere a hook has no stack of its own. */
#if defined(__x86_64__) || defined(__aarch64__)
#define USED_STACK 9000
#else
#define USED_STACK 16
#endif

KEPT void step(void)
{
    EFFECT();
}

KEPT void *cramped(void *unused)
{
    char room[USED_STACK];
    USE(room);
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
