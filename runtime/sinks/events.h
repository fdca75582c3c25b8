/* Writing a thread's events to its buffer. */
#ifndef CALLSIGHT_SINKS_EVENTS_H
#define CALLSIGHT_SINKS_EVENTS_H

#include "../stacks/stacks.h"
#include "sink.h"

enum {
    EVENT_SIZE = sizeof(uint32_t),
    EVENT_MOST_WORDS = 5, /* a time operation, and an enter operation */
    FRAMES_PER_OPERATION = 200,
    RESTART_SHARE = 8 /* restarts take at most one part in this many */
};

HOT uint32_t *events_next(const struct thread *thread)
{
    return (uint32_t *)(void *)((char *)chunk_payload(thread->chunk) + thread->used);
}

/* Commits the words at events_next, which leave `top` on top. The store to the chunk decides: if
 * a signal handler jumps away after it, events_repair does the rest. */
HOT void events_commit(struct thread *thread, uint32_t words, struct frame *top)
{
    uint32_t used = thread->used + words * EVENT_SIZE;
    thread->next_top = top;
    PUBLISH(thread->chunk->used, used);
    SIGNAL_FENCE();
    thread->top = top;
    SIGNAL_FENCE();
    thread->used = used;
}

HOT bool events_have_room(const struct thread *thread, uint32_t words)
{
    return thread->used + words * EVENT_SIZE <= thread->limit;
}

HOT uint32_t operation_word(enum trace_operation type, uint32_t length, uint32_t delta)
{
    return TRACE_WORD_OPERATION | (uint32_t)type << TRACE_TYPE_SHIFT |
           length << TRACE_LENGTH_SHIFT | delta;
}

/* Commits an operation whose operands follow events_next. It leaves the stack as it is. */
INTERNAL void events_commit_operation(struct thread *thread, enum trace_operation type,
                                      uint32_t length, uint32_t delta)
{
    *events_next(thread) = operation_word(type, length, delta);
    thread->other_words += 1 + length;
    events_commit(thread, 1 + length, thread->top);
}

INTERNAL void events_use_buffer(struct thread *thread, struct trace_chunk *buffer, uint16_t flags)
{
    if (!buffer)
        buffer = (struct trace_chunk *)PROCESS->scratch;
    PUBLISH(buffer->used, 0);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    buffer->flags = flags | TRACE_CHUNK_LIVE;
    buffer->thread = thread->fact->id;
    buffer->sequence = thread->sequence++;
    buffer->time = thread->time;
    thread->chunk = buffer;
    thread->used = thread->other_words = 0;
    thread->limit = chunk_capacity(buffer);
    if (buffer->size == buffer_size(BUFFER_CLASSES - 1))
        thread->limit -= thread->lane.unused_room;
}

INTERNAL bool events_are_discarded(const struct thread *thread)
{
    return (const void *)thread->chunk == PROCESS->scratch;
}

INTERNAL void events_next_buffer(struct thread *thread, uint16_t flags)
{
    thread->written += thread->used;
    events_use_buffer(thread, events_are_discarded(thread) ? NULL : sink()->exchange(thread),
                      flags);
}

/* Lists recorded frames from `*frame` up to `top` as operands, after the first `length`. Returns
 * the new length. */
INTERNAL uint32_t events_list_frames(struct thread *thread, const struct frame **frame,
                                     const struct frame *top, uint32_t length)
{
    uint32_t *operands = events_next(thread) + 1;
    for (; *frame <= top && length < FRAMES_PER_OPERATION; ++*frame)
        if (!((*frame)->flags & FRAME_SILENT))
            operands[length++] = (*frame)->site->id;
    return length;
}

INTERNAL void events_restate_stack(struct thread *thread, const struct stack *stack)
{
    const struct frame *frame = stack->frames + 1, *top = stack_top(thread, stack);
    while (frame <= top) {
        if (!events_have_room(thread, 1 + FRAMES_PER_OPERATION))
            events_next_buffer(thread, 0);
        events_next(thread)[1] = stack->id;
        events_commit_operation(thread, TRACE_OP_STACK, events_list_frames(thread, &frame, top, 1),
                                0);
    }
}

