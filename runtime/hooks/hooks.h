/* The hooks that the compiler calls. Each has a body for each way of recording, which tries the
 * fast path and gives all else to `dispatch`. */
#ifndef CALLSIGHT_HOOKS_HOOKS_H
#define CALLSIGHT_HOOKS_HOOKS_H

#include "dispatch.h"
#include "fast.h"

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

/* Where a body starts in its cache line changes its speed. */
#define HOOK_BODY OUT_OF_LINE __attribute__((aligned(64)))

#define SOURCE_HOOK_BODY(name, fast, kind, mode)                                                   \
    HOOK_BODY void name(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp,          \
                        uintptr_t fp)                                                              \
    {                                                                                              \
        struct thread *thread = fast_begin(sp);                                                    \
        if (UNLIKELY(!thread || !fast_end(thread, fast(thread, function, call, hook, sp, mode))))  \
            slow_hook(function, call, hook, sp, MACHINE_HAS_FRAME_RECORDS ? fp : 0, kind);         \
    }

SOURCE_HOOK_BODY(source_enter_events, fast_source_enter, HOOK_ENTER, TRACE_MODE_EVENTS)
SOURCE_HOOK_BODY(source_exit_events, fast_source_exit, HOOK_EXIT, TRACE_MODE_EVENTS)
SOURCE_HOOK_BODY(source_enter_summary, fast_source_enter, HOOK_ENTER, TRACE_MODE_SUMMARY)
SOURCE_HOOK_BODY(source_exit_summary, fast_source_exit, HOOK_EXIT, TRACE_MODE_SUMMARY)
SOURCE_HOOK_BODY(source_enter_tree, fast_source_enter, HOOK_ENTER, TRACE_MODE_TREE)
SOURCE_HOOK_BODY(source_exit_tree, fast_source_exit, HOOK_EXIT, TRACE_MODE_TREE)

/* Until the copy is on, there may be no thread-local storage and no relocated pointer. */
#define SOURCE_HOOK(name, body, kind)                                                              \
    EXPORTED __attribute__((aligned(64))) void name(void *function, void *call)                    \
    {                                                                                              \
        uint32_t state = LOAD(callsight_copy.state);                                               \
        if (LIKELY(state == COPY_OFF))                                                             \
            return;                                                                                \
        if (LIKELY(state > COPY_OFF))                                                              \
            callsight_copy.hooks.body((uintptr_t)function, (uintptr_t)call,                        \
                                      (uintptr_t)__builtin_return_address(0), CALLER_SP(),         \
                                      CALLER_FP());                                                \
        else                                                                                       \
            slow_hook((uintptr_t)function, (uintptr_t)call,                                        \
                      (uintptr_t)__builtin_return_address(0), CALLER_SP(), CALLER_FP(), kind);     \
    }

SOURCE_HOOK(__cyg_profile_func_enter, source_enter, HOOK_ENTER)
SOURCE_HOOK(__cyg_profile_func_exit, source_exit, HOOK_EXIT)

#include "binary.h"

INTERNAL void hooks_choose(void)
{
    static const struct hooks events = {BINARY_BODIES(events), source_enter_events,
                                        source_exit_events};
    static const struct hooks summary = {BINARY_BODIES(summary), source_enter_summary,
                                         source_exit_summary};
    static const struct hooks tree = {BINARY_BODIES(tree), source_enter_tree, source_exit_tree};
    if (keeps_totals())
        histogram_prepare();
    if (SETTINGS->mode == TRACE_MODE_TREE)
        callsight_copy.hooks = tree;
    else
        callsight_copy.hooks = keeps_totals() ? summary : events;
}

#endif
