/* The runtime meets a thread at its first hook. Where samples come from the runtime's own timers,
 * a thread that reaches no hook needs one too: all threads of a stripped program are such. */
#ifndef CALLSIGHT_FEATURES_PATCH_UNHOOKED_H
#define CALLSIGHT_FEATURES_PATCH_UNHOOKED_H

#include "interposing.h"

struct thread_start {
    void *(*body)(void *);
    void *argument;
};

/* NOLINTBEGIN(bugprone-reserved-identifier): interposing.h joins these to libc's function */
extern int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                 void *(*body)(void *), void *argument);
/* NOLINTEND(bugprone-reserved-identifier) */
INTERPOSE_AND_FIND(pthread_create);

INTERNAL void unhooked_meet_thread(void *unused)
{
    struct thread *thread = thread_acquire();
    (void)unused;
    if (thread)
        thread_release(thread);
}

INTERNAL void unhooked_begin(void)
{
    if (!setting("TRACE_SAMPLES"))
        return;
    copy_start();
    if (copy_is_recording())
        guard_run(unhooked_meet_thread, NULL);
}

INTERNAL void *unhooked_start_thread(void *memory)
{
    struct thread_start start = *(struct thread_start *)memory;
    munmap(memory, sizeof start);
    guard_run(unhooked_meet_thread, NULL);
    return start.body(start.argument);
}

WRAPPER int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                  void *(*body)(void *), void *argument)
{
    bool has_timers = copy_is_recording() && LOAD(SAMPLING->box) && !is_own_call(this_thread);
    struct thread_start *start = has_timers ? memory_map(sizeof *start) : NULL;
    if (!start)
        return __real_pthread_create(thread, attributes, body, argument);
    *start = (struct thread_start){body, argument};
    int failure = __real_pthread_create(thread, attributes, unhooked_start_thread, start);
    if (failure)
        munmap(start, sizeof *start);
    return failure;
}

#endif
