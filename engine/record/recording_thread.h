/* A thread that empties buffers while a program runs. It takes no signal: those are for the job. */
#ifndef ENGINE_RECORD_RECORDING_THREAD_H
#define ENGINE_RECORD_RECORDING_THREAD_H

#include "engine/base/error.h"

#include <pthread.h>

/* All zeros is one that was not started. */
typedef struct {
    int stop_request; /* becomes readable when the thread should end */
    pthread_t id;
    bool is_started;
} RecordingThread;

bool recording_thread_start(RecordingThread *thread, void *(*work)(void *context), void *context,
                            Error *error);
/* Asks it to end, and waits for that. */
void recording_thread_stop(RecordingThread *thread);

#endif
