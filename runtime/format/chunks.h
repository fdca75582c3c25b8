/* The container: a file is a header followed by self-contained, length-prefixed chunks. */
#ifndef CALLSIGHT_FORMAT_CHUNKS_H
#define CALLSIGHT_FORMAT_CHUNKS_H

#include <stdint.h>

#define TRACE_ASSERT_SIZE(name, bytes) _Static_assert(sizeof(struct name) == (bytes), #name)

#define TRACE_MAGIC_EVENTS "MLTRACE"
#define TRACE_MAGIC_SUMMARY "MLSUMRY"

enum {
    TRACE_VERSION = 3,
    TRACE_CHUNK_MAGIC = 0x4b4e4843,
    TRACE_CHUNK_SIZE_MAX = 256 << 20,
    TRACE_COUNTER_SLOTS = 3
};

enum trace_file_flag {
    TRACE_FILE_TICKS = 1,
    TRACE_FILE_WRAPPED = 2,
    TRACE_FILE_BIG_ENDIAN = 4,
    TRACE_FILE_IN_PLACE = 8, /* its chunks change in place for as long as the writer lives */
    TRACE_FILE_SHARED = 16   /* it has any number of writers: see annex.h */
};

struct trace_file_header {
    char magic[8];
    uint32_t version;
    uint32_t event_size;  /* 4 */
    uint32_t header_size; /* the first chunk starts here */
    uint32_t flags;
    uint32_t pid; /* pid, tid and sequence repeat the file's name */
    uint32_t tid;
    uint32_t sequence;
    uint32_t spare[7];
};
TRACE_ASSERT_SIZE(trace_file_header, 64);

enum trace_chunk_type {
    TRACE_CHUNK_PADDING = 0,
    TRACE_CHUNK_FACTS = 1,   /* records of facts.h */
    TRACE_CHUNK_EVENTS = 2,  /* words of events.h */
    TRACE_CHUNK_PENDING = 3, /* an array of trace_pending_event */
    TRACE_CHUNK_TOTALS = 4,  /* records of totals.h */
    TRACE_CHUNK_OPEN = 5     /* trace_open_stack, then an array of trace_open_frame */
};

enum trace_chunk_flag {
    TRACE_CHUNK_RESTART = 1, /* opens with the thread's stacks, so decoding can begin here */
    TRACE_CHUNK_LIVE = 2,    /* a thread's buffer, which will be reused for another chunk */
    TRACE_CHUNK_STORING = 4  /* such a buffer, while it is appended to a segment */
};

struct trace_chunk {
    uint32_t magic; /* written last; 0 means that the file ends here for now */
    uint16_t type;
    uint16_t flags;
    uint32_t size;     /* to the next chunk, with this header; a multiple of 8 */
    uint32_t used;     /* committed bytes of payload */
    uint64_t process;  /* identifies one process image */
    uint32_t thread;   /* trace_thread.id; 0 in facts */
    uint32_t sequence; /* counts a thread's event chunks from 0 */
    uint64_t time;     /* the first event's delta counts from here */
    uint32_t snapshot; /* trace_snapshot.number, or 0 */
    uint32_t skipped;  /* a piece of a buffer in a stream: the bytes of payload before it */
};
TRACE_ASSERT_SIZE(trace_chunk, 48);

/* The size of a finished chunk with this much payload. */
#define TRACE_CHUNK_STORED_SIZE(used) (((uint32_t)sizeof(struct trace_chunk) + (used) + 7) / 8 * 8)

/* Whether a header, in the host's byte order, can be trusted as far as its `size`. */
#define TRACE_CHUNK_IS_VALID(header)                                                               \
    ((header)->magic == TRACE_CHUNK_MAGIC && (header)->size >= sizeof(struct trace_chunk) &&       \
     (header)->size % 8 == 0 && (header)->size <= TRACE_CHUNK_SIZE_MAX &&                          \
     (header)->used <= (header)->size - sizeof(struct trace_chunk))

/* Opens each record of a facts or totals chunk. */
struct trace_record {
    uint32_t type;
    uint32_t size; /* with this header and any trailing text; a multiple of 8 */
};
TRACE_ASSERT_SIZE(trace_record, 8);

#endif
