/* The counter map, through the runtime's own parser. Its pages come from the heap here, where the
 * sanitizer can see their ends. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    MOST_BLOCKS = 4
};

static void *blocks[MOST_BLOCKS];
static size_t block_count;

static void *take_block(size_t size)
{
    PROMISE(block_count < MOST_BLOCKS);
    return blocks[block_count++] = calloc(1, size);
}

#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#include "runtime/os/address_space.h"
#undef mmap
#define mmap(address, size, protection, flags, fd, offset) ((void)(fd), take_block(size))
#include "runtime/features/counters/map.h"

static void check_table(const struct counters *counters)
{
    uint32_t found = 0;
    PROMISE(counters->event_count >= 1 && counters->event_count <= TRACE_COUNTER_SLOTS);
    for (uint32_t i = 0; i < counters->event_count; i++)
        PROMISE(strlen(counters->events[i].name) < sizeof counters->events[i].name);
    for (size_t i = 0; i <= counters->mask; i++) {
        const struct counted_function *function = &counters->functions[i];
        PROMISE(!function->address ||
                counted_slot(counters, function->library, function->address) == function);
        found += function->address != 0;
    }
    PROMISE(found == counters->function_count && found <= counters->mask);
}

bool fuzz_counter_map(const char *data, size_t size)
{
    static char path[] = "/bin/sample";
    struct module program = {.path = path, .fact = {.build_id_size = 2, .build_id = {0xab, 0xcd}}};
    PROCESS = take_block(sizeof *PROCESS);
    PROCESS->modules = &program;
    char *text = take_block(size + 1);
    memcpy(text, data, size);
    const struct counters *counters = map_parse(text, size);
    bool accepted = counters != NULL;
    if (accepted)
        check_table(counters);
    PROCESS = NULL;
    while (block_count)
        free(blocks[--block_count]);
    return accepted;
}
