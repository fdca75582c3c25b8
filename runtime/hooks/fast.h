/* The fast path: a known site, called from the top frame, with room to record it. It takes no lock
 * and calls nothing. Each function returns false, having recorded nothing, for any other event.
 * Beside the clock read every instruction shows, so `mode` is a constant in each hook. */
#ifndef CALLSIGHT_HOOKS_FAST_H
#define CALLSIGHT_HOOKS_FAST_H

#include "../core/record.h"
#include "../core/sites.h"

/* Totals take a longer pause than this on the slow path, which looks after the clock anchors. */
enum {
    FAST_PAUSE = 1 << 20,
    FAST_NEAR = 256
};

/* The calling thread, marked busy, or NULL. */
HOT struct thread *fast_begin(uintptr_t sp)
{
    struct thread *thread = (struct thread *)local_get_fast(LOCAL_THREAD);
    if (UNLIKELY(!thread || (thread->busy | thread->detour)))
        return NULL;
    thread_mark_busy(thread, sp);
    return thread;
}

/* A hook that has recorded was on the current stack, and so had the only mark. */
HOT bool fast_end(struct thread *thread, uintptr_t sp, bool recorded)
{
    if (UNLIKELY(!recorded)) {
        thread_unmark_busy(thread, sp);
        return false;
    }
    SIGNAL_FENCE();
    thread->busy = 0;
    return true;
}

HOT bool fast_write(struct thread *thread, uint32_t word, struct frame *top)
{
    uint64_t now = machine_cycles();
    uint64_t delta = now - thread->time;
    if (word) /* an enter; after the test below, this store would cost 3% */
        top->earlier = now;
    if (UNLIKELY(delta > TRACE_DELTA_MASK || thread->used >= thread->limit))
        return false;
    *events_next(thread) = word | (uint32_t)delta;
    thread->time = now;
    events_commit(thread, 1, top);
    return true;
}

HOT enum totals_scope fast_scope(enum trace_mode mode)
{
    return mode == TRACE_MODE_TREE ? SCOPE_TREE : SCOPE_SUMMARY;
}

/* The hooks change over for all threads at once, and each thread a moment later. */
HOT bool fast_lacks_totals(const struct thread *thread, enum trace_mode mode)
{
    return mode == TRACE_MODE_TREE && UNLIKELY(!thread->totals);
}

HOT bool fast_count_enter(struct thread *thread, const struct site *site, enum trace_mode mode)
{
    struct totals *totals = thread->totals;
    const struct tally *tally;
    uint64_t now;
    if (fast_lacks_totals(thread, mode))
        return false;
    tally = tally_slot(totals, mode == TRACE_MODE_TREE ? totals->top->path : 0, site);
    if (UNLIKELY(!tally->key || totals->open->depth == totals->frame_capacity))
        return false;
    now = machine_cycles();
    if (UNLIKELY(now < totals->open->time || now >= thread->checkup_time))
        return false;
    totals_enter(totals, tally, now, fast_scope(mode));
    SIGNAL_FENCE();
    thread->top++;
    return true;
}

HOT bool fast_push(struct thread *thread, struct site *site, uintptr_t key, uintptr_t sp,
                   const uintptr_t *slot, enum trace_mode mode)
{
    struct frame *frame = thread->top + 1;
    if (UNLIKELY(thread->top == thread->last_frame || !site->word))
        return false;
    frame->key = key;
    frame->sp = sp;
    frame->slot = slot;
    frame->site = site;
    frame->flags = 0;
    if (mode == TRACE_MODE_EVENTS)
        return fast_write(thread, site->word, frame);
    return fast_count_enter(thread, site, mode);
}

/* An enter needs no look at the gate: a fork child finds no site, and a stop is seen here. */
HOT bool fast_pop(struct thread *thread, enum trace_mode mode)
{
    uint64_t now;
    if (UNLIKELY(thread->top->flags || !is_recording()))
        return false;
    if (mode == TRACE_MODE_EVENTS)
        return fast_write(thread, 0, thread->top - 1);
    if (fast_lacks_totals(thread, mode))
        return false;
    now = machine_cycles();
    if (UNLIKELY(now - thread->totals->open->time > FAST_PAUSE))
        return false;
    totals_end(thread->totals, now, true, fast_scope(mode));
    SIGNAL_FENCE();
    thread->top--;
    return true;
}

/* A call from far below may come through code without hooks, which ran after a jump. */
HOT bool fast_is_under_top(const struct thread *thread, uintptr_t key)
{
    const struct frame *frame = thread->top;
    if (UNLIKELY(key < thread->floor))
        return false;
    if (LIKELY(frame->key - key - 1 < FAST_NEAR))
        return LIKELY(frame_slot_is_intact(frame));
    if (key >= frame->key)
        return false;
    for (; thread->top - frame < FRAMES_CHECKED && !frame_is_base(frame); frame--)
        if (!frame_slot_is_intact(frame))
            return false;
    return true;
}

HOT bool fast_source_enter(struct thread *thread, uintptr_t function, uintptr_t call,
                           uintptr_t hook, uintptr_t sp, enum trace_mode mode)
{
    struct site *site = site_find(function, hook, call);
    const struct frame *top = thread->top;
    const uintptr_t *slot;
    uintptr_t key;
    if (UNLIKELY(!site))
        return false;
    if (UNLIKELY(site->host)) {
        if (top->sp != sp || top->site->function != site->host || top->site->call != call ||
            (top->flags & FRAME_SKIPPED))
            return false;
        key = top->key;
        slot = top->slot;
    } else {
        slot = (const uintptr_t *)(sp + site->slot_offset);
        key = machine_frame_key(slot, site->flags & SITE_FRAME_RECORD);
        if (UNLIKELY(!machine_slot_holds(slot, call) || !fast_is_under_top(thread, key)))
            return false;
        slot = slot_to_watch(site, slot);
    }
    return fast_push(thread, site, key, sp, slot, mode);
}

HOT bool fast_source_exit(struct thread *thread, uintptr_t function, uintptr_t call, uintptr_t hook,
                          uintptr_t sp, enum trace_mode mode)
{
    const struct frame *top = thread->top;
    if (hook == call ? UNLIKELY(sp <= top->sp || sp > top->key + WORD || top->site->host)
                     : UNLIKELY(sp != top->sp))
        return false;
    return LIKELY(top->site->function == function) && fast_pop(thread, mode);
}

/* `returns` points to a binary hook's return address and, above it, the function's. */
HOT bool fast_binary_enter(struct thread *thread, const uintptr_t *returns, enum trace_mode mode)
{
    uintptr_t key = (uintptr_t)(returns + 1);
    struct site *site = site_find(returns[0], returns[0], returns[1]);
    return LIKELY(site) && fast_is_under_top(thread, key) &&
           fast_push(thread, site, key, key, returns + 1, mode);
}

HOT bool fast_binary_exit(struct thread *thread, const uintptr_t *returns, enum trace_mode mode)
{
    return LIKELY(thread->top->key == (uintptr_t)(returns + 1)) && fast_pop(thread, mode);
}

#endif
