/* A process that crashes leaves no word of it, and looks like one that was killed. Only its parent
 * is told, so the wrappers of the calls that reap a child pass that on. */
#ifndef CALLSIGHT_FEATURES_WAITS_CRASHES_H
#define CALLSIGHT_FEATURES_WAITS_CRASHES_H

#include "../../core/acquire.h"

#ifdef MACHINE_HAS_IMPORTS

#include <sys/wait.h>

/* A parent that has made no call since its own fork has yet to begin its trace. */
INTERNAL void crash_record(void *notice)
{
    struct thread *thread = this_thread && this_thread->busy ? NULL : thread_acquire();
    lock();
    if (is_recording())
        fact_add(TRACE_FACT_NOTICE, notice, sizeof(struct trace_notice), "", 1);
    unlock();
    if (thread)
        thread_release(thread);
}

INTERNAL void child_was_killed(pid_t pid, int by)
{
    const uint32_t faults = 1U << SIGSEGV | 1U << SIGBUS | 1U << SIGILL | 1U << SIGFPE |
                            1U << SIGABRT | 1U << SIGTRAP | 1U << SIGSYS | 1U << SIGXCPU;
    struct trace_notice notice = {{0, 0}, TRACE_NOTICE_CHILD_CRASHED, 0, 0, 0};
    notice.subject = (uint32_t)pid;
    notice.value = (uint64_t)by;
    if (by < 32 && (faults >> by & 1) && !local_get(LOCAL_IS_GUARDED))
        guard_run(crash_record, &notice);
}

/* These two return the call's result. */
INTERNAL long child_note_status(long result, long status)
{
    if ((pid_t)result > 0 && WIFSIGNALED(*(const int *)status))
        child_was_killed((pid_t)result, WTERMSIG(*(const int *)status));
    return result;
}

INTERNAL long child_note_information(long result, long information)
{
    const siginfo_t *child = (const siginfo_t *)information;
    if ((int)result == 0 && child && (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED))
        child_was_killed(child->si_pid, child->si_status);
    return result;
}

#endif

#endif
