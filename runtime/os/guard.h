/* The guard makes it safe to call libc from a hook: signals wait, and errno and the vector
 * registers come back as they were. The lock, taken only under a guard, covers all that threads
 * share. */
#ifndef CALLSIGHT_OS_GUARD_H
#define CALLSIGHT_OS_GUARD_H

#include "../features/governor/cells.h"
#include "locals.h"
#include "machine.h"
#include "side_stack.h"

enum {
    KERNEL_SIGSET_SIZE = _NSIG / 8,
    GUARD_STACK_NEED = 2048
};

struct kernel_sigset {
    unsigned long words[KERNEL_SIGSET_SIZE / sizeof(unsigned long)];
};

struct guard {
    struct kernel_sigset mask;
    int saved_errno;
    uint32_t vectors;
    struct vector_state vector_state;
};

HOT unsigned long signal_bit(int number)
{
    return 1UL << (number - 1);
}

/* A stack overflow should strike before the lock is taken, since a handler may jump away. */
OUT_OF_LINE void guard_probe_stack(void)
{
    volatile char room[GUARD_STACK_NEED];
    __asm__ volatile("" : : "r"(room) : "memory");
    (void)room[0];
}

INTERNAL void signals_block(struct kernel_sigset *before)
{
    struct kernel_sigset all;
    size_t i;
    for (i = 0; i < COUNT_OF(all.words); i++)
        all.words[i] = ~0UL;
    /* To block a fault is to die of it. */
    all.words[0] &= ~(signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGSYS));
    before->words[0] = signal_bit(SIGKILL); /* which no real mask has */
    if (may_call(SYS_rt_sigprocmask))
        unchecked_syscall(SYS_rt_sigprocmask, (long)SIG_BLOCK, &all, before,
                          (long)KERNEL_SIGSET_SIZE);
}

INTERNAL void signals_restore(const struct kernel_sigset *before)
{
    if (!(before->words[0] & signal_bit(SIGKILL)))
        unchecked_syscall(SYS_rt_sigprocmask, (long)SIG_SETMASK, before, NULL,
                          (long)KERNEL_SIGSET_SIZE);
}

/* ThreadSanitizer sees what the runtime does through libc, but not its lock. To tell it of the lock
 * would hide the program's own races, so it is told to look away, from reads too. */
extern void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
extern void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));

HOT void sanitizer_look_away(void)
{
    if (UNLIKELY(AnnotateIgnoreWritesBegin))
        AnnotateIgnoreWritesBegin(NULL, 0);
}

HOT void sanitizer_look_again(void)
{
    if (UNLIKELY(AnnotateIgnoreWritesEnd))
        AnnotateIgnoreWritesEnd(NULL, 0);
}

INTERNAL void guard_save(struct guard *guard)
{
    guard->vectors = callsight_copy.vectors;
    if (guard->vectors != VECTORS_UNUSED)
        machine_save_vectors(&guard->vector_state, guard->vectors == VECTORS_XSAVE);
    guard->saved_errno = errno;
    local_set(LOCAL_IS_GUARDED, true);
    cell_set_guarded(true);
    sanitizer_look_away();
}

INTERNAL void guard_restore(const struct guard *guard)
{
    sanitizer_look_again();
    cell_set_guarded(false);
    local_set(LOCAL_IS_GUARDED, false);
    errno = guard->saved_errno;
    if (guard->vectors != VECTORS_UNUSED)
        machine_restore_vectors(&guard->vector_state, guard->vectors == VECTORS_XSAVE);
}

INTERNAL void guard_enter(struct guard *guard)
{
    guard_probe_stack();
    signals_block(&guard->mask);
    guard_save(guard);
}

INTERNAL void guard_leave(struct guard *guard)
{
    guard_restore(guard);
    signals_restore(&guard->mask);
}

struct guarded_call {
    side_work *work;
    void *argument;
};

OUT_OF_LINE void guard_run_here(void *argument)
{
    const struct guarded_call *call = argument;
    struct guard guard;
    guard_probe_stack();
    guard_save(&guard);
    call->work(call->argument);
    guard_restore(&guard);
}

/* Runs `work` under a guard, taking next to nothing of the program's stack. */
INTERNAL void guard_run(side_work *work, void *argument)
{
    struct guarded_call call;
    struct kernel_sigset mask;
    call.work = work;
    call.argument = argument;
    signals_block(&mask);
    side_stack_run(guard_run_here, &call);
    signals_restore(&mask);
}

enum {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_CONTENDED,
    FUTEX_WAIT_IN_PROCESS = 128,
    FUTEX_WAKE_IN_PROCESS
};

INTERNAL void lock(void)
{
    struct unforked *shared = callsight_copy.unforked;
    if (!__sync_bool_compare_and_swap(&shared->lock, LOCK_FREE, LOCK_HELD))
        while (__atomic_exchange_n(&shared->lock, LOCK_CONTENDED, __ATOMIC_ACQUIRE) != LOCK_FREE)
            syscall(SYS_futex, &shared->lock, FUTEX_WAIT_IN_PROCESS, LOCK_CONTENDED, NULL);
    shared->lock_owner = pthread_self();
}

INTERNAL void unlock(void)
{
    struct unforked *shared = callsight_copy.unforked;
    shared->lock_owner = 0;
    if (__atomic_exchange_n(&shared->lock, LOCK_FREE, __ATOMIC_RELEASE) == LOCK_CONTENDED)
        syscall(SYS_futex, &shared->lock, FUTEX_WAKE_IN_PROCESS, 1);
}

/* Whether the caller is not `thread`, but a child that shares its storage: see clones.h. */
HOT bool is_clone_of(const struct thread *thread)
{
    char here;
    return UNLIKELY(thread->detour & DETOUR_CLONED) &&
           LOAD(callsight_copy.unforked->gate) != GATE_FORKED &&
           !(thread->detour & DETOUR_FORKED) &&
           (uintptr_t)&here - thread->clone_stacks.start < thread->clone_stacks.size &&
           (uint32_t)syscall(SYS_gettid) != thread->tid;
}

/* Whether the runtime itself, in any copy, has led to this hook: the program may have replaced
 * a function of libc with an instrumented one. A clone's hooks are turned away in the same place.
 */
INTERNAL bool is_own_call(const struct thread *thread)
{
    if (local_get(LOCAL_IS_GUARDED))
        return true;
    return thread ? thread->guarded || is_clone_of(thread)
                  : callsight_copy.unforked->lock_owner == pthread_self();
}

#endif
