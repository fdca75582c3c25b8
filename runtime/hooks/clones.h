/* A child of clone(CLONE_VM) runs beside its parent with the parent's thread-local storage, so a
 * hook cannot give it a state of its own. Its events are turned away, and the parent's stay exact.
 * Needs CALLSIGHT_WRAP_SYSTEM, and --wrap=clone in the link. */
#ifndef CALLSIGHT_HOOKS_CLONES_H
#define CALLSIGHT_HOOKS_CLONES_H

#include "../core/acquire.h"

#ifdef CALLSIGHT_WRAP_SYSTEM

enum {
    CLONE_SHARES_MEMORY = 0x100,
    CLONE_SUSPENDS_PARENT = 0x4000,
    CLONE_HAS_OWN_TLS = 0x80000
};

extern int __real_clone(int (*body)(void *), void *stack, int flags, void *argument, ...);

/* Only the top of the child's stack is known. */
INTERNAL void thread_expect_clone(void *stack_top)
{
    struct thread *thread = thread_acquire();
    uintptr_t high = (uintptr_t)stack_top, low = high > STACK_LARGEST ? high - STACK_LARGEST : 0;
    struct range *known;
    if (!thread)
        return;
    known = &thread->clone_stacks;
    if (thread->detour & DETOUR_CLONED) {
        high = high > known->start + known->size ? high : known->start + known->size;
        low = low < known->start ? low : known->start;
    }
    known->start = low;
    known->size = high - low;
    __atomic_fetch_or(&thread->detour, DETOUR_CLONED, __ATOMIC_SEQ_CST);
    doubt_note(DOUBT_CLONE);
    cell_clear(thread);
    thread_release(thread);
}

WRAPPER int __wrap_clone(int (*body)(void *), void *stack, int flags, void *argument,
                         void *parent_tid, void *tls, void *child_tid)
{
    if ((flags & (CLONE_SHARES_MEMORY | CLONE_SUSPENDS_PARENT | CLONE_HAS_OWN_TLS)) ==
            CLONE_SHARES_MEMORY &&
        LOAD(callsight_copy.state) == COPY_ON && !is_own_call(this_thread))
        guard_run(thread_expect_clone, stack);
    return __real_clone(body, stack, flags, argument, parent_tid, tls, child_tid);
}

#endif

#endif
