/* Writes a version 3 trace folder from named functions: for imports, tests and benchmarks.
 * It streams, in memory that follows the number of threads, not that of events.
 *
 *     TraceWriter *writer = trace_writer_open("traces", MODE_EVENTS, &error);
 *     WriterThread *thread = trace_writer_thread(writer, 100, 100, "main");
 *     WriterSite parse = trace_writer_function(writer, &(Function){.name = "parse"});
 *     trace_write_enter(thread, 0, parse);
 *     trace_write_exit(thread, 250);
 *     trace_writer_finish(writer, &error);
 *
 * Times are nanoseconds on any clock; the earliest is time 0 of the trace. One that is earlier than
 * its thread's last is taken as equal to that. A failed write is reported by trace_writer_finish.
 */
#ifndef ENGINE_TRACE_WRITE_WRITER_H
#define ENGINE_TRACE_WRITE_WRITER_H

#include "engine/trace/info.h"

typedef struct TraceWriter TraceWriter;
typedef struct WriterThread WriterThread;
typedef uint32_t WriterSite; /* from 1; serves in every process */

/* Creates the folder if need be. `mode` is MODE_EVENTS, MODE_SAMPLED, MODE_BRANCHES or
 * MODE_STACKS. */
TraceWriter *trace_writer_open(const char *folder, CaptureMode mode, Error *error);
/* Either call frees the writer and its threads. The first replaces any trace that the folder held;
 * if it fails, and after the second, the folder's files are as they were. */
bool trace_writer_finish(TraceWriter *writer, Error *error);
void trace_writer_discard(TraceWriter *writer);
/* For long jobs that should stop early. */
bool trace_writer_has_failed(const TraceWriter *writer);

/* Uses name, file, module, line, color and kind; strings may be NULL. Equal fields give the same
 * site. A name in [brackets] reads back as FUNCTION_SYNTHETIC. */
WriterSite trace_writer_function(TraceWriter *writer, const Function *function);
/* Finds or adds a thread, and its process. A name that is not NULL replaces the one before. */
WriterThread *trace_writer_thread(TraceWriter *writer, uint32_t pid, uint32_t tid,
                                  const char *name);

/* How the events came about. Any member may be zero. */
typedef struct {
    const char *command;
    unsigned hooks; /* HookKinds bits */
    double hook_ns;
    const char *counters[MAX_COUNTERS]; /* the names of the values in a MARK_COUNTERS */
} TraceOrigin;

/* These hold for the whole trace. Counters must be named before the first mark of theirs. */
void trace_writer_notice(TraceWriter *writer, const char *format, ...) PRINTF_LIKE(2);
void trace_writer_describe(TraceWriter *writer, const TraceOrigin *origin);

void trace_write_enter(WriterThread *thread, uint64_t ns, WriterSite site);
/* Of the innermost call. */
void trace_write_exit(WriterThread *thread, uint64_t ns);
/* EVENT_INHERIT, EVENT_ABANDON or EVENT_SWITCH, with the id that event.h gives it. */
void trace_write_event(WriterThread *thread, uint64_t ns, EventKind kind, uint32_t id);
/* Any mark of event.h but MARK_RAN_BEFORE; `name` is any string. Text is cut at 2048 bytes. */
void trace_write_mark(WriterThread *thread, uint64_t ns, const Mark *mark);
/* Calls that are still open ran until `ns`. Without this, they end with their process's events. */
void trace_write_end(WriterThread *thread, uint64_t ns);

#endif
