/* What the readers of old event and summary files share. */
#ifndef ENGINE_TRACE_LEGACY_PROCESS_H
#define ENGINE_TRACE_LEGACY_PROCESS_H

#include "engine/trace/decode/state.h"
#include "engine/trace/legacy/format.h"

typedef struct {
    Process base;
    LegacyHeader header; /* of its first file; zeros for version 1 events */
    size_t file_count;
    IdMap threads;              /* by tid */
    IdMap sites, distant_sites; /* the latter for functions outside the program */
    IdMap last_sequence;        /* by tid: of the file that was read last */
    IdMap lost_events;          /* by tid: an index into lost_counts */
    ARRAY(uint64_t) lost_counts;
} LegacyProcess;

/* Finds or adds the process that wrote the file, and makes it the file's. */
LegacyProcess *legacy_process(TraceReader *reader, TraceFile *file, const LegacyHeader *header,
                              uint32_t pid);
/* NO_ID if there are too many. */
ThreadId legacy_thread(TraceReader *reader, LegacyProcess *process, uint32_t tid);
/* From link addresses. */
SiteId legacy_site(TraceReader *reader, LegacyProcess *process, uint64_t function,
                   uint64_t return_address);
void legacy_add_counter(TraceReader *reader, LegacyProcess *process, uint64_t slot, uint32_t type,
                        uint64_t config);

void legacy_events_examine(TraceReader *reader, TraceFile *file);
bool legacy_events_read(TraceReader *reader, TraceFile *file, Error *error);
void legacy_summary_examine(TraceReader *reader, TraceFile *file);
bool legacy_summary_read(TraceReader *reader, TraceFile *file, Error *error);

#endif
