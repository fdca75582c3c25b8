/* Holds an import's events until all are read, and gives them back sorted. That lets a parser add
 * to the past, and the input be in any order. All but a few megabytes wait on disk. */
#ifndef ENGINE_IMPORT_SPOOL_H
#define ENGINE_IMPORT_SPOOL_H

#include "engine/base/text.h"
#include "engine/import/span.h"

/* Sorted by the first four fields; the rest mean what the format likes. */
typedef struct {
    uint32_t thread;
    int32_t rank; /* compared last */
    int64_t time;
    uint64_t order;
    uint32_t kind, id;
    uint64_t value;
} Spooled;

typedef struct Spool Spool;

/* A failure of the disk is put in `failure`, which must outlive the spool. */
Spool *spool_create(Error *failure);
void spool_free(Spool *spool);

void spool_add(Spool *spool, const Spooled *event);
/* Nothing can be added after the first call. False after the last event. */
bool spool_next(Spool *spool, Spooled *event);

/* Keeps text of any length out of memory. The result is what spool_read_text needs to find it. */
uint64_t spool_add_text(Spool *spool, Span text);
void spool_read_text(Spool *spool, uint64_t position, size_t length, Text *text);
/* `to` must have no texts of its own. */
void spool_hand_over_texts(Spool *from, Spool *to);

#endif
