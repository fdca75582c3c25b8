/* What the parts of the version 3 reader know of one process image and its threads. */
#ifndef ENGINE_TRACE_CHUNKED_IMAGE_H
#define ENGINE_TRACE_CHUNKED_IMAGE_H

#include "engine/trace/chunked/chunked.h"
#include "engine/trace/chunked/records.h"

/* Where a chunk is, and what its header said when it was found. */
typedef struct {
    TraceFile *file;
    uint64_t offset;
    uint32_t sequence, snapshot;
    uint32_t used;  /* as far as the file has it */
    uint16_t flags; /* trace_chunk_flag bits */
    bool may_grow;  /* a running thread's buffer, or cut off */
    uint8_t type;   /* trace_chunk_type */
} ChunkPlace;

typedef ARRAY(ChunkPlace) ChunkPlaces;

/* How far a thread's events have been decoded. */
typedef struct {
    bool has_begun;
    uint32_t sequence, offset; /* the chunk, and the bytes of its payload that are done */
    bool reached_end;          /* of all that the chunk will ever hold */
    uint64_t snapshots;        /* that hold the chunk: bit `number % 64` of each */
    uint64_t ticks;
    bool is_restarting; /* so the frames that a restart lists are news */
    uint32_t stack;
} Cursor;

/* The latest chunk of a streamed thread, as far as it has come only in pieces. */
typedef struct {
    uint32_t sequence, counted; /* bytes of its payload */
    uint64_t events;
    bool were_decoded;
    uint64_t saved; /* the events of earlier such chunks, whose rest was dropped */
} Pieces;

typedef struct {
    struct trace_thread fact; /* only its id, if there was none */
    const char *name;
    ThreadId thread;    /* NO_ID until it is in the info */
    uint32_t carrier;   /* the last thread to carry on its totals, or 0 */
    ChunkPlaces events; /* that are still to be decoded */
    ChunkPlaces others; /* totals, open stacks and pending events */
    Cursor cursor;
    Pieces pieces;
    struct trace_holds *holds; /* NULL if it has no lock, and waits for none */
    uint64_t dropped;          /* as its events say */
    uint32_t awaited;          /* one more than the sequence at which a gap has been waited for */
    bool is_storing;           /* its buffer was being appended to a segment when last seen */
    struct trace_handover handover; /* its `thread` is 0 unless its events ended before it did */
    bool has_delivered_totals, has_delivered_pending, has_delivered_handover;
} ImageThread;

typedef struct {
    struct trace_site fact;
    SiteId site; /* NO_ID until it is first used */
    const char *library_name;
} ImageSite;

typedef struct {
    char *path;
    struct trace_module fact;
    bool is_resolved;
    ModuleId module;
} ImageModule;

typedef struct {
    const char *name;
    bool is_frames, is_announced;
    PlotStyle style;
    uint32_t color;
} ImageSeries;

typedef struct {
    struct trace_snapshot fact; /* number 0 stands for the ring itself */
    bool has_chunks;
    uint64_t first_ticks, last_ticks; /* of its chunks' starts */
    uint32_t index;                   /* in the info, or NO_ID */
} ImageSnapshot;

typedef struct {
    struct trace_counts fact;
    uint64_t *values;
} ImageCounts;

/* What the site field of a one-word event stands for: the tail of a TraceEvent. */
typedef struct {
    uint32_t id, kind;
} ShortEvent;

#define UNRESOLVED_KIND UINT32_MAX

/* Items that are found by the ids that the file gives them. */
#define ID_TABLE(type)                                                                             \
    struct {                                                                                       \
        ARRAY(type) all;                                                                           \
        IdMap by_id;                                                                               \
    }

#define FREE_TABLE(table) (ARRAY_FREE(&(table)->all), id_map_free(&(table)->by_id))

typedef struct ImageHeap ImageHeap;

typedef struct {
    Process base;
    uint64_t id;
    const TraceFile *home;   /* the in-place file with its process fact, or NULL */
    const TraceFile *stream; /* or the stream file with the latest one */
    uint64_t stop_ticks;
    struct trace_notice timeline_end; /* its `time` is 0 unless totals took over from events */
    uint64_t totals_read_ns;          /* our own clock, when they were first delivered */
    uint32_t ring_number;             /* the snapshot that its ring is read as, or 0 */
    ID_TABLE(ImageThread *) threads;
    ID_TABLE(ImageSite) sites;
    ID_TABLE(ImageModule) modules;
    ID_TABLE(ImageSeries) series;
    ID_TABLE(ImageSnapshot) snapshots;
    ID_TABLE(struct trace_counted) counted; /* by index */
    ID_TABLE(ImageCounts) counts;
    ID_TABLE(const char *) lock_names; /* by address */
    ARRAY(struct trace_address) addresses;
    ImageHeap *heap;                /* NULL without facts about memory */
    ARRAY(ShortEvent) short_events; /* by site id */
    uint64_t slow_enters;           /* that this table did not hold */
    const char *counter_names[MAX_COUNTERS];
} Image;

/* What a chunk that changes in place held when it was last looked at. */
typedef struct {
    uint64_t signature;
    uint32_t parsed;                     /* of facts: the bytes that were read */
    uint32_t changing_from, changing_to; /* those among them that may change */
} ChunkMemory;

