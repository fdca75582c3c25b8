/* The switch between a thread and its counters. A stub finds the thread's cell in thread-local
 * storage, and the counters in the cell. A cell that is cleared sends counted calls back to the
 * slow path, which is how a pause, a fork and a want of room all get noticed. */
#ifndef CALLSIGHT_FEATURES_GOVERNOR_CELLS_H
#define CALLSIGHT_FEATURES_GOVERNOR_CELLS_H

#include "../../os/locals.h"

#define GOVERNOR (&callsight_copy.process->governor)

#ifdef CALLSIGHT_STATIC_TLS

/* A thread begins with a cell that is always clear, which saves the stubs a test. */
static uint64_t *no_cell;
static __thread uint64_t **this_cell __attribute__((tls_model("initial-exec"))) = &no_cell;

#define CELL_MAY_BE_MISSING false
#define cell_offset() ((uintptr_t)&this_cell - thread_pointer())
#define cell_adopt(thread) ((void)(this_cell = (thread)->governor.cell))

#else

#define CELL_MAY_BE_MISSING true
#define cell_offset() ((uintptr_t)local_offset(LOCAL_CELL))

/* The next thread on the same stack would find a cell that is set too late. */
HOT void cell_adopt(const struct thread *thread)
{
    if (!thread->is_past_destructors && local_get(LOCAL_CELL) != (uintptr_t)thread->governor.cell)
        local_set(LOCAL_CELL, (uintptr_t)thread->governor.cell);
}

#endif

/* The calling thread's counters, or NULL. */
HOT uint64_t *cell_counters(void)
{
#ifndef CALLSIGHT_STATIC_TLS
    uint64_t **this_cell = (uint64_t **)local_get_fast(LOCAL_CELL);
    if (!this_cell)
        return NULL;
#endif
    return LOAD(*this_cell);
}

HOT void cell_clear(const struct thread *thread)
{
    if (thread && thread->governor.cell)
        PUBLISH(*thread->governor.cell, NULL);
}

/* Needs the lock. */
INTERNAL void cells_clear_all(void)
{
    const struct thread *thread;
    for (thread = IMAGE->threads; thread; thread = thread->next)
        cell_clear(thread);
}

/* A cell that is clear, or is cleared meanwhile, stays so. */
HOT void cell_point(const struct thread *thread, uint64_t *counters)
{
    uint64_t *old = thread->governor.cell ? LOAD(*thread->governor.cell) : NULL;
    if (old && old != counters)
        __sync_bool_compare_and_swap(thread->governor.cell, old, counters);
}

/* The program may have replaced functions of libc, and the runtime's calls of them do not count. */
HOT void cell_set_guarded(bool guarded)
{
    const struct thread *thread = this_thread;
    if (thread)
        cell_point(thread, guarded ? GOVERNOR->discarded : thread->governor.aim);
}

#endif
