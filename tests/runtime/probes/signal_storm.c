/* A SIGALRM handler that calls other functions interrupts a hot loop. It re-arms
 * a 20 us one-shot timer, so it runs exactly 1000 times. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#define NOINLINE __attribute__((noinline))

static const struct itimerval soon = {.it_value = {.tv_usec = 20}};
static volatile sig_atomic_t ticks;
static volatile int total;

static NOINLINE void work(void)
{
    total++;
}
static NOINLINE void count_tick(void)
{
    ticks++;
}

static NOINLINE void on_alarm(int sig)
{
    (void)sig;
    count_tick();
    if (ticks < 1000)
        setitimer(ITIMER_REAL, &soon, NULL);
}

int main(void)
{
    struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_RESTART};

    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &soon, NULL);
    for (int i = 0; i < 500000; i++)
        work();
    while (ticks < 1000)
        continue;
    puts(total == 500000 ? "ok" : "FAIL");
    return total != 500000;
}
