/* Stores what connections send as trace.stream.ID.SEQ.bin, within bounds. A file appears with its
 * first data and then grows by whole chunks, so the folder can be read at any moment. */
#ifndef ENGINE_NET_SPOOL_H
#define ENGINE_NET_SPOOL_H

#include "engine/net/wire.h"

/* Bounds are in bytes, and 0 is none. */
typedef struct {
    const char *path;
    uint64_t max_total, max_connection, max_segment;
    uint64_t total, next_id;
} SpoolFolder;

/* One connection's files. */
typedef struct {
    SpoolFolder *folder;
    const WireStream *stream;
    uint64_t id, size, segment_size;
    uint32_t segments;
    int first, current; /* the first is locked while the connection lasts, for readers to see */
    uint64_t process;   /* the latest, in the device's byte order */
} Spool;

typedef enum {
    SPOOL_STORED,
    SPOOL_CONNECTION_FULL,
    SPOOL_FOLDER_FULL,
    SPOOL_FAILED,
} SpoolOutcome;

/* Creates the folder if need be, and measures the streams that it holds now. */
bool spool_folder_survey(SpoolFolder *folder, Error *error);

/* Creates no file yet. Both arguments must outlive the spool. */
Spool spool_open(SpoolFolder *folder, const WireStream *stream);
/* Any other outcome than SPOOL_STORED fills `error`, and ends the spool. Where a bound is reached,
 * what fits is stored, and a notice after it. */
SpoolOutcome spool_store(Spool *spool, const WireItem *item, Error *error);
void spool_close(Spool *spool);

#endif
