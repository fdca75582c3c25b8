/* Writers round their times, and read the clock once for each edge, so slices overlap a little.
 * Where a later one ends after an earlier one that it began in, there are three stretches:
 *
 *     earlier   |------------|             The shortest is taken for the error. Without the head,
 *     later           |------------|       the later is the parent; without the middle, a
 *                head  middle  tail        neighbour; without the tail, a child.
 */
#include "engine/import/chrome/slices.h"

enum {
    MAX_ADOPTED = 4096,
    ROUNDING_NS = 1
};

typedef struct {
    Importer *importer;
    Slice next;
    ARRAY(Slice) open;
    uint64_t changed;
} Fitting;

static uint64_t distance(int64_t from, int64_t to)
{
    return to == INT64_MAX ? ENDLESS : (uint64_t)to - (uint64_t)from;
}

static void set_times(Spooled *event, int64_t from, int64_t to)
{
    event->time = from;
    event->value = distance(from, to);
}

/* Gives the depth at which it belongs. The open slices from there on are its children, or have
 * ended where it begins. */
static size_t fit(Fitting *fitting, Spooled *later, Spool *spool)
{
    size_t depth = fitting->open.count;
    while (depth && fitting->open.count - depth < MAX_ADOPTED) {
        Slice *earlier = &fitting->open.items[depth - 1];
        int64_t earlier_end = slice_end(&earlier->event), later_end = slice_end(later);
        if (later_end <= earlier_end)
            break;
        uint64_t head = distance(earlier->event.time, later->time);
        uint64_t middle = distance(later->time, earlier_end);
        uint64_t tail = distance(earlier_end, later_end);
        fitting->changed += MIN(head, MIN(middle, tail)) > ROUNDING_NS;
        if (head < middle && head <= tail) {
            set_times(later, earlier->event.time, later_end);
        } else if (tail < middle) {
            set_times(later, later->time, earlier_end);
            break;
        } else {
            set_times(&earlier->event, earlier->event.time, later->time);
            slice_spool(earlier, spool);
            memmove(earlier, earlier + 1, (fitting->open.count-- - depth) * sizeof *earlier);
        }
        depth--;
    }
    return depth;
}

static bool has_ended(const Slice *slice, const Spooled *now)
{
    return !now || now->thread != slice->event.thread || slice_end(&slice->event) <= now->time;
}

static void take(void *context, const Spooled *event, Spool *spool)
{
    Fitting *fitting = context;
    while (fitting->open.count && has_ended(ARRAY_LAST(&fitting->open), event))
        slice_spool(&fitting->open.items[--fitting->open.count], spool);
    Slice slice;
    if (event && event->kind >= SLICE_MESSAGE)
        spool_add(spool, event);
    if (!event || !slice_gather(&fitting->next, event, &slice))
        return;
    if (fitting->open.count == IMPORT_MAX_DEPTH) {
        slice_spool(&slice, spool); /* the writer leaves it out, and says so */
        return;
    }
    size_t depth = fit(fitting, &slice.event, spool);
    ARRAY_RESERVE(&fitting->open, fitting->open.count + 1);
    Slice *place = &fitting->open.items[depth];
    memmove(place + 1, place, (fitting->open.count++ - depth) * sizeof *place);
    *place = slice;
}

void slices_fit(Importer *importer)
{
    Fitting fitting = {importer};
    importer_respool(importer, take, &fitting);
    if (fitting.changed)
        importer_notice(importer, "moved an edge of %s that overlapped another without nesting",
                        counted(fitting.changed, "slice").text);
    ARRAY_FREE(&fitting.open);
}
