/* Puts a thread's event chunks in order. One chunk may be found several times: in a buffer and in a
 * segment, at several lengths as it grows, or in snapshots that overlap. Others may be missing. */
#include "engine/trace/chunked/image.h"

/* The longest copy comes last, and of equals, one that can no longer change. */
static int compare_places(const void *left, const void *right)
{
    const ChunkPlace *a = left, *b = right;
    if (a->sequence != b->sequence)
        return COMPARE(a->sequence, b->sequence);
    if (a->used != b->used)
        return COMPARE(a->used, b->used);
    if (a->may_grow != b->may_grow)
        return COMPARE(b->may_grow, a->may_grow);
    return COMPARE(b->flags & TRACE_CHUNK_LIVE, a->flags & TRACE_CHUNK_LIVE);
}

static bool is_chosen(const TraceReader *reader, const Image *image, const ChunkPlace *place)
{
    if (place->snapshot == 0 && image->base.mode == MODE_RING && !image->ring_number)
        return false;
    return image_snapshot_is_chosen(reader, image, place->snapshot);
}

static void keep_chosen(const TraceReader *reader, const Image *image, ChunkPlaces *places)
{
    size_t kept = 0;
    ARRAY_EACH(place, places)
        if (is_chosen(reader, image, place))
            places->items[kept++] = *place;
    places->count = kept;
}

/* False if decoding cannot go on at this chunk. A snapshot may end in the middle of a chunk, so the
 * next chunk follows on only if one snapshot holds both. */
static bool move_to_chunk(TraceReader *reader, Image *image, ImageThread *thread,
                          const struct trace_chunk *header, uint64_t snapshots)
{
    Cursor *cursor = &thread->cursor;
    if (cursor->has_begun && header->sequence <= cursor->sequence) {
        if (header->sequence == cursor->sequence)
            cursor->snapshots |= snapshots;
        return header->sequence == cursor->sequence;
    }
    bool follows = cursor->has_begun && header->sequence == cursor->sequence + 1 &&
                   cursor->reached_end && (cursor->snapshots & snapshots);
    bool restarts = (header->flags & TRACE_CHUNK_RESTART) || header->sequence == 0;
    if (!follows && header->sequence > thread->fact.dropped_until)
        notice_list_put(&image->base.notices, &(Notice){.code = NOTICE_GAP});
    if (!follows && !restarts)
        return false;
    if (!follows && cursor->has_begun)
        words_begin_gap(&reader->batch, cursor);
    *cursor = (Cursor){.has_begun = true,
                       .sequence = header->sequence,
                       .snapshots = snapshots,
                       .ticks = header->time,
                       .is_restarting = restarts ? !follows : cursor->is_restarting,
                       .stack = cursor->stack};
    return true;
}

/* A piece is read as the whole chunk that it is a part of, from where the last one ended. */
static WordsOutcome read_piece(TraceReader *reader, Image *image, ImageThread *thread,
                               ChunkPlace place, Error *error)
{
    const Cursor *cursor = &thread->cursor;
    bool has_begun = cursor->has_begun && cursor->sequence == place.sequence;
    struct trace_chunk header;
    if (place.sequence != thread->pieces.sequence || (has_begun && cursor->reached_end) ||
        !chunk_read_header(reader, place.file, place.offset, &header))
        return WORDS_DONE;
    place.offset -= header.skipped;
    if (header.skipped <= thread->pieces.counted)
        pieces_count(reader, thread, &place);
    if (header.skipped > (has_begun ? cursor->offset : 0) ||
        !move_to_chunk(reader, image, thread, &header, 1))
        return WORDS_DONE;
    thread->pieces.were_decoded = true;
    return words_decode(reader, image, thread, &place, error);
}

/* A writer without files leaves its full buffers in place, where a scan may pass one just before it
 * is filled and then find the next. A later scan finds them all. */
static bool should_await_earlier_chunks(const Image *image, ImageThread *thread,
                                        const ChunkPlace *place)
{
    const Cursor *cursor = &thread->cursor;
    uint32_t next = cursor->has_begun ? cursor->sequence + cursor->reached_end : 0;
    /* A writer in another pid namespace is not seen to run. */
    bool may_run = image->base.is_running || place->file->parsed.is_open_annex;
    if (!may_run || !(place->file->flags & TRACE_FILE_IN_PLACE) || place->snapshot ||
        place->sequence <= next || thread->awaited > place->sequence)
        return false;
    thread->awaited = place->sequence + 1;
    return true;
}

