/* No hook runs when a frame is left by a jump. With CALLSIGHT_WRAP_JUMPS, and --wrap in the link
 * for the functions below, they say when it happened and where it lands.
 * Without, dead frames end at the last event before the jump. */
#ifndef CALLSIGHT_HOOKS_JUMPS_H
#define CALLSIGHT_HOOKS_JUMPS_H

#include "exceptions.h"

#ifdef CALLSIGHT_WRAP_JUMPS

#include <setjmp.h>

/* Which word of glibc's jmp_buf holds the stack pointer, and how far that word is rotated. */
#if defined(__GLIBC__) && defined(__x86_64__) && defined(__LP64__)
#define JUMP_SP_WORD 6
#define JUMP_SP_ROTATION 17
#elif defined(__GLIBC__) && defined(__aarch64__)
#define JUMP_SP_WORD 13
#elif defined(__GLIBC__) && (defined(__arm__) || defined(__powerpc__))
#define JUMP_SP_WORD 0
#endif

#ifdef JUMP_SP_WORD

INTERNAL uintptr_t jump_scrambled_sp(const void *target)
{
    uintptr_t word = ((const uintptr_t *)target)[JUMP_SP_WORD];
#ifdef JUMP_SP_ROTATION
    word = word >> JUMP_SP_ROTATION | word << (8 * WORD - JUMP_SP_ROTATION);
#endif
    return word;
}

OUT_OF_LINE void jump_read_sp(uintptr_t *sp)
{
    *sp = CALLER_SP();
}

/* The stack pointer that a jump restores. glibc keeps it XORed with a constant of the process,
 * which cancels against a buffer that is filled here. */
OUT_OF_LINE uintptr_t jump_landing(const void *target)
{
    jmp_buf here;
    uintptr_t sp;
    if (_setjmp(here) != 0)
        return 0;
    jump_read_sp(&sp);
    return jump_scrambled_sp(target) ^ jump_scrambled_sp(here) ^ sp;
}

#else

#define jump_landing(target) ((uintptr_t)0)

#endif

/* `target` is a jmp_buf, or NULL for a throw. */
INTERNAL void jump_note(const void *target)
{
    struct thread *thread;
    if (LOAD(callsight_copy.state) != COPY_ON || (thread = this_thread) == NULL)
        return;
    thread->jump_time = clock_now();
    if (target) {
        thread->jump_landing = jump_landing(target);
        thread->detour |= DETOUR_JUMPED;
    }
    if (SETTINGS->only || SETTINGS->skip)
        cell_clear(thread); /* it may land where other calls are wanted */
}

typedef void jump_function(void *target, int value);
extern jump_function __real_longjmp, __real__longjmp, __real_siglongjmp;
extern jump_function __real___longjmp_chk __attribute__((weak));
extern void *__real___cxa_allocate_exception(size_t size) __attribute__((weak));
extern void *__real___cxa_begin_catch(void *exception) __attribute__((weak));

/* Not every libc has the checking variant. */
#define JUMP_WRAPPER(name)                                                                         \
    WRAPPER void __wrap_##name(void *target, int value)                                            \
    {                                                                                              \
        jump_function *volatile real = __real_##name;                                              \
        jump_note(target);                                                                         \
        (real ? real : __real_siglongjmp)(target, value);                                          \
    }

JUMP_WRAPPER(longjmp)
JUMP_WRAPPER(_longjmp)
JUMP_WRAPPER(siglongjmp)
JUMP_WRAPPER(__longjmp_chk)

/* Every throw begins here. Unlike __cxa_throw, it is in any static link that throws. */
WRAPPER void *__wrap___cxa_allocate_exception(size_t size)
{
    jump_note(NULL);
    return __real___cxa_allocate_exception(size);
}

/* For code whose personality routine is not the one of exceptions.h. */
WRAPPER void *__wrap___cxa_begin_catch(void *exception)
{
    exception_lands(CALLER_SP());
    return __real___cxa_begin_catch(exception);
}

#endif

#endif
