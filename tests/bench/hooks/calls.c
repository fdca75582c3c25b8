/* Prints the nanoseconds of a bare clock read and of one event: the best of many short rounds,
 * taken in turn so that both see the same machine. Each round fills one whole buffer. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define UNTRACED __attribute__((no_instrument_function))
#define KEPT __attribute__((noinline))

enum {
    ROUNDS = 64,
    EVENTS = 1 << 16,
    EVENTS_PER_TURN = 8
};

static KEPT void left(void)
{
    __asm__ volatile("");
}

static KEPT void right(void)
{
    __asm__ volatile("nop");
}

static KEPT void branch(void)
{
    left();
    right();
    __asm__ volatile("");
}

static UNTRACED double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static UNTRACED void read_clock(void)
{
#if defined(__x86_64__)
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
#elif defined(__aarch64__)
    __asm__ volatile("mrs x0, cntvct_el0" : : : "x0");
#else
    now_ns();
#endif
}

int main(void)
{
    double best_clock = 1e18, best_events = 1e18;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        for (int i = 0; i < EVENTS; i++)
            read_clock();
        double middle = now_ns();
        for (int i = 0; i < EVENTS / EVENTS_PER_TURN; i++) {
            branch();
            left();
        }
        double end = now_ns();
        best_clock = middle - start < best_clock ? middle - start : best_clock;
        best_events = end - middle < best_events ? end - middle : best_events;
    }
    printf("%.3f %.3f %d\n", best_clock / EVENTS, best_events / EVENTS, ROUNDS * EVENTS);
    return 0;
}
