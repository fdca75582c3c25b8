/* Three functions with 50, 30 and 20% of about 50 ms. SLOWDOWN, in percent, lengthens the second.
 * With the argument "spin" they wait for a deadline; otherwise they do a fixed amount of work. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define UNTRACED static inline __attribute__((always_inline, no_instrument_function))
#define TRACED static __attribute__((noinline))

static bool spins;
static volatile uint64_t result;

UNTRACED uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

UNTRACED void work(uint64_t microseconds)
{
    if (spins) {
        for (uint64_t deadline = now_ns() + 1000 * microseconds; now_ns() < deadline;)
            continue;
        return;
    }
    uint64_t state = result;
    for (uint64_t i = 0; i < 600 * microseconds; i++)
        state = (state ^ state >> 29) * 6364136223846793005U + i;
    result = state;
}

TRACED void parse(void)
{
    work(25000);
}

TRACED void render(uint64_t slowdown)
{
    work(15000 + 150 * slowdown);
}

TRACED void store(void)
{
    work(10000);
}

int main(int argc, char **argv)
{
    const char *slowdown = getenv("SLOWDOWN");
    spins = argc > 1 && strcmp(argv[1], "spin") == 0;
    parse();
    render(slowdown ? strtoull(slowdown, NULL, 10) : 0);
    store();
    return 0;
}
