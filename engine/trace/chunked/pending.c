/* The events of a signal handler that interrupted a hook, when the program died before that hook
 * could take them over. */
#include "engine/trace/chunked/image.h"
#include "engine/trace/decode/bytes.h"

static void load_chunk(TraceReader *reader, Image *image, const ChunkPlace *place,
                       PendingEvents *events)
{
    size_t size, depth = 0;
    struct trace_pending_event *stored = chunk_load(reader, place, &size);
    for (size_t i = 0; i < size / sizeof *stored; i++) {
        if (place->file->is_swapped)
            swap_fields(&stored[i], sizeof *stored, "8 4");
        if (stored[i].site) {
            SiteId site = image_require_site(reader, image, stored[i].site, place->file);
            ARRAY_PUSH(events, (PendingEvent){stored[i].time, site});
            depth++;
        } else if (depth > 0) {
            ARRAY_PUSH(events, (PendingEvent){stored[i].time, NO_ID});
            depth--;
        }
    }
}

void pending_load(TraceReader *reader, Image *image, const ImageThread *thread,
                  PendingEvents *events)
{
    ARRAY_EACH(place, &thread->others)
        if (place->type == TRACE_CHUNK_PENDING)
            load_chunk(reader, image, place, events);
}
