/* Makes calls outside main: in constructors, atexit handlers, destructors and a
 * thread-specific-data destructor. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static pthread_key_t key;
static volatile int total;

static NOINLINE void work(void)
{
    total++;
}

static NOINLINE void repeat(int calls)
{
    for (int i = 0; i < calls; i++)
        work();
}

static NOINLINE __attribute__((constructor(101))) void first_ctor(void)
{
    repeat(1);
}
static NOINLINE __attribute__((constructor)) void plain_ctor(void)
{
    repeat(2);
}
static NOINLINE void key_dtor(void *value)
{
    (void)value;
    repeat(4);
}
static NOINLINE void at_exit(void)
{
    repeat(8);
}
static NOINLINE __attribute__((destructor)) void plain_dtor(void)
{
    repeat(16);
}

static NOINLINE __attribute__((destructor(101))) void last_dtor(void)
{
    repeat(32);
    puts(total == 63 ? "ok" : "FAIL");
}

static NOINLINE void *set_key(void *arg)
{
    pthread_setspecific(key, &key);
    return arg;
}

int main(void)
{
    pthread_t thread;

    atexit(at_exit);
    pthread_key_create(&key, key_dtor);
    pthread_create(&thread, NULL, set_key, NULL);
    pthread_join(thread, NULL);
    return 0;
}
