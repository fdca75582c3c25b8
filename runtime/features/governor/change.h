/* The change-over of a function, in two steps. From the first, its new calls are counted. Its exit
 * hooks have to stay until the second, when no thread has a timed call of it left open. All
 * functions need a guard and the lock. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_CHANGE_H
#define CALLSIGHT_FEATURES_GOVERNOR_CHANGE_H

#include "counts.h"

/* After a look through the threads' stacks comes a rest, by the frames and functions that it saw,
 * so that looking takes under 1% of the time. It is not timed: a thread that lost its CPU meanwhile
 * would put off the next look for seconds. */
enum {
    SETTLING_STEPS_PER_MS = 2048
};

/* False if it stays timed. */
INTERNAL bool governed_count_from_now(struct governed *governed)
{
    struct governor *governor = GOVERNOR;
    uint32_t count = governor->counted_count, i;
    if (governed->state != GOVERNED_TIMED)
        return true;
    if (!governor->discarded)
        governor->discarded = memory_map(MOST_COUNTED_FUNCTIONS * sizeof(uint64_t));
    if (!governor->discarded || count == MOST_COUNTED_FUNCTIONS)
        return false;
    if (counters_needed(count + 1) > counters_needed(count))
        cells_clear_all();
    counts_store_functions();
    governed->index = count;
    governed->image = 0;
    governed->older_counted = governor->newest_counted;
    PUBLISH(governor->counted_count, count + 1);
    PUBLISH(governor->newest_counted, governed);
    counts_store_functions();
    PUBLISH(governed->state, GOVERNED_CHANGING);
    for (i = 0; i < governed->site_count; i++)
        PUBLISH(governed->sites[i]->word, 0);
    return true;
}

/* False if the frames are being moved. */
INTERNAL bool frames_mark_open(const struct stack *stack, const struct frame *top, uint64_t *steps)
{
    const struct frame *frame = stack->frames;
    if (top < frame || top >= frame + stack->capacity)
        return false;
    *steps += 1 + (uint64_t)(top - frame);
    for (; top > frame; top--)
        if (!(top->flags & FRAME_ZONE) && top->site && top->site->governed)
            top->site->governed->is_open = true;
    return true;
}

/* Another thread runs on meanwhile, but an open frame keeps its place unless that thread is
 * guarded. False if it was. */
INTERNAL bool thread_mark_open(const struct thread *thread, uint64_t *steps)
{
    uint32_t sequence = LOAD(thread->guard_count);
    bool is_whole = thread == this_thread || !LOAD(thread->guarded);
    size_t i;
    is_whole = is_whole && frames_mark_open(&thread->own, stack_top(thread, &thread->own), steps);
    for (i = 0; is_whole && i < thread->coroutine_count; i++) {
        const struct stack *stack = thread->coroutines[i];
        is_whole = stack && frames_mark_open(stack, stack_top(thread, stack), steps);
    }
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    return is_whole && sequence == LOAD(thread->guard_count);
}

/* A thread that was in a hook at the change-over may be about to open one more timed call. Returns
 * how many of the counted functions all threads have taken note of. */
INTERNAL uint32_t threads_changes_seen(void)
{
    uint32_t least = GOVERNOR->counted_count;
    struct thread *thread;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    for (thread = IMAGE->threads; thread; thread = thread->next) {
        if (thread == this_thread ||
            (!LOAD(thread->busy) && !LOAD(thread->governor.has_deferred_hooks)))
            thread->governor.changes_seen = GOVERNOR->counted_count;
        if (thread->governor.changes_seen < least)
            least = thread->governor.changes_seen;
    }
    return least;
}

/* Takes the second step for all functions that are ready for it. True if there were any. */
INTERNAL bool functions_settle(void)
{
    uint64_t start = clock_now(), steps = GOVERNOR->counted_count;
    struct governed *governed;
    const struct thread *thread;
    bool any_is_changing = false, any_has_settled = false;
    uint32_t seen;
    if (start < GOVERNOR->next_settling)
        return false;
    for (governed = GOVERNOR->newest_counted; governed; governed = governed->older_counted) {
        governed->is_open = false;
        any_is_changing = any_is_changing || governed->state == GOVERNED_CHANGING;
    }
    seen = any_is_changing ? threads_changes_seen() : 0;
    for (thread = IMAGE->threads; thread && seen; thread = thread->next)
        if (!thread_mark_open(thread, &steps))
            seen = 0;
    for (governed = GOVERNOR->newest_counted; governed && seen; governed = governed->older_counted)
        if (governed->state == GOVERNED_CHANGING && !governed->is_open && governed->index < seen) {
            PUBLISH(governed->state, GOVERNED_SETTLED);
            any_has_settled = true;
        }
    GOVERNOR->next_settling = start + steps * PROCESS->ticks_per_ms / SETTLING_STEPS_PER_MS;
    return any_has_settled;
}

#endif
