/* The layout of a chunk, for all that read or write one: its header in either byte order, and the
 * padding of its payload. What makes a header valid is in runtime/format/chunks.h, which the stream
 * client shares. */
#ifndef ENGINE_TRACE_CHUNKED_LAYOUT_H
#define ENGINE_TRACE_CHUNKED_LAYOUT_H

#include "engine/trace/decode/bytes.h"
#include "runtime/format.h"

enum {
    CHUNK_HEADER_SIZE = sizeof(struct trace_chunk)
};

/* For swap_fields: the facts that are both read and written outside the runtime. */
#define PROCESS_FACT_LAYOUT "44 44 8 4444 888888 44 8 44 8"
#define NOTICE_FACT_LAYOUT "44 44 8"
#define SNAPSHOT_FACT_LAYOUT "44 4444 8"

/* From a file's byte order to the host's, or back. */
static inline void chunk_header_swap(struct trace_chunk *header, bool is_swapped)
{
    if (is_swapped)
        swap_fields(header, CHUNK_HEADER_SIZE, "422 44 8 44 8 4");
}

/* Gives the header of a finished chunk its magic, and the size that its `used` bytes need. */
static inline struct trace_chunk chunk_header_sealed(struct trace_chunk header)
{
    header.magic = TRACE_CHUNK_MAGIC;
    header.size = TRACE_CHUNK_STORED_SIZE(header.used);
    header.flags &= (uint16_t)~TRACE_CHUNK_LIVE;
    return header;
}

#endif
