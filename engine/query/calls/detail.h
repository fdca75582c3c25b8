/* What went on around and inside one call. The work is bounded, however many calls it made. */
#ifndef ENGINE_QUERY_CALLS_DETAIL_H
#define ENGINE_QUERY_CALLS_DETAIL_H

#include "engine/query/tree.h"
#include "engine/timeline/find.h"

enum {
    MAX_DETAIL_STACK = 128
};

typedef struct {
    uint64_t calls, total_ns;
} CallTally;

/* The calls of one function that a call made directly. */
typedef struct {
    FunctionId function; /* NO_ID stands for those beyond the bound, of any function */
    CallTally own, typical;
} ChildRow;

typedef struct {
    TimelineCall call;
    uint64_t self_ns;
    Amounts waiting;
    CallNotes notes;
    ARRAY(TimelineCall) stack; /* its innermost callers, outermost first, and last itself */

    bool has_typical;
    TimelineCall typical; /* another call of the function, of about the median duration */
    uint64_t typical_self_ns;
    ARRAY(ChildRow) children; /* heaviest first, in either call */

    CallTree subtree; /* by path, heaviest child first; its root is the call */
    bool subtree_is_cut;
} CallStudy;

/* `stats` are those of the call's function in the same replay, or NULL. */
CallStudy query_call_study(Timeline *timeline, const TimelineCall *call,
                           const FunctionStats *stats);
/* The same without a typical call, for a run of samples, which has no peers. */
CallStudy query_sample_study(Timeline *timeline, const TimelineCall *call);
void call_study_free(CallStudy *study);

/* A part of the study. True if it had to leave deeper calls out. */
bool query_subtree(Timeline *timeline, const TimelineCall *call, CallTree *tree);

#endif
