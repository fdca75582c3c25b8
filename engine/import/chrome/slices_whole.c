/* Where a trace mixes kinds of slices, only their lengths say how they nest. */
#include "engine/import/chrome/slices.h"

enum {
    MAX_LANES = 1024 /* a thread */
};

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
    ARRAY(Slice) begun;
    size_t too_deep;
    ARRAY(Lane) lanes;
    uint64_t stray_ends, left_out;
} Pairing;

static void take_end(Pairing *pairing, const Slice *end, Spool *spool)
{
    if (pairing->too_deep) {
        pairing->too_deep--;
        return;
    }
    if (!pairing->begun.count) {
        pairing->stray_ends++;
        return;
    }
    Slice *whole = &pairing->begun.items[--pairing->begun.count];
    whole->event.value = (uint64_t)end->event.time - (uint64_t)whole->event.time;
    whole->samples += end->samples;
    slice_add_text(whole, &end->texts[0]);
    slice_spool(whole, spool);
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
        pairing->begun.count = pairing->lanes.count = pairing->too_deep = 0;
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
    ARRAY_FREE(&pairing.lanes);
}
