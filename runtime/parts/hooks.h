/* The hooks, and the fast path: a known site, called from the top frame, with room in the buffer.
 * It takes no lock and calls nothing. All else goes to `dispatch`. */
#ifndef CALLSIGHT_PARTS_HOOKS_H
#define CALLSIGHT_PARTS_HOOKS_H

#include "dispatch.h"

/* The calling thread, marked busy, or NULL if the event cannot take the fast path. */
HOT struct thread *fast_begin(uintptr_t sp)
{
    struct thread *thread;
    if (UNLIKELY(LOAD(callsight_copy.state) != COPY_ON))
        return NULL;
    SIGNAL_FENCE(); /* thread-local storage may not exist before the test above */
    thread = this_thread;
    if (UNLIKELY(!thread || (thread->busy | thread->detour) || !is_recording()))
        return NULL;
    thread->busy = sp;
    SIGNAL_FENCE();
    return thread;
}

HOT bool fast_end(struct thread *thread, bool recorded)
{
    SIGNAL_FENCE();
    thread->busy = 0;
    return recorded;
}

HOT bool fast_write(struct thread *thread, uint32_t word, struct frame *top)
{
    uint64_t now = machine_cycles();
    uint64_t delta = now - thread->time;
    if (UNLIKELY(delta > TRACE_DELTA_MASK || thread->used >= thread->limit))
        return false;
    *events_next(thread) = word | (uint32_t)delta;
    thread->time = now;
    events_commit(thread, 1, top);
    return true;
}

HOT bool fast_time_is_usual(const struct thread *thread, uint64_t now)
{
    return now >= thread->totals->open->time && now < thread->checkup_time;
}

HOT bool fast_count_enter(struct thread *thread, const struct site *site, struct frame *top)
{
    struct totals *totals = thread->totals;
    const struct open_frame *parent = totals_top(totals);
    const struct tally *tally = tally_slot(totals, parent->path, site->function_id);
    uint64_t now = machine_cycles();
    if (UNLIKELY(!tally->key || totals->open->depth == totals->frame_capacity ||
                 !fast_time_is_usual(thread, now)))
        return false;
    totals_enter(totals, parent, tally, site->id, now);
    SIGNAL_FENCE();
    thread->top = top;
    return true;
}

HOT bool fast_push(struct thread *thread, struct site *site, uintptr_t key, uintptr_t sp,
                   const uintptr_t *slot)
{
    struct frame *frame = thread->top + 1;
    if (UNLIKELY(thread->top == thread->last_frame || !site->word))
        return false;
    frame->key = key;
    frame->sp = sp;
    frame->slot = slot;
    frame->site = site;
    frame->flags = 0;
    if (thread->totals)
        return fast_count_enter(thread, site, frame);
    return fast_write(thread, site->word, frame);
}

HOT bool fast_pop(struct thread *thread)
{
    uint64_t now;
    if (UNLIKELY(thread->top->flags))
        return false;
    if (!thread->totals)
        return fast_write(thread, 0, thread->top - 1);
    now = machine_cycles();
    if (UNLIKELY(!fast_time_is_usual(thread, now)))
        return false;
    totals_end(thread->totals, totals_top(thread->totals), now, true);
    SIGNAL_FENCE();
    thread->top--;
    return true;
}

HOT bool fast_is_under_top(const struct thread *thread, uintptr_t key)
{
    return key < thread->top->key && key >= thread->floor && frame_slot_is_intact(thread->top);
}

