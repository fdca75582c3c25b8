/* Repeats a short step until it has surely run for so long, whatever the machine does meanwhile. */
#ifndef TESTS_CLI_SAMPLING_PROGRAMS_BURN_H
#define TESTS_CLI_SAMPLING_PROGRAMS_BURN_H

#include <time.h>

/* Linux's clock of the ticks that found this thread running. */
#define CLOCK_THREAD_TICKS ((clockid_t)-4)

enum {
    LONGEST_STEP_MS = 1,
    LONGEST_TICK_MS = 10
};

typedef struct {
    double ms, start_cpu_ms;
    double left_ms, step_start_ms;
    double ticks_ms; /* when the time was up; negative until then */
} Burn;

__attribute__((noipa, no_instrument_function)) static double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* A virtual machine's stall may pass for CPU time, but brings no samples, so no step counts as
 * long. The CPU clock is seldom read, as that lets the scheduler take the CPU away between its
 * ticks. Only a tick brings the timer's sample, which stands for all the time since the last. So a
 * long burn ends on one, and none of its time goes to what follows. */
__attribute__((noipa, no_instrument_function)) static int burn_goes_on(Burn *burn)
{
    if (burn->ticks_ms >= 0)
        return clock_ms(CLOCK_THREAD_TICKS) == burn->ticks_ms;
    double step_ms = clock_ms(CLOCK_MONOTONIC) - burn->step_start_ms;
    burn->step_start_ms += step_ms;
    burn->left_ms -= step_ms < LONGEST_STEP_MS ? step_ms : LONGEST_STEP_MS;
    if (burn->left_ms <= 0)
        burn->left_ms = burn->ms - (clock_ms(CLOCK_THREAD_CPUTIME_ID) - burn->start_cpu_ms);
    if (burn->left_ms <= 0)
        burn->ticks_ms = clock_ms(CLOCK_THREAD_TICKS);
    return burn->left_ms > 0 || burn->ms >= LONGEST_TICK_MS;
}

#define BURN(ms, step)                                                                             \
    for (Burn state = {ms, clock_ms(CLOCK_THREAD_CPUTIME_ID), ms, clock_ms(CLOCK_MONOTONIC), -1};  \
         burn_goes_on(&state);)                                                                    \
    step

#endif