/* Lets a reader begin here. */
INTERNAL void events_restart(struct thread *thread)
{
    size_t i;
    thread->written_at_restart = thread->written;
    events_restate_stack(thread, &thread->own);
    for (i = 0; i < thread->coroutine_count; i++)
        events_restate_stack(thread, thread->coroutines[i]);
    if (!events_have_room(thread, 2))
        events_next_buffer(thread, 0);
    events_next(thread)[1] = thread->stack->id;
    events_commit_operation(thread, TRACE_OP_RESUME, 1, 0);
}

INTERNAL bool events_restart_is_due(const struct thread *thread)
{
    uint64_t words = (uint64_t)(stack_top(thread, &thread->own) - thread->own.frames);
    size_t i;
    for (i = 0; i < thread->coroutine_count; i++) {
        const struct stack *stack = thread->coroutines[i];
        words += 2 + (uint64_t)(stack_top(thread, stack) - stack->frames);
    }
    return thread->written + thread->used - thread->written_at_restart >=
           words * EVENT_SIZE * RESTART_SHARE;
}

/* Needs a guard unless there is room already. The shadow stacks must be as the events say. */
INTERNAL void events_reserve(struct thread *thread, uint32_t words)
{
    bool restart;
    if (events_have_room(thread, words))
        return;
    restart = events_restart_is_due(thread);
    events_next_buffer(thread, restart ? TRACE_CHUNK_RESTART : 0);
    if (restart)
        events_restart(thread);
    if (!events_have_room(thread, words))
        events_next_buffer(thread, 0);
}

INTERNAL void events_set_time(struct thread *thread, uint64_t time)
{
    events_next(thread)[1] = (uint32_t)time;
    events_next(thread)[2] = (uint32_t)(time >> 32);
    events_commit_operation(thread, TRACE_OP_TIME, 2, 0);
    thread->time = time;
}

/* Makes room for `words` words that happen at `time`, and returns the delta for the first. */
INTERNAL uint32_t events_begin(struct thread *thread, uint32_t words, uint64_t time)
{
    uint64_t delta = time > thread->time ? time - thread->time : 0;
    uint64_t advance = delta >> TRACE_DELTA_BITS;
    events_reserve(thread, words + 3);
    if (advance > TRACE_ADVANCE_MASK) {
        events_set_time(thread, time);
        return 0;
    }
    if (advance) {
        *events_next(thread) = TRACE_WORD_ADVANCE | (uint32_t)advance;
        thread->other_words++;
        events_commit(thread, 1, thread->top);
    }
    thread->time += delta;
    return (uint32_t)delta & TRACE_DELTA_MASK;
}

/* Writes an operation of fewer than TRACE_LENGTH_LONG operands. */
INTERNAL void events_operation(struct thread *thread, enum trace_operation type,
                               const uint32_t *operands, uint32_t length, uint64_t time)
{
    uint32_t delta = events_begin(thread, 1 + length, time), i;
    for (i = 0; i < length; i++)
        events_next(thread)[1 + i] = operands[i];
    events_commit_operation(thread, type, length, delta);
}

/* Pushes the frame above the top, which the caller has filled. */
INTERNAL void events_enter(struct thread *thread, uint64_t time)
{
    uint32_t id = thread->top[1].site->id;
    uint32_t delta = events_begin(thread, 2, time);
    uint32_t *words = events_next(thread);
    thread->top[1].earlier = thread->time;
    if (id < TRACE_SHORT_SITES) {
        words[0] = id << TRACE_DELTA_BITS | delta;
        events_commit(thread, 1, thread->top + 1);
        return;
    }
    words[0] = operation_word(TRACE_OP_ENTER, 1, delta);
    words[1] = id;
    thread->other_words++;
    events_commit(thread, 2, thread->top + 1);
}

INTERNAL void events_exit(struct thread *thread, uint64_t time)
{
    uint32_t delta = events_begin(thread, 1, time);
    *events_next(thread) = delta;
    events_commit(thread, 1, thread->top - 1);
}

/* Finishes or forgets the event of a hook that a signal handler jumped out of. */
INTERNAL void events_repair(struct thread *thread, uint64_t time)
{
    if (!events_are_discarded(thread) && thread->chunk->used != thread->used) {
        thread->top = thread->next_top;
        thread->used = thread->chunk->used;
    }
    events_reserve(thread, 3);
    events_set_time(thread, time > thread->time ? time : thread->time);
}

#endif