HOT bool fast_source_enter(struct thread *thread, uintptr_t function, uintptr_t call,
                           uintptr_t hook, uintptr_t sp)
{
    struct site *site = site_find(function, hook, call);
    const struct frame *top = thread->top;
    const uintptr_t *slot;
    uintptr_t key;
    if (UNLIKELY(!site))
        return false;
    if (site->host) {
        if (UNLIKELY(top->sp != sp || top->site->function != site->host || top->site->call != call || top->flags))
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
    return fast_push(thread, site, key, sp, slot);
}

HOT bool fast_source_exit(struct thread *thread, uintptr_t function, uintptr_t call, uintptr_t hook,
                          uintptr_t sp)
{
    const struct frame *top = thread->top;
    bool in_frame =
        hook == call ? sp > top->sp && sp <= top->key + WORD && !top->site->host : sp == top->sp;
    return LIKELY(in_frame && top->site->function == function) && fast_pop(thread);
}

enum hook_kind {
    HOOK_ENTER = 0,
    HOOK_EXIT = 1,
    HOOK_BINARY = 2
};

OUT_OF_LINE void slow_hook(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp,
                           uintptr_t fp, unsigned kind)
{
    struct event event;
    event.function = function;
    event.call = call;
    event.hook = hook;
    event.sp = sp;
    event.fp = fp;
    event.is_exit = kind & HOOK_EXIT;
    event.binary = kind & HOOK_BINARY;
    event.replayed = false;
    event.site = NULL;
    event.key = 0;
    event.slot = NULL;
    event.time = 0;
    dispatch(&event);
}

OUT_OF_LINE void source_enter(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp,
                              uintptr_t fp)
{
    struct thread *thread = fast_begin(sp);
    if (UNLIKELY(!thread || !fast_end(thread, fast_source_enter(thread, function, call, hook, sp))))
        slow_hook(function, call, hook, sp, fp, HOOK_ENTER);
}

OUT_OF_LINE void source_exit(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp)
{
    struct thread *thread = fast_begin(sp);
    if (UNLIKELY(!thread || !fast_end(thread, fast_source_exit(thread, function, call, hook, sp))))
        slow_hook(function, call, hook, sp, 0, HOOK_EXIT);
}

EXPORTED void __cyg_profile_func_enter(void *function, void *call)
{
    if (UNLIKELY(callsight_copy.state != COPY_OFF))
        source_enter((uintptr_t)function, (uintptr_t)call, (uintptr_t)__builtin_return_address(0),
                     CALLER_SP(), CALLER_FP());
}

EXPORTED void __cyg_profile_func_exit(void *function, void *call)
{
    if (UNLIKELY(callsight_copy.state != COPY_OFF))
        source_exit((uintptr_t)function, (uintptr_t)call, (uintptr_t)__builtin_return_address(0),
                    CALLER_SP());
}

#if defined(__x86_64__)

/* GCC's binary hooks are called before the prologue and after the epilogue, so `returns` points to
 * the hook's return address and, above it, the function's. */
SEEN_BY_ASSEMBLY UNTRACED void callsight_binary_enter(const uintptr_t *returns)
{
    uintptr_t hook = returns[0], call = returns[1], key = (uintptr_t)(returns + 1);
    struct thread *thread = fast_begin(key);
    if (LIKELY(thread)) {
        struct site *site = site_find(hook, hook, call);
        if (LIKELY(fast_end(thread, site && fast_is_under_top(thread, key) &&
                                        fast_push(thread, site, key, key, returns + 1))))
            return;
    }
    slow_hook(hook, call, hook, key, 0, HOOK_ENTER | HOOK_BINARY);
}

SEEN_BY_ASSEMBLY UNTRACED void callsight_binary_exit(const uintptr_t *returns)
{
    uintptr_t key = (uintptr_t)(returns + 1);
    struct thread *thread = fast_begin(key);
    if (UNLIKELY(!thread || !fast_end(thread, thread->top->key == key && fast_pop(thread))))
        slow_hook(returns[0], returns[1], returns[0], key, 0, HOOK_EXIT | HOOK_BINARY);
}

#define PUSH(name) "push %" #name "\n.cfi_adjust_cfa_offset 8\n"
#define POP(name) "pop %" #name "\n.cfi_adjust_cfa_offset -8\n"

/* clang-format off */
#define BINARY_HOOK(name, body)                                                                    \
    __asm__(".pushsection .text\n"                                                                 \
            ".weak " #name "\n"                                                                    \
            ".protected " #name "\n"                                                               \
            ".type " #name ", @function\n"                                                         \
            ".p2align 4\n"                                                                         \
            #name ":\n"                                                                            \
            ".cfi_startproc\n"                                                                     \
            "cmpl $1, callsight_copy(%rip)\n"                                                      \
            "jne 1f\n"                                                                             \
            "ret\n"                                                                                \
            "1:\n"                                                                                 \
            PUSH(rax) PUSH(rcx) PUSH(rdx) PUSH(rsi) PUSH(rdi)                                      \
            PUSH(r8) PUSH(r9) PUSH(r10) PUSH(r11)                                                  \
            "lea 72(%rsp), %rdi\n"                                                                 \
            "call " #body "\n"                                                                     \
            POP(r11) POP(r10) POP(r9) POP(r8)                                                      \
            POP(rdi) POP(rsi) POP(rdx) POP(rcx) POP(rax)                                           \
            "ret\n"                                                                                \
            ".cfi_endproc\n"                                                                       \
            ".size " #name ", . - " #name "\n"                                                     \
            ".popsection")
/* clang-format on */

BINARY_HOOK(__fentry__, callsight_binary_enter);
BINARY_HOOK(__return__, callsight_binary_exit);

#endif

#endif
