/* Spends known CPU time in places that no hook sees. Its argument picks the scene. */
#define _GNU_SOURCE
#include "burn.h"
#include "callsight.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TIMED __attribute__((noipa))
#define EXCLUDED __attribute__((noipa, no_instrument_function))

static volatile unsigned long sink;
static char block[1 << 20];

static inline __attribute__((always_inline, no_instrument_function)) void spin(int turns)
{
    while (sink++ % (unsigned long)turns) /* the hot line */
        continue;
}

#define BURNER(kind, name)                                                                         \
    kind void name(double ms)                                                                      \
    {                                                                                              \
        BURN(ms, spin(100000));                                                                    \
    }
BURNER(EXCLUDED static, big)
BURNER(EXCLUDED static, small)
BURNER(TIMED static, inner)

TIMED static void brief(void)
{
    sink++;
}

EXCLUDED static void left(void)
{
    inner(30);
    inner(30);
    inner(30);
    brief();
    sink++;
}

EXCLUDED static void right(void)
{
    inner(30);
    sink++;
}

TIMED static void paths(void)
{
    big(90);
    small(30);
    left();
    right();
    usleep(100000);
    sink++;
}

TIMED static void zones(void)
{
    {
        CALLSIGHT_ZONE("first");
        big(40);
    }
    {
        CALLSIGHT_ZONE("second");
        small(40);
    }
}

EXCLUDED static void hold_zones(int levels)
{
    CALLSIGHT_ZONE("outer");
    {
        CALLSIGHT_ZONE("nested");
        brief();
        big(30);
    }
    if (levels)
        hold_zones(levels - 1);
}

TIMED static void untimed_zones(void)
{
    hold_zones(1);
    sink++;
}

EXCLUDED static void descend(int levels)
{
    volatile char room[1000];
    room[0] = (char)levels;
    if (levels)
        descend(levels - 1);
    else
        big(60);
    sink += (unsigned long)room[0];
}

TIMED static void deep(void)
{
    descend(300);
    sink++;
}

static inline __attribute__((always_inline, no_instrument_function)) void read_clock_often(void)
{
    struct timespec now;
    for (int i = 0; i < 1000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

TIMED static void kernel(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    BURN(100, sink += (unsigned long)read(zeros, block, sizeof block));
    BURN(100, read_clock_often());
}

TIMED static void plugin(void)
{
    void *library = dlopen("./plugin.so", RTLD_NOW);
    void (*work)(void) = (void (*)(void))dlsym(library, "plugin_work");
    BURN(80, work());
    dlclose(library);
}

EXCLUDED static void *hookless_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    small(80);
    return unused;
}

TIMED static void others(void)
{
    pthread_t thread;
    if (fork() == 0) {
        inner(60);
        _exit(0);
    }
    wait(NULL);
    pthread_create(&thread, NULL, hookless_thread, NULL);
    big(60);
    pthread_join(thread, NULL);
}

TIMED static void one_after_another(void)
{
    big(60);
    brief();
    small(60);
    sink++;
}

TIMED static void busy(void)
{
    big(150);
    sink++;
}

TIMED static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

TIMED static void callback(void)
{
    static int numbers[200000];
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        numbers[i] = (int)(i * 7919 % 100003);
    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    sink++;
}

TIMED static void lowest(void)
{
    sink++;
}

TIMED static void lower(void)
{
    for (int i = 0; i < 10; i++)
        lowest();
    sink++;
}

TIMED static void after_layers(void)
{
    big(30);
    usleep(30000);
    sink++;
}

TIMED static void layers(void)
{
    for (int i = 0; i < 300000; i++)
        lower();
    after_layers();
    sink++;
}

static double loading_ms;

EXCLUDED static void note_loading(void)
{
    loading_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

__attribute__((section(".preinit_array"), used)) static void (*before_runtime)(void) = note_loading;

TIMED static void quick(void)
{
    for (int i = 0; i < 20; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the test has a PATH
        sink += strlen(getenv("PATH")) + (unsigned long)atoi("12");
    small(1);
    printf("%g\n", loading_ms);
}

TIMED static void rounds(void)
{
    for (int i = 0; i < 12; i++)
        one_after_another();
    sink++;
}

/* Says when it has had a second of CPU time since a viewer came. */
TIMED static void forever(void)
{
    close(creat("started", 0600));
    for (int watched = 0;; watched += access("traces", F_OK) == 0) {
        one_after_another();
        if (watched == 8)
            close(creat("worked", 0600));
    }
}

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(paths),   SCENE(zones),
                  SCENE(deep),    SCENE(kernel),
                  SCENE(plugin),  SCENE(others),
                  SCENE(quick),   SCENE(callback),
                  SCENE(forever), SCENE(one_after_another),
                  SCENE(busy),    SCENE(layers),
                  SCENE(rounds),  SCENE(untimed_zones)};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (argc > 1 && strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
