/* Sees the program limit its own memory, with CALLSIGHT_WRAP_SYSTEM and --wrap in the link for the
 * functions below. See os/address_space.h. */
#ifndef CALLSIGHT_HOOKS_LIMITS_H
#define CALLSIGHT_HOOKS_LIMITS_H

#include "../core/process.h"

#ifdef CALLSIGHT_WRAP_SYSTEM

/* A vfork child has limits of its own, but its parent's memory. */
INTERNAL void limits_follow(void *unused)
{
    (void)unused;
    lock();
    if ((LOAD(callsight_copy.unforked->gate) == GATE_FORKED || IMAGE->pid == (uint32_t)getpid()) &&
        address_space_read_limit()) {
        sampling_fit_box();
        if (is_recording())
            image_note_limit();
    }
    unlock();
}

INTERNAL int limit_was_set(int resource, int result)
{
    if (result == 0 && (resource == RLIMIT_AS || resource == RLIMIT_DATA) &&
        LOAD(callsight_copy.unforked) && !is_own_call(this_thread))
        guard_run(limits_follow, NULL);
    return result;
}

#define LIMIT_WRAPPERS(set, set_for_process)                                                       \
    extern int __real_##set(int resource, const void *limit);                                      \
    extern int __real_##set_for_process(pid_t pid, int resource, const void *limit, void *old);    \
    WRAPPER int __wrap_##set(int resource, const void *limit)                                      \
    {                                                                                              \
        return limit_was_set(resource, __real_##set(resource, limit));                             \
    }                                                                                              \
    WRAPPER int __wrap_##set_for_process(pid_t pid, int resource, const void *limit, void *old)    \
    {                                                                                              \
        return limit_was_set(resource, __real_##set_for_process(pid, resource, limit, old));       \
    }

LIMIT_WRAPPERS(setrlimit, prlimit)
#ifdef __GLIBC__
LIMIT_WRAPPERS(setrlimit64, prlimit64)
#endif

#endif

#endif
