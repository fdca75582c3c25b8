/* What a thread was doing, without its outer calls: the innermost call, and whether it ran. */
#ifndef ENGINE_TIMELINE_ACTIVITY_H
#define ENGINE_TIMELINE_ACTIVITY_H

#include "engine/timeline/view.h"

/* A thread counts as running unless it is known to have been off the CPU. */
typedef enum {
    THREAD_RUNNING,
    THREAD_BLOCKED,
    THREAD_PREEMPTED,
} ThreadState;

typedef struct {
    ThreadState state;
    FunctionId caller, function; /* either may be NO_ID */
    bool is_many;                /* short calls took the time, and `function` made the longest */
} Activity;

/* Neighbouring columns in which a thread did one thing. */
typedef struct {
    int x, width;
    Activity activity;
    bool has_call;
    TimelineCall call; /* the innermost that is wide enough to have a block */
} ActivityRun;

typedef ARRAY(ActivityRun) ActivityRuns;

/* From left to right, and without the columns in which it was in no call. `lane` is for its own
 * use. Free the result with ARRAY_FREE. */
ActivityRuns query_activity_runs(Timeline *timeline, ThreadId thread, Viewport view,
                                 LaneView *lane);
/* How many of a thread's outer calls last for all of `span`. */
uint32_t query_depth_throughout(Timeline *timeline, ThreadId thread, TimeSpan span);

/* The threads that spent most of a stretch in the same way. */
typedef struct {
    Activity activity;
    ThreadId first;
    size_t threads;
} ActivityGroup;

typedef struct {
    ARRAY(ActivityGroup) groups; /* largest first */
    size_t left_out;             /* threads beyond the bound of the work */
} Meanwhile;

/* What the profile's other threads did during `call`, where they were in any call. */
Meanwhile query_meanwhile(Timeline *timeline, const Profile *whole, const TimelineCall *call);
void meanwhile_free(Meanwhile *meanwhile);

#endif
