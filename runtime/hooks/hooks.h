/* The hooks that the compiler calls. Each goes to the body for the mode, or starts the runtime. */
#ifndef CALLSIGHT_HOOKS_HOOKS_H
#define CALLSIGHT_HOOKS_HOOKS_H

#include "../core/lifetime.h"

/* An event that finds the copy neither on nor off. */
OUT_OF_LINE ALIGNS_STACK void starting_hook(uintptr_t function, uintptr_t call, uintptr_t hook,
                                            uintptr_t sp, uintptr_t fp, unsigned kind)
{
    struct event event;
    event_fill(&event, function, call, hook, sp, fp, kind);
    dispatch_expect_vectors(&event);
    if (LOAD(callsight_copy.state) == COPY_UNSTARTED) {
        if (!callsight_copy.is_listening && !early_may_start(&event)) {
            early_add(&event);
            return;
        }
        copy_start();
    }
    dispatch(&event);
}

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
            starting_hook((uintptr_t)function, (uintptr_t)call,                                    \
                          (uintptr_t)__builtin_return_address(0), CALLER_SP(), CALLER_FP(), kind); \
    }

SOURCE_HOOK(__cyg_profile_func_enter, source_enter, HOOK_ENTER)
SOURCE_HOOK(__cyg_profile_func_exit, source_exit, HOOK_EXIT)

#endif
