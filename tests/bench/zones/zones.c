/* Prints the ns of a bare clock read and of a zone, each the best of many short rounds. It is
 * marked for Tracy, and so builds against our header and against Tracy's own. */
#include <tracy/TracyC.h>

#include <stdio.h>
#include <time.h>

enum {
    ROUNDS = 100,
    REPEATS = 5000
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void read_clocks(void)
{
    for (int i = 0; i < REPEATS; i++) {
#if defined(__x86_64__)
        __asm__ volatile("rdtsc" : : : "rax", "rdx");
#elif defined(__aarch64__)
        __asm__ volatile("mrs x0, cntvct_el0" : : : "x0");
#else
        now_ns();
#endif
    }
}

static void make_zones(void)
{
    for (int i = 0; i < REPEATS; i++) {
        TracyCZoneN(zone, "a zone", 1);
        __asm__ volatile("" : : : "memory");
        TracyCZoneEnd(zone);
    }
}

static double best_of(double best, void (*repeat)(void))
{
    double start = now_ns();
    repeat();
    double each = (now_ns() - start) / REPEATS;
    return each < best ? each : best;
}

int main(void)
{
    double clock = 1e9, zone = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        clock = best_of(clock, read_clocks);
        zone = best_of(zone, make_zones);
    }
    printf("%f %f\n", clock, zone);
    return 0;
}
