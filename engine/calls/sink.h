/* What a replay hands to the model, the timeline and the streaming exporters: well-nested calls.
 * Every END closes the latest open BEGIN of its thread, and times never decrease within one. */
#ifndef ENGINE_CALLS_SINK_H
#define ENGINE_CALLS_SINK_H

#include "engine/trace/totals.h"

/* Calls nested deeper are left out, with a notice. */
enum {
    MAX_CALL_DEPTH = 1 << 21
};

typedef enum {
    STEP_BEGIN = 0,
    STEP_END = 1,
    STEP_MARK = 2
} StepKind;

typedef enum {
    STEP_INHERITED = 1 << 0,  /* BEGIN: it began before the record did, so it is not a call */
    STEP_RESUMED = 1 << 1,    /* BEGIN: a coroutine's call goes on, so it is not a call */
    STEP_CLIPPED = 1 << 2,    /* either: the call reaches beyond the time range or into a gap */
    STEP_SUSPENDED = 1 << 3,  /* END: a coroutine's call pauses */
    STEP_UNFINISHED = 1 << 4, /* END: it never returned */
    STEP_STILL_OPEN = 1 << 5, /* END, with UNFINISHED: it was on the stack when the record ended */
} StepFlag;

typedef struct {
    uint64_t time;
    uint32_t id;    /* BEGIN and END: the site. MARK: an index into the batch's marks */
    uint16_t kind;  /* StepKind */
    uint16_t flags; /* StepFlag bits; 0 for an ordinary call */
} CallStep;

/* Valid only during the call that receives it. */
typedef struct {
    ThreadId thread;
    const CallStep *steps;
    size_t count;
    const Mark *marks;
    size_t mark_count;
} StepBatch;

/* A sink may be called on another thread than the replay's, though on one at a time, and never
 * after replay_advance or replay_finish has returned. There it may use the catalog's getters, but
 * not the trace's info. */
typedef struct {
    void *context;
    void (*steps)(void *context, const StepBatch *batch);
    void (*totals)(void *context, const ThreadTotals *totals); /* may be NULL */
} CallSink;

#endif
