/* Nests the spooled events of a Chrome trace, which may have come in any order, into calls. */
#ifndef ENGINE_IMPORT_CHROME_SLICES_H
#define ENGINE_IMPORT_CHROME_SLICES_H

#include "engine/import/importer.h"

typedef enum {
    SLICE_BEGIN,     /* id: the function */
    SLICE_END,       /* id: its name, twice, and 1 if the call is unfinished; value: the order of
                      * the SLICE_BEGIN that it would end in the order of the file, or ENDLESS */
    SLICE_WHOLE,     /* id: the function; value: its duration */
    SLICE_ASYNC,     /* likewise, beside its thread's calls; rank: the same for those that nest */
    SLICE_CONTINUED, /* the SLICE_BEGIN that follows is no new call */
    /* These two belong to the slice that the next event begins or ends. */
    SLICE_TEXT,        /* value and id: the position and length of spooled text */
    SLICE_SAMPLES,     /* value: how many */
    SLICE_MESSAGE,     /* as SLICE_TEXT */
    SLICE_PLOT,        /* id: the name; value: the bits of a double */
    SLICE_FRAME_BEGIN, /* id: the name */
    SLICE_FRAME_END,
} SliceEvent;

/* The duration of one that was still running when the trace was written. */
#define ENDLESS UINT64_MAX

static inline int64_t slice_end(const Spooled *whole)
{
    int64_t end;
    return __builtin_add_overflow(whole->time, whole->value, &end) || whole->value == ENDLESS
               ? INT64_MAX
               : end;
}

/* An event with the notes that came before it. */
typedef struct {
    Spooled event;
    Spooled texts[2]; /* of its beginning and of its end; their `id` is 0 if there is none */
    uint64_t samples;
    bool is_continued;
} Slice;

/* Gathers notes in `next`. At a slice's own event, it moves all to `slice` and returns true. */
bool slice_gather(Slice *next, const Spooled *event, Slice *slice);
void slice_add_text(Slice *slice, const Spooled *text);
/* Its notes go to the thread, time and order of its event. */
void slice_spool(const Slice *slice, Spool *spool);

/* Two passes over the spool, in this order. Edges that nest as they stand need neither. */
/* Makes whole slices of all, and gives the async ones tracks of their own. */
void slices_make_whole(Importer *importer);
/* Changes whole slices that overlap as little as makes them nest. */
void slices_fit(Importer *importer);

/* Writes all that was spooled into the open trace. `origin` is no later than any event. */
void slices_write(Importer *importer, int64_t origin);

#endif
