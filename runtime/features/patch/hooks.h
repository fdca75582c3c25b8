/* The hooks that only stubs call. A tail call stays a jump, so nothing of the function runs when
 * its callee returns. Its call is kept open only if something else will show that moment: the
 * callee's own exit hook, or a landing hook where the function was called from. Otherwise it ends
 * at the jump, and the callee's time is that of the caller's caller, as in a debugger. */
#ifndef CALLSIGHT_FEATURES_PATCH_HOOKS_H
#define CALLSIGHT_FEATURES_PATCH_HOOKS_H

#include "../../hooks/binary.h"
#include "../../hooks/exceptions.h"
#include "counting.h"

enum {
    LANDING_TALLIES = 1 << 13,
    IDLE_LANDINGS = 2000 /* in a row, after calls that were not timed, and the hook is removed */
};

/* Defines a hook that keeps all general registers. `returns` points to its return address. */
#define KEEPING_REGISTERS(name)                                                                    \
    extern void name(void) __attribute__((visibility("hidden")));                                  \
    BINARY_HOOK(name, "", name##_body);                                                            \
    SEEN_BY_ASSEMBLY UNTRACED ALIGNS_STACK void name##_body(const uintptr_t *returns)

INTERNAL bool return_is_seen(uintptr_t returns_to)
{
    const uint8_t *stub = stub_entered_at(returns_to);
    return stub && *stub == X86_CALL;
}

/* A slot is a jump to the entry hook for as long as its function is timed. */
INTERNAL bool is_slot_of_timed_function(uintptr_t slot)
{
    return patch_of_stub(slot) && *(const uint8_t *)slot == X86_JUMP &&
           !governed_is_counted(governed_find(near_branch_target(slot) + PLAN_NEAR_JUMP));
}

/* What `frame` ends with, or 0 if it ends here. The jump follows the hook's call. Nothing comes
 * after a thread's outermost call, so the next event is soon enough for that one. */
INTERNAL uintptr_t tail_call_target(const struct frame *frame, const uintptr_t *returns)
{
    uintptr_t jump = returns[0];
    uintptr_t target = *(const uint8_t *)jump == X86_JUMP ? near_branch_target(jump) : 0;
    if (return_is_seen(returns[1]))
        return TAIL_CALL_TO_ANY;
    if (is_slot_of_timed_function(target))
        return patch_origin(target);
    while (frame->flags & FRAME_TAIL_CALLED)
        frame--;
    return frame_is_base(frame - 1) ? TAIL_CALL_TO_ANY : 0;
}

HOT bool fast_tail_call(struct thread *thread, const uintptr_t *returns)
{
    struct frame *top = thread->top;
    if (top->key != (uintptr_t)(returns + 1) || top->flags ||
        (top->tail_target = tail_call_target(top, returns)) == 0)
        return false;
    top->flags = FRAME_TAIL_CALLING;
    return true;
}

KEEPING_REGISTERS(callsight_tail_call)
{
    uintptr_t key = (uintptr_t)(returns + 1);
    struct thread *thread = fast_begin(key);
    struct event event;
    if (thread && fast_end(thread, key, fast_tail_call(thread, returns)))
        return;
    thread = this_thread;
    event_fill(&event, returns[0], returns[1], returns[0], key, 0, HOOK_EXIT | HOOK_BINARY);
    if (thread && !thread->busy && thread->top->key == key && !frame_is_base(thread->top))
        event.tail_target = tail_call_target(thread->top, returns);
    if (!governor_takes(&event))
        dispatch(&event);
}

INTERNAL void landing_remove(void *hook)
{
    if (LOAD(callsight_copy.unforked->gate) == GATE_FORKED || !code_may_be_written())
        return;
    lock();
    patch_remove_hook(patch_of_stub((uintptr_t)hook), (uintptr_t)hook);
    unlock();
}

/* Landings that share a tally, and threads that lose each other's counts, only put off a removal.
 * The frame above the top is that of the last timed call, until it is struck out here. */
INTERNAL void landing_note_idle(struct thread *thread, uintptr_t hook, uintptr_t key)
{
    static uint16_t tallies[LANDING_TALLIES];
    uint16_t *tally = &tallies[hook % LANDING_TALLIES];
    if (thread && thread->top != thread->last_frame && thread->top[1].key == key) {
        thread->top[1].key = 0;
        *tally = 0;
    } else if (++*tally >= IDLE_LANDINGS) {
        *tally = 0;
        if (LOAD(callsight_copy.state) == COPY_ON && !is_own_call(thread))
            guard_run(landing_remove, (void *)hook);
    }
}

HOT bool fast_landing(struct thread *thread)
{
    return thread->top->flags == FRAME_TAIL_CALLING && !thread->totals && is_recording() &&
           fast_write(thread, 0, thread->top - 1);
}

HOT bool frame_awaits_landing(const struct frame *frame, uintptr_t key)
{
    return frame->key == key && (frame->flags & FRAME_TAIL_CALLING);
}

/* The call that ends at a landing, or NULL. A tail call of swapcontext ends on another stack than
 * the one that had the last event. */
HOT const struct frame *frame_of_landing(const struct thread *thread, uintptr_t key)
{
    if (frame_awaits_landing(thread->top, key))
        return thread->top;
    if (!thread->coroutine_count)
        return NULL;
    const struct stack *above = coroutine_above(thread, key);
    if (above && frame_awaits_landing(stack_top(thread, above), key))
        return stack_top(thread, above);
    const struct frame *own = stack_top(thread, &thread->own);
    return frame_awaits_landing(own, key) ? own : NULL;
}

/* The hook's return address lies where that of the call did. */
KEEPING_REGISTERS(callsight_landing)
{
    struct thread *thread = this_thread;
    uintptr_t key = (uintptr_t)returns;
    if (thread && thread->busy)
        return;
    const struct frame *frame = thread ? frame_of_landing(thread, key) : NULL;
    if (frame &&
        !(frame == thread->top && fast_begin(key) && fast_end(thread, key, fast_landing(thread))))
        slow_hook(returns[0], frame->site->call, returns[0], key, 0, HOOK_EXIT | HOOK_BINARY);
    landing_note_idle(thread, returns[0], key);
}

KEEPING_REGISTERS(callsight_catch)
{
    exception_lands((uintptr_t)(returns + 1));
}

static void (*const volatile patched_hooks[PLAN_HOOKS])(void) = {
    (void (*)(void))__fentry__, (void (*)(void))__return__, callsight_tail_call, callsight_landing,
    callsight_catch};

#endif
