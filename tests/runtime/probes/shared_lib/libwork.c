/* The library: one exported function, one static one and a constructor. */
#define NOINLINE __attribute__((noinline))

static volatile int ready;

static NOINLINE __attribute__((constructor)) void lib_init(void)
{
    ready = 1;
}

static NOINLINE void lib_inner(void (*callback)(void))
{
    if (ready)
        callback();
}

NOINLINE void lib_entry(void (*callback)(void))
{
    for (int i = 0; i < 3; i++)
        lib_inner(callback);
}
