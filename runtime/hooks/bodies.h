/* Each hook has a body for each way of recording, which tries the fast path and gives all else to
 * `dispatch`. */
#ifndef CALLSIGHT_HOOKS_BODIES_H
#define CALLSIGHT_HOOKS_BODIES_H

#include "dispatch.h"
#include "fast.h"

enum hook_kind {
    HOOK_ENTER = 0,
    HOOK_EXIT = 1,
    HOOK_BINARY = 2
};

HOT void event_fill(struct event *event, uintptr_t function, uintptr_t call, uintptr_t hook,
                    uintptr_t sp, uintptr_t fp, unsigned kind)
{
    event->function = function;
    event->call = call;
    event->hook = hook;
    event->sp = sp;
    event->fp = fp;
    event->is_exit = kind & HOOK_EXIT;
    event->binary = kind & HOOK_BINARY;
    event->tail_target = 0;
    event->replayed = false;
    event->is_untimed = false;
    event->site = NULL;
    event->key = 0;
    event->slot = NULL;
    event->time = 0;
    event->registers = NULL;
    if (kind == (HOOK_ENTER | HOOK_BINARY) && machine_hook_is_under_static_chain(hook)) {
        event->sp += WORD;
        event->call = *(const uintptr_t *)event->sp;
    }
}

OUT_OF_LINE void slow_hook(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp,
                           uintptr_t fp, unsigned kind)
{
    struct event event;
    event_fill(&event, function, call, hook, sp, fp, kind);
    if (!governor_takes(&event))
        dispatch(&event);
}

/* Where a body starts in its cache line changes its speed. */
#define HOOK_BODY OUT_OF_LINE __attribute__((aligned(64)))

#define SOURCE_HOOK_BODY(name, fast, kind, mode)                                                   \
    HOOK_BODY void name(uintptr_t function, uintptr_t call, uintptr_t hook, uintptr_t sp,          \
                        uintptr_t fp)                                                              \
    {                                                                                              \
        struct thread *thread = fast_begin(sp);                                                    \
        if (UNLIKELY(!thread ||                                                                    \
                     !fast_end(thread, sp, fast(thread, function, call, hook, sp, mode))))         \
            slow_hook(function, call, hook, sp, MACHINE_HAS_FRAME_RECORDS ? fp : 0, kind);         \
    }

SOURCE_HOOK_BODY(source_enter_events, fast_source_enter, HOOK_ENTER, TRACE_MODE_EVENTS)
SOURCE_HOOK_BODY(source_exit_events, fast_source_exit, HOOK_EXIT, TRACE_MODE_EVENTS)
SOURCE_HOOK_BODY(source_enter_summary, fast_source_enter, HOOK_ENTER, TRACE_MODE_SUMMARY)
SOURCE_HOOK_BODY(source_exit_summary, fast_source_exit, HOOK_EXIT, TRACE_MODE_SUMMARY)
SOURCE_HOOK_BODY(source_enter_tree, fast_source_enter, HOOK_ENTER, TRACE_MODE_TREE)
SOURCE_HOOK_BODY(source_exit_tree, fast_source_exit, HOOK_EXIT, TRACE_MODE_TREE)

#if defined(__x86_64__) && !defined(__clang__)

#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

OUT_OF_LINE KEEPS_REGISTERS void binary_hook_declined(const uintptr_t *returns, unsigned kind)
{
    slow_hook(returns[0], returns[1], returns[0], (uintptr_t)(returns + 1), 0, kind | HOOK_BINARY);
}

#define BINARY_HOOK_BODY(name, fast, kind, mode)                                                   \
    HOOK_BODY KEEPS_REGISTERS void name(void)                                                      \
    {                                                                                              \
        const uintptr_t *returns = (const uintptr_t *)CALLER_SP() - 1;                             \
        struct thread *thread = fast_begin(CALLER_SP());                                           \
        if (UNLIKELY(!thread || !fast_end(thread, CALLER_SP(), fast(thread, returns, mode))))      \
            binary_hook_declined(returns, kind);                                                   \
    }

BINARY_HOOK_BODY(binary_enter_events, fast_binary_enter, HOOK_ENTER, TRACE_MODE_EVENTS)
BINARY_HOOK_BODY(binary_exit_events, fast_binary_exit, HOOK_EXIT, TRACE_MODE_EVENTS)
BINARY_HOOK_BODY(binary_enter_summary, fast_binary_enter, HOOK_ENTER, TRACE_MODE_SUMMARY)
BINARY_HOOK_BODY(binary_exit_summary, fast_binary_exit, HOOK_EXIT, TRACE_MODE_SUMMARY)
BINARY_HOOK_BODY(binary_enter_tree, fast_binary_enter, HOOK_ENTER, TRACE_MODE_TREE)
BINARY_HOOK_BODY(binary_exit_tree, fast_binary_exit, HOOK_EXIT, TRACE_MODE_TREE)

#define BINARY_BODIES(mode) binary_enter_##mode, binary_exit_##mode

#else

#define BINARY_BODIES(mode) NULL, NULL

#endif

INTERNAL void hooks_choose(void)
{
    static const struct hooks events = {BINARY_BODIES(events), source_enter_events,
                                        source_exit_events};
    static const struct hooks summary = {BINARY_BODIES(summary), source_enter_summary,
                                         source_exit_summary};
    static const struct hooks tree = {BINARY_BODIES(tree), source_enter_tree, source_exit_tree};
    const struct hooks **stages = callsight_copy.hooks_by_stage;
    if (keeps_totals() || may_end_timeline())
        histogram_prepare();
    stages[true] = SETTINGS->mode == TRACE_MODE_SUMMARY ? &summary : &tree;
    stages[false] = keeps_totals() ? stages[true] : &events;
    callsight_copy.hooks = *stages[false];
}

#endif
