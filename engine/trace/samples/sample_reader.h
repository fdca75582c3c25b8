/* The reader's part for samples files. Private to engine/trace. */
#ifndef ENGINE_TRACE_SAMPLES_SAMPLE_READER_H
#define ENGINE_TRACE_SAMPLES_SAMPLE_READER_H

#include "engine/trace/decode/state.h"
#include "engine/trace/samples/samples.h"

/* Its records number things from the start of the file, and `Samples` across all files. */
typedef struct {
    struct SampleReader *reader;
    TraceFile *file;
    ARRAY(uint32_t) modules, processes, series, frames;
    uint64_t start_ns, end_ns, last_time_ns;
    bool is_being_written;
} SampleFile;

typedef struct {
    uint32_t file; /* an index into files */
    uint32_t pid, parent_pid, module;
    uint64_t start_ns, last_ns; /* the latter is of its last sample */
    uint64_t total_ns;
    const char *command;
    Process *own; /* made for it, where no hook told of it */
} SampledProcess;

typedef struct SampleReader {
    Samples samples;
    ARRAY(SampleFile) files;
    ARRAY(SampledProcess) processes;
    StringList missing; /* see SAMPLES_MISSING */
} SampleReader;

/* decode.c */
SampleReader *sample_reader_create(Catalog *catalog, bool is_a_glance);
void sample_reader_free(SampleReader *reader);
/* Loads what is new in the file. */
void sample_reader_examine(TraceReader *reader, TraceFile *file);

/* owners.c. The first comes before the reader admits processes, and the second after. */
void sample_reader_add_processes(TraceReader *reader);
void sample_reader_find_threads(TraceReader *reader);

/* paint.c. Where the samples are the trace, delivers the new ones as events. */
void sample_reader_paint(TraceReader *reader);

#endif
