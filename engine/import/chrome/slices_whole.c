/* Where a trace mixes kinds of slices, or its edges are tangled, only the slices' lengths say how
 * they nest. */
#include "engine/import/chrome/slices.h"

enum {
    MAX_LANES = 1024, /* a thread */
    MAX_SEARCHED = 64
};

typedef ARRAY(Slice) Slices;

/* A track for async slices, which one id has at a time. */
typedef struct {
    uint32_t thread;
    int32_t owner;
    int64_t from, until;
} Lane;

typedef struct {
    Importer *importer;
    uint32_t thread;
    Slice next;
    Slices begun;
    Slices outliving; /* a slice that they began in has ended */
    size_t too_deep;
    ARRAY(Lane) lanes;
    uint64_t stray_ends, left_out;
} Pairing;

static Slice take_out(Slices *slices, Slice *slice)
{
    Slice taken = *slice;
    memmove(slice, slice + 1, (size_t)(ARRAY_LAST(slices) - slice) * sizeof *slice);
    slices->count--;
    return taken;
}

static Slice *find_by_name(const Pairing *pairing, const Slices *slices, uint32_t name)
{
    for (size_t i = slices->count; name && i-- > 0 && slices->count - i <= MAX_SEARCHED;)
        if (pairing->importer->functions.items[slices->items[i].event.id].name == name)
            return &slices->items[i];
    return NULL;
}

/* Where equal times leave a choice, the order of the file makes it. */
static Slice *find_among_equals(const Slices *begun, const Spooled *end)
{
    int64_t start = end->time;
    for (size_t i = begun->count; i-- > 0 && begun->count - i <= MAX_SEARCHED;) {
        const Spooled *event = &begun->items[i].event;
        if (start != end->time && event->time != start)
            break;
        if (event->order == end->value)
            return &begun->items[i];
        start = event->time;
    }
    return NULL;
}

/* They end here, unless an end of their own still comes. */
static void outlive(Pairing *pairing, const Slice *parent, int64_t now, Spool *spool)
{
    while (ARRAY_LAST(&pairing->begun) != parent) {
        Slice *child = &pairing->begun.items[--pairing->begun.count];
        child->event.value = (uint64_t)now - (uint64_t)child->event.time;
        ARRAY_PUSH(&pairing->outliving, *child);
        if (pairing->outliving.count > MAX_SEARCHED) {
            Slice oldest = take_out(&pairing->outliving, pairing->outliving.items);
            slice_spool(&oldest, spool);
        }
    }
}

/* An end belongs to the slice that it names, else to the innermost. */
static bool take_partner(Pairing *pairing, const Spooled *end, Slice *partner, Spool *spool)
{
    uint32_t name = end->id / 2;
    Slices *holder = &pairing->begun;
    Slice *found = find_among_equals(holder, end), *named = find_by_name(pairing, holder, name);
    if (named && (!found || found->event.id != named->event.id)) {
        found = named;
        outlive(pairing, found, end->time, spool);
    } else if (!named && (named = find_by_name(pairing, &pairing->outliving, name))) {
        found = named;
        holder = &pairing->outliving;
    }
    if (!holder->count)
        return false;
    *partner = take_out(holder, found ? found : ARRAY_LAST(holder));
    return true;
}

static void take_end(Pairing *pairing, const Slice *end, Spool *spool)
{
    if (pairing->too_deep) {
        pairing->too_deep--;
        return;
    }
    Slice whole;
    if (!take_partner(pairing, &end->event, &whole, spool)) {
        pairing->stray_ends++;
        return;
    }
    whole.event.value = (uint64_t)end->event.time - (uint64_t)whole.event.time;
    whole.samples += end->samples;
    slice_add_text(&whole, &end->texts[0]);
    slice_spool(&whole, spool);
}

static void take_beginning(Pairing *pairing, Slice slice)
{
    slice.event.kind = SLICE_WHOLE;
    slice.event.value = ENDLESS;
    if (pairing->begun.count < IMPORT_MAX_DEPTH) {
        ARRAY_PUSH(&pairing->begun, slice);
    } else {
        pairing->too_deep++;
        pairing->left_out++;
    }
}

static Lane *add_lane(Pairing *pairing)
{
    Importer *importer = pairing->importer;
    uint32_t thread = importer_thread(importer, importer->threads.items[pairing->thread].pid,
                                      FIRST_MADE_UP_TID + (uint32_t)importer->threads.count);
    importer->threads.items[thread].name = importer_name(importer, span_of("async"));
    ARRAY_PUSH(&pairing->lanes, (Lane){thread});
    return ARRAY_LAST(&pairing->lanes);
}

/* The lane in which it nests, else a free one. NULL if there are too many. */
static const Lane *lane_for(Pairing *pairing, const Spooled *event)
{
    int64_t end = slice_end(event);
    Lane *free_lane = NULL;
    ARRAY_EACH(lane, &pairing->lanes) {
        if (lane->until <= event->time) {
            free_lane = free_lane ? free_lane : lane;
        } else if (lane->owner == event->rank &&
                   (end <= lane->until || lane->from == event->time)) {
            lane->until = MAX(lane->until, end);
            return lane;
        }
    }
    if (!free_lane && pairing->lanes.count < MAX_LANES)
        free_lane = add_lane(pairing);
    if (free_lane)
        *free_lane = (Lane){free_lane->thread, event->rank, event->time, end};
    return free_lane;
}

static void take_async(Pairing *pairing, Slice *slice, Spool *spool)
{
    const Lane *lane = lane_for(pairing, &slice->event);
    pairing->left_out += !lane;
    if (!lane)
        return;
    slice->event.thread = lane->thread;
    slice->event.kind = SLICE_WHOLE;
    slice_spool(slice, spool);
}

static void take(void *context, const Spooled *event, Spool *spool)
{
    Pairing *pairing = context;
    if (!event || event->thread != pairing->thread) {
        ARRAY_EACH(endless, &pairing->begun)
            slice_spool(endless, spool);
        ARRAY_EACH(cut, &pairing->outliving)
            slice_spool(cut, spool);
        pairing->begun.count = pairing->outliving.count = 0;
        pairing->lanes.count = pairing->too_deep = 0;
    }
    if (!event)
        return;
    pairing->thread = event->thread;
    Slice slice;
    if (event->kind >= SLICE_MESSAGE)
        spool_add(spool, event);
    if (!slice_gather(&pairing->next, event, &slice))
        return;
    if (event->kind == SLICE_BEGIN)
        take_beginning(pairing, slice);
    else if (event->kind == SLICE_END)
        take_end(pairing, &slice, spool);
    else if (event->kind == SLICE_ASYNC)
        take_async(pairing, &slice, spool);
    else
        slice_spool(&slice, spool);
}

void slices_make_whole(Importer *importer)
{
    Pairing pairing = {importer};
    importer_respool(importer, take, &pairing);
    if (pairing.stray_ends)
        importer_notice(importer, "%s had no beginning", counted(pairing.stray_ends, "end").text);
    if (pairing.left_out)
        importer_notice(importer, "left out %s, since too many were open at once",
                        counted(pairing.left_out, "slice").text);
    ARRAY_FREE(&pairing.begun);
    ARRAY_FREE(&pairing.outliving);
    ARRAY_FREE(&pairing.lanes);
}
