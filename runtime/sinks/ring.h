/* The sink of ring mode. A thread's ring is a circle of chunks in the process file, which grows to
 * its full size and is then written over. A snapshot stops no writer: it puts a pin on each chunk,
 * and a writer that comes round to one still pinned copies it aside first. */
#ifndef CALLSIGHT_SINKS_RING_H
#define CALLSIGHT_SINKS_RING_H

#include "store.h"

#define RING_FIRST_CHUNK (4 * KILOBYTE)
#define RING_CHUNK (64 * KILOBYTE)

enum {
    RINGS_KEPT_AFTER_END = 16 /* beyond these, a new thread takes over the ring of an ended one */
};

struct ring_slot {
    struct ring_slot *older, *newer;
    struct trace_chunk *chunk;
    uintptr_t claim; /* its turn, which is odd; or a struct pin; or 0 while it is handed over */
};

struct ring {
    struct ring *next, *next_retired;
    struct ring_slot *newest;
    uintptr_t turn; /* of the newest slot; each one before it has 2 less */
    uint64_t size;
};

/* A chunk as a snapshot found it. */
struct pin {
    struct trace_chunk header;
    struct ring_slot *slot;
    uintptr_t turn;
    void *copy; /* room for the payload */
    uint32_t is_copied;
};

HOT bool claim_is_turn(uintptr_t claim)
{
    return claim & 1;
}

/* Needs the lock. */
INTERNAL struct ring_slot *ring_add_slot(struct ring *ring, size_t size)
{
    struct ring_slot *slot = memory_need(NULL, 0, sizeof *slot);
    if (!slot || (slot->chunk = store_chunk(TRACE_CHUNK_EVENTS, size, 0)) == NULL)
        return NULL;
    slot->older = ring->newest ? ring->newest : slot;
    slot->newer = ring->newest ? ring->newest->newer : slot;
    slot->older->newer = slot;
    PUBLISH(slot->newer->older, slot);
    ring->size += size;
    IMAGE->recorder.slot_count++;
    return slot;
}

/* Empties a slot and makes it the newest. */
INTERNAL struct trace_chunk *ring_advance(struct ring *ring, struct ring_slot *slot)
{
    uintptr_t claim = __atomic_exchange_n(&slot->claim, 0, __ATOMIC_ACQ_REL);
    if (claim && !claim_is_turn(claim)) {
        struct pin *pin = (struct pin *)claim;
        memcpy(pin->copy, chunk_payload(slot->chunk), pin->header.used);
        PUBLISH(pin->is_copied, true);
    }
    PUBLISH(slot->chunk->used, 0);
    ring->turn += 2;
    PUBLISH(slot->claim, ring->turn);
    PUBLISH(ring->newest, slot);
    return slot->chunk;
}

INTERNAL struct trace_chunk *ring_open(struct thread *thread)
{
    struct recorder *recorder = &IMAGE->recorder;
    struct ring *ring = recorder->oldest_retired;
    struct trace_chunk *chunk;
    struct ring_slot *slot;
    if (recorder->retired_count > RINGS_KEPT_AFTER_END) {
        recorder->oldest_retired = ring->next_retired;
        recorder->retired_count--;
        thread->ring = ring;
        return ring_advance(ring, ring->newest->newer);
    }
    ring = memory_need(NULL, 0, sizeof *ring);
    if (!ring || (slot = ring_add_slot(ring, RING_FIRST_CHUNK)) == NULL)
        return NULL;
    ring->turn = 1;
    chunk = ring_advance(ring, slot);
    ring->next = recorder->rings;
    PUBLISH(recorder->rings, ring);
    thread->ring = ring;
    return chunk;
}

/* Half of the budget is left for the snapshots. Needs the lock. */
INTERNAL bool rings_may_grow(void)
{
    if (IMAGE->store.size + RING_CHUNK <= store_allowance() / 2)
        return true;
    if (!IMAGE->recorder.rings_are_full)
        notice_add(TRACE_NOTICE_TEXT, 0,
                   store_allowance() == SETTINGS->budget
                       ? "the rings are smaller than was asked, as they may take half of the disk "
                         "budget; raise --max-mb (TRACE_MAX_MB)"
                       : "the rings are smaller than was asked, to leave the program its memory; "
                         "raise `ulimit -v` or `-d`");
    IMAGE->recorder.rings_are_full = true;
    return false;
}

INTERNAL struct trace_chunk *ring_exchange(struct thread *thread)
{
    struct ring *ring = thread->ring;
    struct ring_slot *slot = ring->newest->newer;
    if (ring->size < SETTINGS->triggers.ring_size && !IMAGE->recorder.rings_are_full) {
        lock();
        if (rings_may_grow())
            slot = ring_add_slot(ring, RING_CHUNK);
        unlock();
    }
    return slot ? ring_advance(ring, slot) : NULL;
}

/* Its events stay until another thread writes over them. */
INTERNAL void ring_close(struct thread *thread)
{
    struct recorder *recorder = &IMAGE->recorder;
    if (recorder->retired_count++)
        recorder->newest_retired->next_retired = thread->ring;
    else
        recorder->oldest_retired = thread->ring;
    recorder->newest_retired = thread->ring;
}

#endif
