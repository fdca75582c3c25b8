#include "engine/trace/decode/batch.h"

#include "runtime/format.h"

bool batch_wants_thread(const Batch *batch, ThreadId thread)
{
    const TraceConsumer *consumer = batch->consumer;
    return thread != NO_ID &&
           (!consumer->wants_thread || consumer->wants_thread(consumer->context, thread));
}

void batch_select(Batch *batch, ThreadId thread)
{
    batch_flush(batch);
    ARRAY_EXTEND(&batch->threads, (size_t)thread + 1);
    batch->thread = thread;
    batch->now = batch->threads.items[thread].last_time;
}

static void deliver(Batch *batch, const TraceEvent *events, size_t count, const Mark *marks)
{
    if (count == 0)
        return;
    ThreadDelivery *thread = &batch->threads.items[batch->thread];
    thread->last_time = events[count - 1].time;
    thread->has_events = true;
    batch->consumer->events(batch->consumer->context,
                            &(EventBatch){batch->thread, events, count, marks});
}

/* The kernel's clock and the trace's differ a little, so a wait goes where its middle is, and is
 * cut to fit between the events on either side. */
static void deliver_wait(Batch *batch, const OffCpuSpan *wait, uint64_t next_event_time)
{
    const ThreadDelivery *thread = &batch->threads.items[batch->thread];
    uint64_t from = MAX(wait->from, thread->last_time), to = MIN(wait->to, next_event_time);
    if (!thread->has_events || to <= from)
        return;
    Mark mark = {.kind = wait->was_preempted ? MARK_PREEMPTED : MARK_BLOCKED, .amount = to - from};
    deliver(batch, &(TraceEvent){.time = to, .kind = EVENT_MARK}, 1, &mark);
}

static uint64_t middle_of(const OffCpuSpan *wait)
{
    return wait->from + (wait->to - wait->from) / 2;
}

static const WaitList *waits_of_thread(const Batch *batch)
{
    return waits_of(batch->waits, batch->info->threads.items[batch->thread].tid);
}

void batch_add_stall(Batch *batch, uint64_t from, uint64_t to)
{
    const WaitList *waits = waits_of_thread(batch);
    size_t next = batch->threads.items[batch->thread].next_wait;
    for (size_t i = next; waits && i < waits->count && middle_of(&waits->items[i]) < to; i++)
        waits->items[i].was_preempted |= middle_of(&waits->items[i]) > from;
}

/* Returns how many of the events it delivered. */
static size_t merge_waits(Batch *batch, const WaitList *waits)
{
    size_t *next = &batch->threads.items[batch->thread].next_wait, done = 0;
    for (; *next < waits->count && middle_of(&waits->items[*next]) < batch->now; ++*next) {
        const OffCpuSpan *wait = &waits->items[*next];
        size_t after = done;
        while (batch->events[after].time <= middle_of(wait))
            after++;
        deliver(batch, batch->events + done, after - done, batch->marks);
        deliver_wait(batch, wait, batch->events[after].time);
        done = after;
    }
    return done;
}

void batch_flush(Batch *batch)
{
    if (batch->count == 0)
        return;
    const WaitList *waits = waits_of_thread(batch);
    size_t done = waits ? merge_waits(batch, waits) : 0;
    deliver(batch, batch->events + done, batch->count - done, batch->marks);
    batch->count = batch->mark_count = batch->text_size = 0;
}

void batch_add_mark(Batch *batch, uint64_t time, const Mark *mark)
{
    size_t length = MIN(mark->text_length, (size_t)TRACE_TEXT_MAX);
    batch_make_room(batch, 1);
    if (batch->text_size + length > MAX_BATCH_TEXT)
        batch_flush(batch);
    Mark *copy = &batch->marks[batch->mark_count];
    *copy = *mark;
    if (mark->text) {
        copy->text = memcpy(batch->text + batch->text_size, mark->text, length);
        copy->text_length = length;
        batch->text_size += length;
    }
    batch_add(batch, time, EVENT_MARK, (uint32_t)batch->mark_count++);
}

void batch_vouch_for_wait(Batch *batch, uint64_t time)
{
    if (!batch->waits->lost_recorder)
        return;
    const WaitList *waits = waits_of_thread(batch);
    uint64_t from = MAX(batch->now, waits && waits->count ? (uint64_t)ARRAY_LAST(waits)->to : 0);
    if (from < time)
        batch_add_mark(batch, time, &(Mark){.kind = MARK_BLOCKED, .amount = time - from});
}

void batch_finish_thread(Batch *batch, ThreadId thread, uint64_t end_time)
{
    batch_select(batch, thread);
    const WaitList *waits = waits_of_thread(batch);
    size_t *next = &batch->threads.items[thread].next_wait;
    for (; waits && *next < waits->count && waits->items[*next].from < end_time; ++*next)
        deliver_wait(batch, &waits->items[*next], end_time);
    if (waits && !batch->waits->are_cut &&
        (!waits->count || ARRAY_LAST(waits)->from < waits->announced.from))
        deliver_wait(batch, &waits->announced, end_time);
}
