#include "engine/record/recording_thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

bool recording_thread_start(RecordingThread *thread, void *(*work)(void *context), void *context,
                            Error *error)
{
    thread->stop_request = eventfd(0, EFD_CLOEXEC);
    if (thread->stop_request < 0)
        return error_from_errno(error, "cannot start a thread");
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int problem = pthread_create(&thread->id, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    thread->is_started = !problem;
    if (problem)
        close(thread->stop_request);
    errno = problem;
    return !problem || error_from_errno(error, "cannot start a thread");
}

void recording_thread_stop(RecordingThread *thread)
{
    if (!thread->is_started)
        return;
    eventfd_write(thread->stop_request, 1);
    pthread_join(thread->id, NULL);
    close(thread->stop_request);
    thread->is_started = false;
}
