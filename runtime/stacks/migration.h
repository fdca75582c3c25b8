/* A coroutine that one thread suspends and another resumes. The second finds an event on a stack
 * that it does not know, and copies the shadow from the first. The calls that were open go on there
 * as inherited ones, and end unfinished in the first thread at its next event.
 *
 * The first thread may be running meanwhile, but not on that stack, and it frees nothing without
 * the lock. All functions need a guard. */
#ifndef CALLSIGHT_STACKS_MIGRATION_H
#define CALLSIGHT_STACKS_MIGRATION_H

#include "../core/threads.h"

/* The shadow that another thread has of the stack at `address`, or NULL. Needs the lock. */
INTERNAL struct stack *stack_of_other_thread(const struct thread *thread, uintptr_t address,
                                             struct thread **owner)
{
    struct thread *other;
    struct stack *nearest = NULL;
    for (other = IMAGE->threads; other; other = other->next) {
        struct stack *stack = other == thread ? NULL : coroutine_above(other, address);
        if (!stack || stack->has_moved || address >= stack->high ||
            address + STACK_REACH < stack->low || stack_top(other, stack) == stack->frames ||
            (nearest && nearest->high <= stack->high))
            continue;
        nearest = stack;
        *owner = other;
    }
    return nearest;
}

/* A copy of that shadow, in memory of `size` bytes, or NULL. Takes the lock. */
INTERNAL struct frame *stack_take_over(const struct thread *thread, uintptr_t address, size_t *size)
{
    struct thread *owner = NULL;
    struct frame *frames = NULL;
    struct stack *stack;
    lock();
    stack = stack_of_other_thread(thread, address, &owner);
    if (stack) {
        /* The owner may be leaving the stack just now, and its top then lies in another. */
        size_t depth = (size_t)(LOAD(owner->top) - stack->frames);
        *size =
            ((depth < stack->capacity ? depth : (size_t)(LOAD(stack->top) - stack->frames)) + 1) *
            sizeof *frames;
        frames = memory_need(NULL, 0, *size);
    }
    if (frames) {
        memcpy(frames, stack->frames, *size);
        stack->has_moved = true;
        __atomic_fetch_or(&owner->detour, DETOUR_MOVED, __ATOMIC_SEQ_CST);
    }
    unlock();
    return frames;
}

/* Makes the stack at `address` the current one, if it is another thread's. */
INTERNAL bool thread_adopt_stack(struct thread *thread, uintptr_t address, uint64_t time)
{
    const uint32_t kept = FRAME_SILENT | FRAME_MUTED | FRAME_WANTED | FRAME_SKIPPED | FRAME_ZONE |
                          FRAME_TAIL_CALLING | FRAME_TAIL_CALLED;
    size_t size = 0, i;
    struct frame *frames = stack_take_over(thread, address, &size);
    struct stack *stack = frames ? coroutine_add(thread, frames->key - WORD) : NULL;
    if (stack)
        observed_switch(thread, stack, time);
    for (i = 1; stack && i < size / sizeof *frames; i++) {
        if (thread->top == thread->last_frame && !stack_grow(thread))
            break;
        thread->top[1] = frames[i];
        thread->top[1].flags &= kept;
        record_inherit(thread, time);
    }
    stack_settle(thread);
    lock();
    memory_give(frames, size);
    unlock();
    return stack != NULL;
}

INTERNAL void thread_discard_moved_stacks(struct thread *thread)
{
    size_t i;
    __atomic_fetch_and(&thread->detour, ~(uintptr_t)DETOUR_MOVED, __ATOMIC_SEQ_CST);
    for (i = thread->coroutine_count; i-- > 0;)
        if (LOAD(thread->coroutines[i]->has_moved))
            thread_discard_stack(thread, thread->coroutines[i], record_last_time(thread));
    stack_settle(thread);
}

#endif
