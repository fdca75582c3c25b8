/* Stores what connections send as trace.stream.ID.SEQ.bin, within bounds. A file appears with its
 * first data and then grows by whole chunks, so the folder can be read at any moment. */
#ifndef ENGINE_NET_STREAM_FILES_H
#define ENGINE_NET_STREAM_FILES_H

#include "engine/net/wire.h"

/* Bounds are in bytes, and 0 is none. */
typedef struct {
    const char *path;
    uint64_t max_total, max_connection, max_segment;
    uint64_t total, next_id;
} StreamFolder;

/* One connection's files. */
typedef struct {
    StreamFolder *folder;
    const WireStream *stream;
    uint64_t id, size, segment_size;
    uint32_t segments;
    int first, current; /* the first is locked while the connection lasts, for readers to see */
    uint64_t process;   /* the latest, in the device's byte order */
} StreamFiles;

typedef enum {
    STORE_DONE,
    STORE_CONNECTION_FULL,
    STORE_FOLDER_FULL,
    STORE_FAILED,
} StoreOutcome;

/* Creates the folder if need be, and measures the streams that it holds now. */
bool stream_folder_survey(StreamFolder *folder, Error *error);

/* Creates no file yet. Both arguments must outlive the result. */
StreamFiles stream_files_open(StreamFolder *folder, const WireStream *stream);
/* Any other outcome than STORE_DONE fills `error`, and nothing more may be stored. Where a bound is
 * reached, what fits is stored, and a notice after it. */
StoreOutcome stream_files_store(StreamFiles *files, const WireItem *item, Error *error);
void stream_files_close(StreamFiles *files);

#endif
