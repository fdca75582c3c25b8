/* Nests the spooled events of a Chrome trace, which may have come in any order, into calls. */
#ifndef ENGINE_IMPORT_SLICES_H
#define ENGINE_IMPORT_SLICES_H

#include "engine/import/importer.h"

typedef enum {
    SLICE_BEGIN,     /* id: the function */
    SLICE_END,       /* of the innermost SLICE_BEGIN; id: whether the call is unfinished */
    SLICE_WHOLE,     /* id: the function; value: its duration */
    SLICE_CONTINUED, /* the SLICE_BEGIN that follows is no new call */
    /* These two belong to the slice that the next event begins or ends. */
    SLICE_TEXT,        /* value and id: the position and length of spooled text */
    SLICE_SAMPLES,     /* value: how many */
    SLICE_MESSAGE,     /* as SLICE_TEXT */
    SLICE_PLOT,        /* id: the name; value: the bits of a double */
    SLICE_FRAME_BEGIN, /* id: the name */
    SLICE_FRAME_END,
} SliceEvent;

/* Writes all that was spooled into the open trace. `origin` is no later than any event. */
void slices_write(Importer *importer, int64_t origin);

#endif
