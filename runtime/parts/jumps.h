/* No hook runs when a frame is left by a jump. With CALLSIGHT_WRAP_JUMPS, and --wrap in the link
 * for the functions below, they say when it happened, and that the next event deserves a closer
 * look. Without, dead frames end at the last event before the jump. */
#ifndef CALLSIGHT_PARTS_JUMPS_H
#define CALLSIGHT_PARTS_JUMPS_H

#include "clock.h"

#ifdef CALLSIGHT_WRAP_JUMPS

INTERNAL void jump_note(uintptr_t detour)
{
    struct thread *thread;
    if (LOAD(callsight_copy.state) != COPY_ON || (thread = this_thread) == NULL)
        return;
    thread->jump_time = clock_now();
    thread->detour |= detour;
}

#define WRAPPER __attribute__((weak, visibility("hidden"))) UNTRACED

typedef void jump_function(void *target, int value);
extern jump_function __real_longjmp, __real__longjmp, __real_siglongjmp;
extern jump_function __real___longjmp_chk __attribute__((weak));
extern void *__real___cxa_allocate_exception(size_t size) __attribute__((weak));

/* Not every libc has the checking variant. */
#define JUMP_WRAPPER(name)                                                                         \
    WRAPPER void __wrap_##name(void *target, int value)                                            \
    {                                                                                              \
        jump_function *volatile real = __real_##name;                                              \
        jump_note(DETOUR_JUMPED);                                                                  \
        (real ? real : __real_siglongjmp)(target, value);                                          \
    }

JUMP_WRAPPER(longjmp)
JUMP_WRAPPER(_longjmp)
JUMP_WRAPPER(siglongjmp)
JUMP_WRAPPER(__longjmp_chk)

/* Every throw begins here. Unlike __cxa_throw, it is in any static link that throws. */
WRAPPER void *__wrap___cxa_allocate_exception(size_t size)
{
    jump_note(0);
    return __real___cxa_allocate_exception(size);
}

#endif

#endif
