/* One pass over a trace folder: reader -> call matcher -> filters -> sinks. */
#ifndef ENGINE_CALLS_REPLAY_H
#define ENGINE_CALLS_REPLAY_H

#include "engine/calls/sink.h"
#include "engine/trace/reader.h"

/* All zeros but the folder replays everything. */
typedef struct {
    TraceSource source;
    uint64_t from_ns, to_ns; /* calls are cut to this range; to_ns 0 is the end */
    const char *threads;     /* thread ids and globs on names, comma-separated; NULL is all */
    bool subtract_overhead;  /* takes the hooks' cost out of the clock itself */
} ReplayOptions;

/* What the matcher saw of one thread. */
typedef struct {
    uint64_t unmatched_exits;
    uint64_t too_deep; /* calls left out beyond MAX_CALL_DEPTH */
} MatchCounts;

typedef struct Replay Replay;

/* Copies the options. The catalog must outlive the replay. */
Replay *replay_open(const ReplayOptions *options, Catalog *catalog, Error *error);
void replay_close(Replay *replay);

/* Before the first advance. */
void replay_add_sink(Replay *replay, CallSink sink);
/* Feeds the sinks all that is stored and new. Open calls stay open. */
bool replay_advance(Replay *replay, const Progress *progress, Error *error);
/* For a growing folder: says whether to advance again, or to start over. */
TraceChange replay_refresh(Replay *replay);
/* Ends the calls that are still open, as unfinished. Nothing can follow. */
void replay_finish(Replay *replay);
/* Opens, feeds one sink to the end, and closes. */
bool replay_into(const ReplayOptions *options, Catalog *catalog, CallSink sink,
                 const Progress *progress, Error *error);

const TraceInfo *replay_info(const Replay *replay);
/* NULL if there are none. A sink may read their series. */
Samples *replay_samples(const Replay *replay);
Heaps *replay_heaps(Replay *replay);
/* Whether the filter lets the thread pass. */
bool replay_has_thread(Replay *replay, ThreadId thread);
const ReplayOptions *replay_options(const Replay *replay);
/* Summed over the threads. */
MatchCounts replay_counts(const Replay *replay);

#endif
