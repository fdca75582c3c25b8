/* Where full buffers go. A new destination is one more row of `sinks`. */
#ifndef CALLSIGHT_SINKS_SINK_H
#define CALLSIGHT_SINKS_SINK_H

#include "ring.h"
#include "segments.h"
#include "stream.h"

/* A buffer is an events chunk of at least 4 KB whose magic, type, size and process are set; the
 * caller sets the rest. NULL means that the capture has stopped. All run under a guard. */
struct sink {
    /* A thread's first buffer. Called with the lock. */
    struct trace_chunk *(*open)(struct thread *thread);
    /* Takes thread->chunk, which is full, and gives the next buffer. Called without the lock. */
    struct trace_chunk *(*exchange)(struct thread *thread);
    /* Takes the last buffer of a thread that is gone. Called with the lock, by another thread. */
    void (*close)(struct thread *thread);
};

INTERNAL const struct sink *sink(void)
{
    static const struct sink sinks[] = {
        [TRACE_MODE_EVENTS] = {segments_open, segments_exchange, segments_close},
        [TRACE_MODE_RING] = {ring_open, ring_exchange, ring_close},
        [TRACE_MODE_STREAM] = {stream_open, stream_exchange, stream_close},
    };
    return &sinks[SETTINGS->mode];
}

#endif
