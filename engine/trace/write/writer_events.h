/* What the two halves of the writer share: writer.c has the files and facts, and writer_events.c
 * the threads' words. */
#ifndef ENGINE_TRACE_WRITE_WRITER_EVENTS_H
#define ENGINE_TRACE_WRITE_WRITER_EVENTS_H

#include "engine/trace/side_files.h"
#include "engine/trace/write/writer.h"
#include "runtime/format.h"

typedef struct {
    uint64_t id;
    uint32_t pid;
    uint32_t thread_count;
    ARRAY(bool) knows_site; /* by WriterSite */
    ARRAY(bool) knows_series;
    Text facts; /* that are still to be written */
} WriterProcess;

struct WriterThread {
    TraceWriter *writer;
    WriterProcess *process;
    struct trace_thread fact;
    bool has_events;
    uint64_t now, chunk_time;
    uint32_t sequence;
    ARRAY(uint32_t) words;
};

/* Each gives the thread's process the fact, if it lacks it. */
void writer_use_site(WriterThread *thread, WriterSite site);
/* Returns the id of the series that a plot or frame mark belongs to. */
uint32_t writer_use_series(WriterThread *thread, const Mark *mark);
void writer_add_wait(TraceWriter *writer, const WaitRecord *wait);
size_t writer_counter_count(const TraceWriter *writer);
/* Makes room for more words, which may write out those of any thread. */
void writer_reserve(WriterThread *thread, size_t words);

#endif
