/* Gathers one thread's events, and hands them to the consumer with that thread's waits merged in.
 * This is where times are kept from going back. */
#ifndef ENGINE_TRACE_DECODE_BATCH_H
#define ENGINE_TRACE_DECODE_BATCH_H

#include "engine/trace/decode/waits.h"
#include "engine/trace/reader.h"

enum {
    MAX_BATCH_MARKS = 1024,
    MAX_BATCH_TEXT = 32 << 10
};

typedef struct {
    uint64_t last_time; /* of the events delivered */
    bool has_events;
    size_t next_wait;
} ThreadDelivery;

typedef struct {
    const TraceInfo *info;
    Waits *waits;
    const TraceConsumer *consumer;
    ARRAY(ThreadDelivery) threads;

    ThreadId thread;
    uint64_t now; /* the time of the thread's last event */
    size_t count, mark_count, text_size;
    TraceEvent events[MAX_BATCH_EVENTS];
    Mark marks[MAX_BATCH_MARKS];
    char text[MAX_BATCH_TEXT];
} Batch;

bool batch_wants_thread(const Batch *batch, ThreadId thread);
/* Events that are added from now on are this thread's. */
void batch_select(Batch *batch, ThreadId thread);
void batch_flush(Batch *batch);
/* Copies the text, up to TRACE_TEXT_MAX bytes. */
void batch_add_mark(Batch *batch, uint64_t time, const Mark *mark);
/* The thread was inside the runtime then. If it slept there, that was for the machine, nearly
 * always for a thread that had lost its CPU with the runtime's lock: so it counts as preempted. */
void batch_add_stall(Batch *batch, uint64_t from, uint64_t to);
/* The runtime saw the thread wait from its last event until `time`. That is blocked time even
 * where the recorder of context switches was killed before it could say so. */
void batch_vouch_for_wait(Batch *batch, uint64_t time);
/* Delivers the waits between the last event of a thread that has ended and its end. */
void batch_finish_thread(Batch *batch, ThreadId thread, uint64_t end_time);

static inline void batch_add(Batch *batch, uint64_t time, EventKind kind, uint32_t id)
{
    if (batch->count == MAX_BATCH_EVENTS)
        batch_flush(batch);
    batch->now = MAX(batch->now, time);
    batch->events[batch->count++] = (TraceEvent){batch->now, id, kind};
}

/* Makes sure that the next `count` events and one mark will be in one batch. */
static inline void batch_make_room(Batch *batch, size_t count)
{
    if (batch->count + count > MAX_BATCH_EVENTS || batch->mark_count == MAX_BATCH_MARKS)
        batch_flush(batch);
}

#endif
