/* Prints the longest microseconds between two calls of a busy thread while another saves a
 * snapshot, and the milliseconds of that snapshot: the round with the least of the former. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

enum {
    ROUNDS = 5,
    CALLS_TO_FILL = 10000000
};

void callsight_snapshot(void);

static _Atomic uint64_t longest_ns;
static atomic_bool is_done;

static UNTRACED uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static __attribute__((noinline)) void leaf(void)
{
    __asm__ volatile("");
}

static void *spin(void *unused)
{
    for (uint64_t last = now_ns(); !is_done;) {
        for (int i = 0; i < 64; i++)
            leaf();
        uint64_t now = now_ns();
        if (now - last > longest_ns)
            longest_ns = now - last;
        last = now;
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    uint64_t best_pause = UINT64_MAX, its_length = 0;
    pthread_create(&thread, NULL, spin, NULL);
    for (int i = 0; i < CALLS_TO_FILL; i++)
        leaf();
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = now_ns();
        longest_ns = 0;
        callsight_snapshot();
        uint64_t length = now_ns() - start;
        usleep(2000); /* a pause that has just ended is noted by now */
        if (longest_ns < best_pause) {
            best_pause = longest_ns;
            its_length = length;
        }
    }
    is_done = true;
    pthread_join(thread, NULL);
    printf("%.0f %.1f\n", (double)best_pause / 1e3, (double)its_length / 1e6);
    return 0;
}
