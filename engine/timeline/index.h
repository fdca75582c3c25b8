/* The sink that keeps every single call, so that any stretch of the run can be drawn at once.
 *
 * The calls of one thread at one depth never overlap: they form a lane. A lane is a tree of
 * summaries over packed calls, kept in an unlinked temporary file, so memory follows the number of
 * lanes and not the number of events. One thread may query it while a replay feeds it.
 * engine/timeline/find.h has the questions that front ends ask. */
#ifndef ENGINE_TIMELINE_INDEX_H
#define ENGINE_TIMELINE_INDEX_H

#include "engine/calls/notes.h"
#include "engine/calls/sink.h"
#include "engine/profile/marks.h"

typedef struct Timeline Timeline;

/* The catalog must outlive it. */
Timeline *timeline_create(const Catalog *catalog);
/* Adds an owner. Each owner frees it, on any thread, and the last one releases it. */
Timeline *timeline_share(Timeline *timeline);
void timeline_free(Timeline *timeline);
/* For replay_add_sink. One timeline serves one replay. */
CallSink timeline_sink(Timeline *timeline);

/* A stretch of time, with both ends in it. */
typedef struct {
    uint64_t from_ns, to_ns;
} TimeSpan;

#define ALL_TIME ((TimeSpan){0, UINT64_MAX})

typedef struct {
    uint64_t first_ns, last_ns;
    uint64_t steps;      /* grows whenever anything was added; 0 if it is empty */
    uint32_t lane_count; /* of a thread; for the whole, the most that any thread has */
    bool has_waiting;
} TimelineExtent;

TimelineExtent timeline_extent(Timeline *timeline);
/* All zeros for a thread that did nothing. */
TimelineExtent timeline_thread_extent(Timeline *timeline, ThreadId thread);
/* Adds a sentence for each bound that was reached. */
void timeline_notices(Timeline *timeline, StringList *notices);

/* In place of a depth: the lanes that hold a thread's stretches off the CPU. */
#define LANE_BLOCKED (UINT32_MAX - 1)
#define LANE_PREEMPTED UINT32_MAX

/* Beside the StepFlag bits: the call is still open, and ends at its thread's latest event. */
enum {
    CALL_RUNNING = 1 << 6
};

typedef struct {
    uint64_t start_ns, end_ns;
    uint64_t index; /* its place in its lane, from 0 */
    uint64_t notes; /* for timeline_notes; 0 if it has none, or is still running */
    ThreadId thread;
    uint32_t depth;
    FunctionId function;
    uint32_t flags; /* of its BEGIN and its END together */
} TimelineCall;

/* Calls that follow each other in a lane. */
typedef struct {
    uint64_t start_ns, end_ns;
    uint64_t count, busy_ns, longest_ns;
    FunctionId function; /* of the longest */
    bool is_mixed;       /* they are of several functions */
} CallGroup;

/* `next` follows the calls of `group`, which may be empty. */
void call_group_add(CallGroup *group, const CallGroup *next);

/* The callbacks must not use the timeline. */
typedef struct {
    void *context;
    /* Offered before the calls in it: true takes the group whole. NULL takes none. */
    bool (*take_group)(void *context, const CallGroup *group);
    /* False ends the walk. */
    bool (*take_call)(void *context, const TimelineCall *call);
    bool backward;
} LaneVisitor;

/* Visits, in order, what touches `span`. False if the visitor ended the walk. */
bool timeline_walk(Timeline *timeline, ThreadId thread, uint32_t depth, TimeSpan span,
                   const LaneVisitor *visitor);

typedef struct {
    ThreadId thread;
    TimeSpan span;
} Stretch;

typedef ARRAY(Stretch) StretchList;

/* Stretches, by thread and then by time, outside which no call of those functions begins. Each is a
 * small part of the whole trace. Free the result with ARRAY_FREE. */
StretchList timeline_stretches_with(Timeline *timeline, const FunctionId *functions, size_t count);

/* What was marked on the call itself. Its time off the CPU is in lanes, and not always here: see
 * query_waiting. Free the result with call_notes_free. */
CallNotes timeline_notes(Timeline *timeline, const TimelineCall *call);
/* The same for a visitor, during whose walk the timeline is locked already. */
CallNotes timeline_visited_notes(const Timeline *timeline, const TimelineCall *call);

/* Frames, plots and messages. The replay may wait until they are released. */
const Marks *timeline_hold_marks(Timeline *timeline);
void timeline_release_marks(Timeline *timeline);

#endif
