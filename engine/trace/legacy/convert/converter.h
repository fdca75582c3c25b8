/* What the parts of the conversion share. */
#ifndef ENGINE_TRACE_LEGACY_CONVERT_CONVERTER_H
#define ENGINE_TRACE_LEGACY_CONVERT_CONVERTER_H

#include "engine/calls/sink.h"
#include "engine/trace/legacy/convert/convert.h"
#include "engine/trace/legacy/format.h"
#include "engine/trace/write/claim.h"
#include "engine/trace/write/output.h"

/* What was met that version 2 has no place for. */
typedef enum {
    LOST_CALLERS = 1 << 0,
    LOST_COROUTINES = 1 << 1,
    LOST_UNWINDING = 1 << 2,
    LOST_MARKS = 1 << 3,
    LOST_PATHS = 1 << 4,
    LOST_OPEN_CALLS = 1 << 5,
    LOST_LATER_TOTALS = 1 << 6,
} Loss;

typedef struct {
    bool has_file;
    uint32_t sequence;
    ARRAY(bool) is_written; /* for each open call */
    bool has_counters;      /* for the next exit */
    uint64_t counters[MAX_COUNTERS];
} ConvertedThread;

typedef struct {
    Catalog *catalog;
    TraceInfo info;
    ModuleId program;
    TraceClaim claim;
    TraceOutput output;
    Error failure;
    Conversion *result;
    unsigned losses; /* Loss bits */
    IdMap foreign_seen;
    ARRAY(FunctionId) foreign; /* the functions that are not the program's */

    ARRAY(ConvertedThread) threads; /* by ThreadId */
    ThreadId open_thread;           /* whose file `output` is */
    IdMap event_files;              /* by pid and tid: the last sequence number given out */
    IdMap summary_files;            /* by pid and tid */
    IdMap bounded_processes;        /* whose bounds have been written */
    ARRAY(LegacyRecord) records;
} Converter;

/* A link address in the program, or one that is made up and listed in the names file. */
uint64_t converter_address(Converter *converter, SiteId site);
LegacyHeader converter_header(const Converter *converter, const char *magic, uint32_t header_size,
                              uint32_t record_size);
/* These do nothing after a failure. */
void converter_create_file(Converter *converter, const char *format, ...) PRINTF_LIKE(2);
void converter_append(Converter *converter, const void *bytes, size_t size);
/* False, with a failure, for a thread that appeared after the conversion began. */
bool converter_knows_thread(Converter *converter, ThreadId thread);

/* The two halves of the CallSink. */
void convert_steps(void *context, const StepBatch *batch);
void convert_totals(void *context, const ThreadTotals *totals);

#endif
