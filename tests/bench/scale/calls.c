/* usage: calls EVENTS THREADS DEPTH
 * Makes about EVENTS events over THREADS threads, all alive at once, each DEPTH calls down. */
#include <pthread.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

enum {
    EVENTS_A_ROUND = 12,
    STACK_BYTES_A_CALL = 128
};

static volatile long sink;
static long rounds, depth;
static pthread_barrier_t all_started;

static NOINLINE void leaf(long round)
{
    sink = round;
}

static NOINLINE void branch(long round)
{
    leaf(round);
    leaf(round + 1);
}

static NOINLINE void dive(long remaining)
{
    if (remaining > 1) {
        dive(remaining - 1);
        sink = remaining;
        return;
    }
    pthread_barrier_wait(&all_started);
    for (long round = 0; round < rounds; round++) {
        branch(round);
        branch(-round);
    }
}

static void *work(void *unused)
{
    dive(depth);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    rounds = strtol(argv[1], NULL, 10) / EVENTS_A_ROUND / count;
    depth = strtol(argv[3], NULL, 10);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)((1 << 18) + depth * STACK_BYTES_A_CALL));
    pthread_barrier_init(&all_started, NULL, (unsigned)count);
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, work, NULL) != 0)
            return 1;
    }
    pthread_exit(NULL);
}
