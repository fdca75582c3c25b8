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

enum {
    SHELL_SIGNAL_STATUS = 128 /* plus the signal that killed its command */
};

INTERNAL void crash_note(uint32_t code, uint32_t subject, int by)
{
    const uint32_t faults = 1U << SIGSEGV | 1U << SIGBUS | 1U << SIGILL | 1U << SIGFPE |
                            1U << SIGABRT | 1U << SIGTRAP | 1U << SIGSYS | 1U << SIGXCPU;
    struct trace_notice notice = {{0, 0}, 0, 0, 0, 0};
    notice.code = code;
    notice.subject = subject;
    notice.value = (uint64_t)by;
    if (by > 0 && by < 32 && (faults >> by & 1) && !local_get(LOCAL_IS_GUARDED))
        guard_run(crash_record, &notice);
}

INTERNAL void child_was_killed(pid_t pid, int by)
{
    crash_note(TRACE_NOTICE_CHILD_CRASHED, (uint32_t)pid, by);
}

/* These return the call's result. */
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

/* Of system and pclose. A shell that has not replaced itself by the command outlives its crash. */
INTERNAL long child_note_shell_status(long result)
{
    int status = (int)result, by = WEXITSTATUS(status) - SHELL_SIGNAL_STATUS;
    if (status != -1 && WIFSIGNALED(status))
        child_was_killed(0, WTERMSIG(status));
    else if (status != -1 && WIFEXITED(status))
        crash_note(TRACE_NOTICE_SHELL_CRASH, (uint32_t)by, by);
    return result;
}

#endif

#endif