static WordsOutcome read_copies(TraceReader *reader, Image *image, ImageThread *thread,
                                const ChunkPlace *copies, size_t count, Error *error)
{
    uint64_t snapshots = 0;
    for (size_t i = 0; i < count; i++)
        snapshots |= UINT64_C(1) << copies[i].snapshot % 64;
    const ChunkPlace *longest = &copies[count - 1];
    pieces_turn_to(thread, longest->sequence);
    if (place_is_piece(longest)) {
        WordsOutcome outcome = WORDS_DONE;
        for (size_t i = 0; i < count && outcome == WORDS_DONE; i++)
            outcome = read_piece(reader, image, thread, copies[i], error);
        return outcome;
    }
    if (should_await_earlier_chunks(image, thread, longest))
        return WORDS_AWAIT_REFRESH;
    struct trace_chunk header;
    for (; !chunk_is_in_place(reader, thread, longest, &header); longest--)
        if (longest == copies || place_is_piece(longest - 1))
            return WORDS_DONE;
    if (!move_to_chunk(reader, image, thread, &header, snapshots))
        return WORDS_DONE;
    if (!longest->may_grow)
        thread->pieces.events = 0;
    return words_decode(reader, image, thread, longest, error);
}

/* The time up to which the record has all that the thread did. */
static uint64_t recorded_until(const TraceReader *reader, const Image *image)
{
    if (image->base.mode != MODE_RING || is_chosen(reader, image, &(ChunkPlace){0}))
        return UINT64_MAX;
    uint64_t ticks = 0;
    ARRAY_EACH(snapshot, &image->snapshots.all)
        if (image_snapshot_is_chosen(reader, image, snapshot->fact.number))
            ticks = MAX(ticks, snapshot->fact.time);
    return ticks;
}

/* A wait that began before a snapshot and never ended is part of that snapshot. */
static void deliver_pending(TraceReader *reader, Image *image, ImageThread *thread)
{
    PendingEvents pending = {0};
    pending_load(reader, image, thread, &pending);
    if (pending.count && ARRAY_LAST(&pending)->ticks > recorded_until(reader, image))
        pending.count = 0;
    ARRAY_EACH(event, &pending) {
        uint64_t time = tick_clock_time(&image->base.clock, event->ticks);
        if (event->site == NO_ID)
            batch_add(&reader->batch, time, EVENT_EXIT, 0);
        else
            batch_add(&reader->batch, time, EVENT_ENTER, event->site);
    }
    thread->has_delivered_pending = pending.count > 0;
    ARRAY_FREE(&pending);
}

static bool thread_shares_totals(const ImageThread *thread)
{
    return thread->fact.totals_thread && thread->fact.totals_thread != thread->fact.id;
}

/* The open calls are cut off, and the thread's totals take them up. */
static void deliver_handover(TraceReader *reader, Image *image, ImageThread *thread)
{
    const struct trace_handover *handover = &thread->handover;
    const Cursor *cursor = &thread->cursor;
    bool has_all = !handover->used ||
                   (cursor->sequence == handover->sequence && cursor->offset >= handover->used);
    if (thread->has_delivered_handover || (image->base.is_running && !has_all))
        return;
    batch_add(&reader->batch, tick_clock_time(&image->base.clock, handover->time), EVENT_GAP, 0);
    thread->has_delivered_handover = true;
}

bool sequence_read(TraceReader *reader, Image *image, ImageThread *thread, Error *error)
{
    ChunkPlaces *places = &thread->events;
    keep_chosen(reader, image, places);
    ARRAY_SORT(places, compare_places);
    batch_select(&reader->batch, thread->thread);

    WordsOutcome outcome = WORDS_DONE;
    size_t done = 0;
    while (done < places->count && outcome == WORDS_DONE) {
        const ChunkPlace *copies = &places->items[done];
        size_t count = 1;
        while (done + count < places->count && copies[count].sequence == copies->sequence)
            count++;
        outcome = read_copies(reader, image, thread, copies, count, error);
        if (outcome == WORDS_DONE)
            done += count;
    }
    places->count -= done;
    if (places->count)
        memmove(places->items, places->items + done, places->count * sizeof *places->items);
    else
        ARRAY_FREE(places);

    if (outcome == WORDS_DONE && thread->handover.thread)
        deliver_handover(reader, image, thread);
    else if (outcome == WORDS_DONE && !thread->has_delivered_pending &&
             !thread_has_totals(thread) && !thread_shares_totals(thread))
        deliver_pending(reader, image, thread);
    batch_flush(&reader->batch);
    image->base.last_event_time = MAX(image->base.last_event_time, reader->batch.now);
    return outcome != WORDS_CANCELLED;
}
