/* Streaming: the shared memory between a program and trace_stream, and the wire between that and
 * `callsight serve`. */
#ifndef CALLSIGHT_FORMAT_STREAM_H
#define CALLSIGHT_FORMAT_STREAM_H

#include "chunks.h"

#include <string.h>

#define TRACE_SHM_FOLDER "/dev/shm"
#define TRACE_SHM_PROCESS_INFIX ".process-" /* between the ring's name and a number */

enum {
    TRACE_SHM_MAGIC = 0x334d4853,
    TRACE_SHM_NAME_MAX = 200,
    TRACE_SHM_PROCESSES = 512,
    TRACE_SHM_CHUNK_SIZE = 8192
};

/* The ring is this header, then `slot_count` trace_shm_slot, then as many chunks. It starts as
 * zeros, and nobody ever waits for a word of it. */
struct trace_shm_ring {
    uint32_t magic;
    uint32_t slot_count;   /* 0 until the memory is there */
    uint32_t next_slot;    /* where to look for a free one first */
    uint32_t tickets;      /* counts the slots filled */
    uint32_t frees;        /* counts the slots freed */
    uint32_t next_process; /* counts the numbers tried for process files */
    uint32_t processes;    /* counts the process files made */
    uint32_t refused;      /* counts the processes that found no number free */
    uint32_t spare[8];
};
TRACE_ASSERT_SIZE(trace_shm_ring, 64);

enum trace_shm_state {
    TRACE_SHM_FREE = 0,
    TRACE_SHM_FULL = 1,
    TRACE_SHM_FILLING = 2 /* plus the number of the writer's process file */
};

struct trace_shm_slot {
    uint32_t state;
    uint32_t ticket;
};
TRACE_ASSERT_SIZE(trace_shm_slot, 8);

#define TRACE_SHM_SLOT_BYTES (sizeof(struct trace_shm_slot) + TRACE_SHM_CHUNK_SIZE)
#define TRACE_SHM_BYTES(count) (sizeof(struct trace_shm_ring) + (count)*TRACE_SHM_SLOT_BYTES)
#define TRACE_SHM_SLOTS(ring) ((struct trace_shm_slot *)((ring) + 1))
#define TRACE_SHM_CHUNK(ring, count, index)                                                        \
    ((struct trace_chunk *)((char *)(TRACE_SHM_SLOTS(ring) + (count)) +                            \
                            (size_t)(index)*TRACE_SHM_CHUNK_SIZE))

#define TRACE_WIRE_MAGIC "TKSTREAM"

enum {
    TRACE_WIRE_TOKEN_MAX = 1024
};

/* Narrows the text of a token file, which a NUL follows, to the token. 0 if it has none. */
static __inline__ int trace_wire_find_token(const char **start, const char **end)
{
    static const char blanks[] = " \t\n\v\f\r";
    *start += strncmp(*start, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    *start += strspn(*start, blanks);
    while (*start < *end && memchr(blanks, (*end)[-1], sizeof blanks - 1))
        --*end;
    return *start < *end && *end - *start <= TRACE_WIRE_TOKEN_MAX &&
           *start + strcspn(*start, "\r\n") >= *end;
}

/* Opens a connection. Then the token. */
struct trace_wire_hello {
    char magic[8];
    uint32_t version;
    uint32_t event_size;
    uint32_t flags; /* trace_file_flag bits */
    uint32_t token_size;
};
TRACE_ASSERT_SIZE(trace_wire_hello, 24);

enum trace_wire_type {
    TRACE_WIRE_PACKED = 0,  /* a zstd frame of whole chunks, or of version 2 records */
    TRACE_WIRE_DROPPED = 1, /* version 2 only: a zstd frame of one u64 */
    TRACE_WIRE_PLAIN = 2    /* version 3 only: whole chunks, or none as a sign of life */
};

/* Then `packed_size` bytes. */
struct trace_wire_message {
    uint32_t type;
    uint32_t raw_size;
    uint32_t packed_size;
};
TRACE_ASSERT_SIZE(trace_wire_message, 12);

/* The server answers the hello and each message with one byte, and hangs up after any but STORED.
 */
enum trace_wire_reply {
    TRACE_REPLY_STORED = 'S',
    TRACE_REPLY_BUSY = 'B',  /* too many connections */
    TRACE_REPLY_DISK = 'D',  /* its folder is at its bound, or cannot be written */
    TRACE_REPLY_LIMIT = 'L', /* this connection has had its share */
    TRACE_REPLY_MALFORMED = 'M',
    TRACE_REPLY_TOKEN = 'T'
};

#endif
