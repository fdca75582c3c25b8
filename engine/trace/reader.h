/* Finds the trace files of a folder and decodes them, whatever their version and byte order.
 * It can follow a folder that grows. It holds one descriptor at a time, and memory that follows the
 * number of threads, sites and chunks (32 bytes for each, of some 65,000 events), not of events.
 *
 * No size or count in a file is trusted beyond the bytes that are there. A chunk is at most 256 MB
 * and a mark's text 2048 bytes. Times stop growing about two years into a process. What is beyond
 * the limits below is left out, with a notice. */
#ifndef ENGINE_TRACE_READER_H
#define ENGINE_TRACE_READER_H

#include "engine/base/progress.h"
#include "engine/trace/heaps.h"
#include "engine/trace/info.h"
#include "engine/trace/samples/samples.h"
#include "engine/trace/totals.h"

enum {
    MAX_TRACE_THREADS = 1 << 20,
    MAX_TRACE_WAITS = 2000000 /* stretches off the CPU, which take 16 bytes each */
};

typedef struct TraceReader TraceReader;

typedef struct {
    const char *folder;
    uint32_t snapshot; /* only this one; 0 is all */
    bool is_a_glance;  /* leaves out waits, and opens no binary: functions show as addresses */
} TraceSource;

/* A thread's batches arrive in order. Threads come in any order, in long runs where possible. */
typedef struct {
    void *context;
    /* May be NULL. Threads for which it is false are not decoded, where that can be avoided. */
    bool (*wants_thread)(void *context, ThreadId thread);
    void (*events)(void *context, const EventBatch *batch);
    void (*totals)(void *context, const ThreadTotals *totals);
} TraceConsumer;

typedef enum {
    TRACE_UNCHANGED,
    TRACE_GREW,     /* read again for the new events */
    TRACE_REPLACED, /* what was delivered no longer holds (a new run, new totals): open afresh */
} TraceChange;

/* Reads only headers. Afterwards the info has the mode, processes and named threads.
 * A folder with no trace files is ERROR_NOT_FOUND. The catalog must outlive the reader. */
TraceReader *trace_reader_open(const TraceSource *source, Catalog *catalog, Error *error);
void trace_reader_close(TraceReader *reader);

/* Delivers all that was stored at the last open or refresh, and was not delivered before. Damage
 * gives warnings, not failure. A folder that mixes captures delivers both events and totals. */
bool trace_reader_read(TraceReader *reader, const TraceConsumer *consumer, const Progress *progress,
                       Error *error);
/* For a consumer that is about to end the calls of running processes: delivers their last waits. */
void trace_reader_finish(TraceReader *reader, const TraceConsumer *consumer);
/* Looks at the folder again. Cheap when nothing changed. */
TraceChange trace_reader_refresh(TraceReader *reader);
const TraceInfo *trace_reader_info(const TraceReader *reader);
/* NULL if the folder has no samples file. */
Samples *trace_reader_samples(const TraceReader *reader);
/* They last until the next call. */
Heaps *trace_reader_heaps(TraceReader *reader);

#endif
