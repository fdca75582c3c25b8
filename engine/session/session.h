/* Keeps a trace folder loaded for an interactive front end. A worker thread reads it, follows it
 * as it grows or is replaced, replays it when the filters change, and publishes views that never
 * change. The functions here are for one thread, and none of them waits for the worker's work. */
#ifndef ENGINE_SESSION_SESSION_H
#define ENGINE_SESSION_SESSION_H

#include "engine/calls/replay.h"
#include "engine/query/names.h"
#include "engine/timeline/index.h"

typedef struct {
    uint64_t trace_number;  /* the same while function ids mean the same */
    const Profile *whole;   /* of all times and threads */
    const Profile *profile; /* within the filters; `whole` if there are none */
    const Catalog *catalog;
    const ShortNames *names;
    /* Of the whole trace, or NULL if the capture has no single calls. It has a lock of its own, so
     * every view shares the one that goes on growing. */
    Timeline *timeline;
} SessionView;

typedef struct {
    bool is_working;      /* on a load or on new filters; following growth does not count */
    bool is_live;         /* a program is writing the trace */
    uint64_t done, total; /* of that work; total is 0 if unknown */
    Error error;          /* why the latest load failed; its kind is ERROR_NONE if it did not */
} SessionStatus;

typedef struct Session Session;

/* Starts loading. `wake` is called on the worker whenever there is a new view or status. */
Session *session_open(const ReplayOptions *options, const SymbolOptions *symbols,
                      void (*wake)(void *context), void *context);
/* Cancels the work. Views stay valid until they are released. */
void session_close(Session *session);

/* Copies the options. Only a replay within the filters is needed, unless the source or
 * subtract_overhead differ, or `reload` is set. */
void session_request(Session *session, const ReplayOptions *options, bool reload);
/* From the next request on, the time range is the last `length_ns` of the trace, and moves as that
 * grows. With 0 it is that of the options again. */
void session_follow_end(Session *session, uint64_t length_ns);
/* Where such a range starts. */
uint64_t session_followed_start(const Profile *whole, uint64_t length_ns);
SessionStatus session_status(Session *session);
/* The newest view if it was not taken before, else NULL. */
const SessionView *session_take_view(Session *session);
/* Shares the figures, which live until every copy is released. */
const SessionView *session_view_copy(const SessionView *view);
void session_view_release(const SessionView *view);

/* The id that a thread of the view's profile has in `whole` and in the timeline. */
ThreadId session_whole_thread(const SessionView *view, ThreadId thread);

#endif
