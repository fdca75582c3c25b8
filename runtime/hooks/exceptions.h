/* Ending calls at the moment when an exception leaves them, whoever has thrown it. pthread_exit and
 * cancellation unwind the stack in the same way.
 *
 * Before the unwinder runs a handler or a cleanup, it asks the function's personality routine.
 * Position-independent code reaches that routine through a weak pointer, DW.ref.NAME, of which the
 * linker keeps one. The runtime defines a strong one, and so is asked first. Unlike --wrap, this
 * leaves the objects their reference to the real routine, which a static link needs. */
#ifndef CALLSIGHT_HOOKS_EXCEPTIONS_H
#define CALLSIGHT_HOOKS_EXCEPTIONS_H

#include "bodies.h"

/* `sp` is the stack pointer of the function in which the program goes on, or 0. */
INTERNAL __attribute__((unused)) void exception_lands(uintptr_t sp)
{
    struct thread *thread;
    if (LOAD(callsight_copy.state) != COPY_ON || (thread = this_thread) == NULL)
        return;
    thread->jump_time = clock_now();
    if (sp)
        slow_hook(0, 0, 0, sp, 0, HOOK_EXIT);
}

/* ARM has an unwinder of its own, which names the routine directly. */
#ifndef __arm__

enum {
    UNWIND_INSTALL_CONTEXT = 7
};

extern uintptr_t unwind_stack_pointer(void *context) __asm__("_Unwind_GetCFA")
    __attribute__((weak));

/* The section group lets a link be given the runtime twice. */
/* clang-format off */
#define PERSONALITY(name)                                                                          \
    extern personality real##name __asm__(#name) __attribute__((weak));                            \
    SEEN_BY_ASSEMBLY UNTRACED int callsight##name(int version, int actions, uint64_t kind,         \
                                                  void *exception, void *context)                  \
    {                                                                                              \
        int verdict = real##name(version, actions, kind, exception, context);                      \
        if (verdict == UNWIND_INSTALL_CONTEXT)                                                     \
            exception_lands(unwind_stack_pointer ? unwind_stack_pointer(context) : 0);             \
        return verdict;                                                                            \
    }                                                                                              \
    __asm__(".pushsection .data.callsight" #name ",\"awG\",%progbits,callsight.ref." #name ",comdat\n" \
            ".balign 8\n"                                                                          \
            ".globl DW.ref." #name "\n"                                                            \
            ".hidden DW.ref." #name "\n"                                                           \
            "DW.ref." #name ": .dc.a callsight" #name "\n"                                         \
            ".popsection")
/* clang-format on */

PERSONALITY(__gxx_personality_v0);
PERSONALITY(__gcc_personality_v0);

#endif

#endif
