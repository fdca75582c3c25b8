/* Collects the steps that one stage of the replay makes, and hands them on in batches. */
#ifndef ENGINE_CALLS_STEP_BUFFER_H
#define ENGINE_CALLS_STEP_BUFFER_H

#include "engine/calls/sink.h"

typedef struct {
    CallSink next;
    ThreadId thread; /* changes only while the buffer is empty */
    size_t count;
    CallStep steps[MAX_BATCH_EVENTS];
    ARRAY(Mark) marks;
} StepBuffer;

/* Call it before the marks' text goes out of scope. */
static inline void step_buffer_flush(StepBuffer *buffer)
{
    if (buffer->count == 0)
        return;
    StepBatch batch = {buffer->thread, buffer->steps, buffer->count, buffer->marks.items,
                       buffer->marks.count};
    buffer->next.steps(buffer->next.context, &batch);
    buffer->count = buffer->marks.count = 0;
}

static inline void step_buffer_add(StepBuffer *buffer, StepKind kind, uint64_t time, uint32_t id,
                                   unsigned flags)
{
    buffer->steps[buffer->count++] = (CallStep){time, id, (uint16_t)kind, (uint16_t)flags};
    if (buffer->count == MAX_BATCH_EVENTS)
        step_buffer_flush(buffer);
}

static inline void step_buffer_add_mark(StepBuffer *buffer, uint64_t time, const Mark *mark)
{
    ARRAY_PUSH(&buffer->marks, *mark);
    step_buffer_add(buffer, STEP_MARK, time, (uint32_t)buffer->marks.count - 1, 0);
}

#endif
