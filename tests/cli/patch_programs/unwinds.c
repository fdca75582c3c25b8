/* A timer's handler asks for a backtrace, wherever the program is: in its own code, in a stub or in
 * a hook. Each must reach main. Prints how many did not. */
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#define KEPT __attribute__((noinline))

static void *volatile in_main;
static volatile int taken, broken, sink;

static void on_timer(int number)
{
    void *frames[64];
    int count = backtrace(frames, 64); /* NOLINT(bugprone-signal-handler): this is the test */
    while (count > 0 && frames[count - 1] != in_main)
        count--;
    broken += count == 0;
    taken += number == SIGALRM;
}

KEPT int leaf(int x)
{
    return x & 1 ? x + sink : 0;
}

KEPT int middle(int x)
{
    return leaf(x) + leaf(x + 1) + sink;
}

KEPT void spin(void)
{
    struct itimerval often = {{0, 200}, {0, 200}}, never = {{0, 0}, {0, 0}};
    in_main = __builtin_return_address(0);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; taken < 500; i++)
        sink = middle(i) & 7;
    setitimer(ITIMER_REAL, &never, NULL);
    sink = 0;
}

int main(void)
{
    void *first;
    backtrace(&first, 1); /* loads the unwinder */
    signal(SIGALRM, on_timer);
    spin();
    printf("%d broken\n", broken);
}
