/* `traces write DIR EVENTS THREADS FUNCTIONS DEPTH` writes a trace of that shape.
 * `traces decode DIR` prints the best ms to open it, ms to refresh it, and million events a second
 * to decode it, in CPU time and with nothing done to the events. */
#include "engine/base/hash.h"
#include "engine/base/units.h"
#include "engine/trace/reader.h"
#include "engine/trace/write/writer.h"

#include <stdio.h>
#include <time.h>

typedef struct {
    uint64_t events, threads, functions, depth;
} Shape;

static void write_thread(WriterThread *thread, const Shape *shape)
{
    uint64_t now = 0, depth = 0, site = 0;
    for (uint64_t i = 0; i < shape->events / shape->threads; i++) {
        uint64_t chance = hash_number(hash_number(i + 1));
        now += 10 + chance % 64;
        if (depth < shape->depth || (depth < shape->depth + 4 && (chance & 64))) {
            trace_write_enter(thread, now, (WriterSite)(1 + site++ % shape->functions));
            depth++;
        } else {
            trace_write_exit(thread, now);
            depth--;
        }
    }
}

static bool write_trace(const char *folder, const Shape *shape, Error *error)
{
    TraceWriter *writer = trace_writer_open(folder, MODE_EVENTS, error);
    if (!writer)
        return false;
    for (uint64_t i = 0; i < shape->functions; i++) {
        char *name = string_format("function_%llu", (unsigned long long)i);
        trace_writer_function(writer, &(Function){.name = name});
        free(name);
    }
    for (uint32_t tid = 1; tid <= shape->threads; tid++)
        write_thread(trace_writer_thread(writer, 1, tid, NULL), shape);
    return trace_writer_finish(writer, error);
}

static double cpu_ms(void)
{
    return (double)clock() * 1000 / CLOCKS_PER_SEC;
}

static void count_events(void *context, const EventBatch *batch)
{
    *(uint64_t *)context += batch->count;
}

static bool decode_trace(const char *folder, Error *error)
{
    double open_ms = 1e9, read_ms = 1e9, refresh_ms = 1e9;
    uint64_t events = 0;
    bool ok = true;
    for (int run = 0; ok && run < 5; run++) {
        Catalog *catalog = catalog_create(NULL);
        events = 0;
        double start = cpu_ms();
        TraceReader *reader = trace_reader_open(&(TraceSource){folder}, catalog, error);
        double opened = cpu_ms();
        ok = reader && trace_reader_read(reader, &(TraceConsumer){&events, .events = count_events},
                                         NULL, error);
        double read = cpu_ms();
        if (ok)
            trace_reader_refresh(reader);
        double refreshed = cpu_ms();
        open_ms = MIN(open_ms, opened - start);
        read_ms = MIN(read_ms, read - opened);
        refresh_ms = MIN(refresh_ms, refreshed - read);
        trace_reader_close(reader);
        catalog_free(catalog);
    }
    printf("%.2f %.2f %.0f\n", open_ms, refresh_ms, (double)events / read_ms / 1000);
    return ok;
}

int main(int argc, char **argv)
{
    Error error = {.message = "see the first lines of traces.c for its arguments"};
    Shape shape;
    if (argc == 3 && decode_trace(argv[2], &error))
        return 0;
    if (argc == 7 && parse_count(argv[3], &shape.events) && parse_count(argv[4], &shape.threads) &&
        parse_count(argv[5], &shape.functions) && parse_count(argv[6], &shape.depth) &&
        shape.threads && shape.functions && shape.depth && write_trace(argv[2], &shape, &error))
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
