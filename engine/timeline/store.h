/* Bytes that are appended once and read back by offset. The latest are in memory; the rest are in
 * an unlinked file under $TMPDIR, else /var/tmp or /tmp. All zeros is an empty store. */
#ifndef ENGINE_TIMELINE_STORE_H
#define ENGINE_TIMELINE_STORE_H

#include "engine/base/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    STORE_BUFFER_SIZE = 256 << 10
};

typedef struct RecentRead RecentRead;

typedef struct {
    uint8_t *buffer;
    size_t buffered;
    uint64_t buffer_offset;
    uint64_t written; /* less than buffer_offset once the file has failed */
    int descriptor;
    RecentRead *recent; /* which reading changes, so only one thread may read at a time */
    bool is_open;
    Error failure; /* why bytes were lost */
} Store;

/* Returns the offset. `size` is at most STORE_BUFFER_SIZE. */
uint64_t store_append(Store *store, const void *bytes, size_t size);
/* Reads within what one call appended. False if those bytes were lost. */
bool store_read(const Store *store, uint64_t offset, void *bytes, size_t size);
void store_free(Store *store);

#endif
