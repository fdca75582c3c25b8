/* Reads version 3, whose files are rows of chunks: docs/formats.md.
 *
 * index.c walks the chunk headers, and gives the facts to facts.c at once. Event chunks are queued
 * on their threads; sequence.c puts them in order, and words.c decodes them. totals.c reads what
 * the modes without events keep. */
#ifndef ENGINE_TRACE_CHUNKED_CHUNKED_H
#define ENGINE_TRACE_CHUNKED_CHUNKED_H

#include "engine/trace/decode/state.h"

typedef struct ChunkedReader ChunkedReader;

ChunkedReader *chunked_create(void);
void chunked_free(ChunkedReader *chunked);

/* Reads only as far as to learn who writes the file. */
void chunked_meet_writer(TraceReader *reader, TraceFile *file);
/* Notes which of the writers have ended. */
void chunked_check_writers(TraceReader *reader);
/* Reads the new facts, and notes where the other chunks are. */
void chunked_examine(TraceReader *reader, TraceFile *file);
/* Brings the threads and snapshots of the admitted processes up to date. */
void chunked_update_info(TraceReader *reader);
/* Gives the catalog every site that the facts name, without reading an event. */
void chunked_resolve_sites(TraceReader *reader);
/* What the admitted processes have said of their memory so far. */
Heaps *chunked_heaps(TraceReader *reader);
uint64_t chunked_bytes_due(const TraceReader *reader);
bool chunked_read(TraceReader *reader, Error *error);

#endif
