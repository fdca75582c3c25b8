/* The program that the browser's benchmark traces: four threads serve requests, each a walk of a
 * random tree some twenty calls deep, until they have made the given number of events. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    WORKERS = 4,
    DEEPEST = 10
};

typedef struct {
    uint64_t random;
    int64_t calls_left;
} Worker;

#define NOT_INLINED __attribute__((noinline))

NOT_INLINED static uint64_t next_token(Worker *worker)
{
    worker->calls_left--;
    worker->random = worker->random * 6364136223846793005U + 1442695040888963407U;
    return worker->random >> 40;
}

static void parse_value(Worker *worker, int depth);

NOT_INLINED static void parse_string(Worker *worker)
{
    worker->calls_left--;
    for (int i = 0; i < 8; i++)
        next_token(worker);
}

NOT_INLINED static void parse_list(Worker *worker, int depth)
{
    worker->calls_left--;
    for (int i = 0; i < 3; i++)
        parse_value(worker, depth + 1);
}

NOT_INLINED static void parse_value(Worker *worker, int depth)
{
    worker->calls_left--;
    if (depth < DEEPEST && next_token(worker) % 5 < 2)
        parse_list(worker, depth);
    else
        parse_string(worker);
}

NOT_INLINED static void handle_request(Worker *worker)
{
    worker->calls_left--;
    parse_list(worker, 0);
}

static void *serve(void *context)
{
    Worker worker = *(Worker *)context;
    while (worker.calls_left > 0)
        handle_request(&worker);
    return NULL;
}

int main(int count, char **arguments)
{
    int64_t events = count > 1 ? strtoll(arguments[1], NULL, 10) : 1000000;
    pthread_t threads[WORKERS];
    Worker workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i] = (Worker){(uint64_t)i, events / 2 / WORKERS};
        if (pthread_create(&threads[i], NULL, serve, &workers[i]) != 0)
            return 1;
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
