/* Repeats a short step for so much CPU time, and seldom reads the clock. Each reading lets the
 * scheduler take the CPU away between its ticks, and only a tick brings the timer's samples. */
#ifndef TESTS_CLI_SAMPLING_PROGRAMS_BURN_H
#define TESTS_CLI_SAMPLING_PROGRAMS_BURN_H

#include <time.h>

__attribute__((noipa, no_instrument_function)) static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Enough for half of the time that is left, as far as the steps so far can tell. */
__attribute__((noipa, no_instrument_function)) static long next_steps(long steps, double spent_ms,
                                                                      double ms)
{
    double growth = (ms - spent_ms) / 2 / spent_ms;
    return spent_ms >= ms ? 0 : 1 + (long)((double)steps * (growth < 4 ? growth : 4));
}

#define BURN(ms, step)                                                                             \
    do {                                                                                           \
        double start_ms = cpu_ms();                                                                \
        for (long done = 0, more = 1; more; more = next_steps(done, cpu_ms() - start_ms, ms))      \
            for (; more > 0; more--, done++)                                                       \
                step;                                                                              \
    } while (0)

#endif
