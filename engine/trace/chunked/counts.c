/* The calls that were counted and not timed. A process says which counter is which function's, and
 * its threads keep the counters in facts that change in place. */
#include "engine/trace/chunked/image.h"
#include "engine/trace/decode/bytes.h"

void counts_take_function(Image *image, Records *records)
{
    struct trace_counted fact;
    if (records_unpack(records, &fact, sizeof fact, "4444 8"))
        *image_counted(image, fact.index) = fact;
}

void counts_take_counters(TraceReader *reader, Image *image, Records *records)
{
    struct trace_counts fact;
    if (!records_unpack(records, &fact, sizeof fact, "4"))
        return;
    size_t count = MIN(fact.count, (records->end - records->text) / sizeof(uint64_t));
    uint64_t *values = memory_copy(records->bytes + records->text, count * sizeof *values);
    if (records->file->is_swapped)
        swap_fields(values, count * sizeof *values, "8");
    fact.count = (uint32_t)count;
    ImageCounts *counts = image_counts(image, fact.id);
    if (counts->fact.count != count ||
        (count && memcmp(counts->values, values, count * sizeof *values) != 0))
        reader_note_change(reader, TRACE_GREW);
    free(counts->values);
    *counts = (ImageCounts){fact, values};
}

void counts_show(TraceReader *reader, Image *image)
{
    ARRAY_EACH(site, &image->sites.all) {
        if (!(site->fact.flags & TRACE_SITE_ALWAYS_TIMED))
            continue;
        SiteId id = image_resolve_site(reader, image, site->fact.id);
        if (id != NO_ID)
            ARRAY_PUSH(&reader->info.always_timed, id);
    }
    ARRAY_EACH(counts, &image->counts.all) {
        const ImageThread *thread = image_find_thread(image, counts->fact.thread);
        if (!thread || thread->thread == NO_ID)
            continue;
        for (uint32_t index = 0; index < counts->fact.count; index++) {
            const struct trace_counted *function =
                counts->values[index] ? image_find_counted(image, index) : NULL;
            SiteId site = function ? image_resolve_site(reader, image, function->site) : NO_ID;
            if (site == NO_ID)
                continue;
            ARRAY_PUSH(&reader->info.counted,
                       (CountedCalls){site, thread->thread, counts->values[index],
                                      tick_clock_time(&image->base.clock, function->time),
                                      counts->fact.last_thread != counts->fact.thread});
        }
    }
}