struct ChunkedReader {
    ID_TABLE(Image *) images;
    ID_TABLE(ChunkMemory) memories; /* by file and offset */
    Heaps heaps;
};

/* These find or add. Only threads and images never move. */
Image *image_of(TraceReader *reader, uint64_t id, TraceFile *file);
ImageThread *image_thread(Image *image, uint32_t id);
ImageSite *image_site(Image *image, uint32_t id);
ImageModule *image_module(Image *image, uint32_t id);
ImageSeries *image_series(Image *image, uint32_t id);
ImageSnapshot *image_snapshot(Image *image, uint32_t number);
struct trace_counted *image_counted(Image *image, uint32_t index);
ImageCounts *image_counts(Image *image, uint32_t id);
ChunkMemory *chunk_memory(ChunkedReader *chunked, const TraceFile *file, uint64_t offset);

/* Whether the snapshot with the image's own `number` is one of those being read. */
bool image_snapshot_is_chosen(const TraceReader *reader, const Image *image, uint32_t number);

/* NULL if there is none. */
ImageThread *image_find_thread(const Image *image, uint32_t id);
ImageSeries *image_find_series(const Image *image, uint32_t id);
const struct trace_counted *image_find_counted(const Image *image, uint32_t index);
ModuleId image_resolve_module(TraceReader *reader, Image *image, uint32_t id);
/* NO_ID if no fact names it. */
SiteId image_resolve_site(TraceReader *reader, Image *image, uint32_t id);
/* The same, but such a site becomes "[unknown]", and a problem of `file`. */
SiteId image_require_site(TraceReader *reader, Image *image, uint32_t id, TraceFile *file);

/* index.c. False at the end of the file. The header comes in the host's byte order. */
bool chunk_read_header(TraceReader *reader, TraceFile *file, uint64_t offset,
                       struct trace_chunk *header);
/* The payload as it is now, in the input's buffer and the file's byte order. */
void *chunk_load(TraceReader *reader, const ChunkPlace *place, size_t *size);

/* facts.c. Reads those that are new or may have changed. */
void facts_read(TraceReader *reader, Image *image, const ChunkPlace *place, ChunkMemory *memory);

/* counts.c */
void counts_take_function(Image *image, Records *records);
void counts_take_counters(TraceReader *reader, Image *image, Records *records);
/* Adds the image's counted calls and always timed sites to the info. */
void counts_show(TraceReader *reader, Image *image);

/* locks.c. Addresses are the process's own. */
Mark locks_awaited(TraceReader *reader, Image *image, uint64_t address, bool is_lock);
Mark locks_release(TraceReader *reader, Image *image, uint64_t address, uint64_t taken_at,
                   uint64_t ticks);
void locks_take_holds(Image *image, Records *records);
void locks_take_address(Image *image, Records *records);
/* Asks the binaries all that reading the events will ask of addresses. */
void locks_resolve_addresses(TraceReader *reader, Image *image);
/* Adds the last locks of the image's threads to the info. */
void locks_show(TraceReader *reader, Image *image);

/* heap_facts.c */
void heap_take_fact(TraceReader *reader, Image *image, Records *records);
void heap_free_all(ChunkedReader *chunked);

/* words.c */
typedef enum {
    WORDS_DONE,
    WORDS_AWAIT_REFRESH, /* the writer has stored a fact or chunk that the next one will find */
    WORDS_CANCELLED,
} WordsOutcome;

/* Decodes the chunk from the thread's cursor on, into the selected batch. */
WordsOutcome words_decode(TraceReader *reader, Image *image, ImageThread *thread,
                          const ChunkPlace *place, Error *error);
/* Ends the open calls, so that the restart that follows gives the stack. */
void words_begin_gap(Batch *batch, Cursor *cursor);
/* Whether a buffer still holds the chunk. Also gives its header. */
bool chunk_is_in_place(TraceReader *reader, const ImageThread *thread, const ChunkPlace *place,
                       struct trace_chunk *header);

/* pieces.c. The `used` of a piece's place includes the bytes before it. */
bool place_is_piece(const ChunkPlace *place);
void pieces_turn_to(ImageThread *thread, uint32_t sequence);
/* `place` is where the piece's whole chunk would be. */
void pieces_count(TraceReader *reader, ImageThread *thread, const ChunkPlace *place);
uint64_t thread_dropped_events(const ImageThread *thread);

/* sequence.c */
bool sequence_read(TraceReader *reader, Image *image, ImageThread *thread, Error *error);

/* pending.c. The events that a signal handler left behind, with exits that match enters. */
typedef struct {
    uint64_t ticks;
    SiteId site; /* NO_ID is an exit */
} PendingEvent;

typedef ARRAY(PendingEvent) PendingEvents;

void pending_load(TraceReader *reader, Image *image, const ImageThread *thread,
                  PendingEvents *events);

/* totals.c */
bool thread_has_totals(const ImageThread *thread);
void totals_read(TraceReader *reader, Image *image, ImageThread *thread);
/* The time of the last event that the thread's totals cover, or 0. */
uint64_t totals_last_ticks(TraceReader *reader, const ImageThread *thread);

#endif
