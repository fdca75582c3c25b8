/* The sink of TRACE_SHM. A thread's buffer is in the process file, where the client sees it at any
 * time and after any death. A full one is copied to the ring, or dropped and counted. */
#ifndef CALLSIGHT_SINKS_STREAM_H
#define CALLSIGHT_SINKS_STREAM_H

#include "../core/settings.h"
#include "segments.h"

#define STREAM_DEFAULT_SIZE (16 * MEGABYTE)
#define STREAM_LARGEST_SIZE (1024 * MEGABYTE)

/* Bytes, or with K, M or G. */
INTERNAL uint64_t stream_setting_size(struct complaints *complaints)
{
    static const char *const units[][4] = {{"", "b", "b", "b"},
                                           {"k", "kb", "kib", "k"},
                                           {"m", "mb", "mib", "m"},
                                           {"g", "gb", "gib", "g"}};
    const char *cursor = setting("TRACE_SHM_SIZE");
    uint64_t number;
    size_t unit, spelling;
    if (!cursor)
        return STREAM_DEFAULT_SIZE;
    cursor = text_skip_blanks(cursor);
    if (text_read_number(&cursor, 10, &number) && number > 0)
        for (unit = 0; unit < COUNT_OF(units); unit++)
            for (spelling = 0; spelling < COUNT_OF(units[0]); spelling++)
                if (text_is(cursor, units[unit][spelling]) &&
                    number <= STREAM_LARGEST_SIZE >> 10 * unit)
                    return number << 10 * unit;
    complain(complaints, "TRACE_SHM_SIZE", "a size from 1 byte to 1G", "16M");
    return STREAM_DEFAULT_SIZE;
}

/* Follows settings_read. Needs the lock. */
INTERNAL void stream_read_settings(struct complaints *complaints)
{
    struct settings *settings = SETTINGS;
    const char *name = setting("TRACE_SHM");
    uint64_t size;
    if (!name)
        return;
    if (settings->on_demand) {
        complain(complaints, "TRACE_SHM", "possible with TRACE_ENABLE=demand", "no stream");
        return;
    }
    if (settings->mode != TRACE_MODE_EVENTS)
        complain(complaints, "TRACE_MODE", "possible with TRACE_SHM", "events");
    size = stream_setting_size(complaints);
    while (*name == '/')
        name++;
    name = memory_copy_string(name);
    settings->shm_name = name ? name : "";
    settings->shm_slots = size < TRACE_SHM_BYTES(1)
                              ? 1
                              : (uint32_t)((size - TRACE_SHM_BYTES(0)) / TRACE_SHM_SLOT_BYTES);
    settings->mode = TRACE_MODE_STREAM;
    settings->min_free = 0;
    settings->when_full = FULL_STOP;
}

/* Marks a free slot as this process's, so that the client can free it if the process dies. A ring
 * that was full is not searched again until the client has freed something. */
INTERNAL struct trace_shm_slot *stream_take_slot(struct thread *thread)
{
    struct trace_shm_ring *ring = PROCESS->shm_ring;
    uint32_t count = PROCESS->shm_slots, frees = LOAD(ring->frees);
    uint32_t index = LOAD(ring->next_slot) % count, tried;
    if (thread->stream.found_full && thread->stream.frees == frees)
        return NULL;
    thread->stream.found_full = false;
    for (tried = 0; tried < count; tried++) {
        struct trace_shm_slot *slot = &TRACE_SHM_SLOTS(ring)[index];
        index = index + 1 == count ? 0 : index + 1;
        if (LOAD(slot->state) == TRACE_SHM_FREE &&
            __sync_bool_compare_and_swap(&slot->state, TRACE_SHM_FREE,
                                         TRACE_SHM_FILLING + IMAGE->shm_number)) {
            PUBLISH(ring->next_slot, index);
            return slot;
        }
    }
    thread->stream.found_full = true;
    thread->stream.frees = frees;
    return NULL;
}

INTERNAL void stream_fill_slot(struct trace_shm_slot *slot, const struct trace_chunk *buffer)
{
    struct trace_shm_ring *ring = PROCESS->shm_ring;
    struct trace_chunk *copy =
        TRACE_SHM_CHUNK(ring, PROCESS->shm_slots, slot - TRACE_SHM_SLOTS(ring));
    uint32_t size = chunk_stored_size(buffer);
    memcpy(copy, buffer, size);
    copy->size = size;
    copy->flags &= (uint16_t)~TRACE_CHUNK_LIVE;
    slot->ticket = __sync_fetch_and_add(&ring->tickets, 1);
    PUBLISH(slot->state, TRACE_SHM_FULL);
}

/* After a drop, no reader could use a chunk until the stacks are restated. */
INTERNAL struct trace_chunk *stream_exchange(struct thread *thread)
{
    struct trace_chunk *buffer = thread->chunk;
    bool is_usable = !thread->stream.dropped_last || (buffer->flags & TRACE_CHUNK_RESTART);
    struct trace_shm_slot *slot = is_usable ? stream_take_slot(thread) : NULL;
    thread->stream.dropped_last = !slot;
    if (slot) {
        stream_fill_slot(slot, buffer);
    } else {
        thread->fact->dropped += thread_buffered_events(thread);
        PUBLISH(thread->fact->dropped_until, buffer->sequence + 1);
    }
    return buffer;
}

INTERNAL struct trace_chunk *stream_open(struct thread *thread)
{
    unsigned size_class;
    memset(&thread->stream, 0, sizeof thread->stream);
    for (size_class = 0; size_class < BUFFER_CLASSES; size_class++)
        if (IMAGE->spare_buffers[size_class])
            return buffer_take(size_class);
    return store_chunk(TRACE_CHUNK_EVENTS, TRACE_SHM_CHUNK_SIZE, 0);
}

INTERNAL void stream_close(struct thread *thread)
{
    buffer_give(stream_exchange(thread));
}

#endif
