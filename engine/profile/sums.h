/* The model's running sums, shared by its parts. Private to engine/profile.
 *
 * Most calls repeat a path that was just seen. steps.c adds those to a small cache of tallies, and
 * nothing else. Any other call is "placed" by open_calls.c, which finds its sums through paths.c.
 * publish.c empties the tallies into the sums, and makes a Profile of them. */
#ifndef ENGINE_PROFILE_SUMS_H
#define ENGINE_PROFILE_SUMS_H

#include "engine/calls/notes.h"
#include "engine/profile/histogram.h"
#include "engine/profile/model.h"
#include "engine/profile/value_sample.h"
#include "engine/profile/waits/sums.h"

/* What few functions need. */
typedef struct {
    uint64_t unfinished;
    uint64_t child_calls; /* from summaries; otherwise the links tell */
    MarkedSums marked;
    ValueSample *values; /* or NULL */
} RareSums;

typedef struct {
    /* A duration less than this above the minimum changes one count and nothing else. */
    uint64_t usual_range;
    Histogram durations;
    uint64_t calls, incl_ns;
    uint64_t self_ns; /* callees take their time off first, so it wraps while a call is open */
    uint32_t open;    /* its placed calls on the current thread's stack */
    bool is_used;
    CallRef *slowest; /* SLOWEST_CALLS_KEPT, slowest first; an unused one has NO_ID as thread */
    RareSums *rare;
} FunctionSums;

/* One site under one calling function. Inside a call from the same caller to the same callee,
 * from whichever site, no time is added again. */
typedef struct {
    uint64_t calls, incl_ns;
    uint32_t pair; /* the first link with this caller and callee, which holds `open` for all */
    uint32_t open;
    FunctionId callee, caller;
    SiteId site;
    uint32_t node_key; /* links with the same share their nodes */
} LinkSums;

typedef struct {
    uint64_t calls, self_ns;
} NodeSums;

typedef struct {
    NodeId parent;
    FunctionId function;
    uint32_t depth;
    SiteId site; /* of its first call, or NO_ID */
} NodeShape;

/* Where the calls from one site under one node add up. */
typedef struct {
    NodeId node;
    uint32_t link;
    FunctionId function;
} SumIds;

/* The same, with whether the call is inside another of its kind. */
typedef struct {
    SumIds ids;
    bool is_outer_call, is_outer_link;
} SumTarget;

/* The calls from one site under one node that are not yet in the sums. */
typedef struct {
    uint64_t key; /* id_pair(node above, site) */
    uint64_t calls, incl_ns;
    NodeId node;
    FunctionId function;
} PathTally;

/* The rest of a tally, which the inner loop does not need. */
typedef struct {
    uint32_t link;
    bool is_outer_call, is_outer_link;
} TallyTarget;

enum {
    TALLY_BITS = 15,
    TALLY_COUNT = 1 << TALLY_BITS
};
#define NO_TALLY UINT64_MAX

/* An open call. */
typedef struct {
    uint64_t start_ns;
    uint32_t tally; /* until it is placed */
    NodeId node;    /* NO_ID where the tree is folded or full, and so does not tell the stack */
} OpenCall;

typedef struct {
    SumTarget target;
    uint32_t flags; /* StepFlag bits of its BEGIN */
} PlacedCall;

typedef struct {
    bool is_used;
    ThreadStats stats;        /* its open_stack is innermost first */
    ARRAY(OpenCall) open;     /* open[0] stands for the thread itself */
    ARRAY(PlacedCall) placed; /* the outer ones of those; between batches, all */
    NoteStack notes;
    bool has_totals;
    uint64_t totals_end_ns;         /* since the origin, which the stats of a summary are not */
    const SampleSeries *series;     /* while a batch is taken; or NULL */
    ARRAY(NodeId) nodes_at_samples; /* of the calls that were open then; NO_ID if unknown */
} ThreadSums;

struct Model {
    Replay *replay;
    Catalog *catalog;
    ModelOptions options;
    Marks *marks; /* or NULL */
    WaitSums waits;
    ARRAY(FunctionSums) functions;
    ARRAY(LinkSums) links;
    ARRAY(Amounts) link_amounts; /* inclusive; those past its end are zero */
    ARRAY(NodeSums) nodes;
    ARRAY(NodeShape) shapes;
    PathAmounts path_amounts[MEASURE_COUNT];
    ARRAY(ThreadSums) threads;
    IdMap node_of_call, link_of_site, link_of_pair, link_of_holder;
    PathTally *tallies;
    TallyTarget *targets;
    ThreadId current;         /* whose calls the `open` counts hold, or NO_ID */
    FunctionId beyond_bounds; /* stands in the tree for the calls that it has no room for */
    bool has_folded_recursion, has_full_tree, has_totals;
    /* Samples will show the functions between timed calls, so nodes are told apart by the function
     * that holds their call. */
    bool will_join;
    bool has_sampled_calls;   /* so a call of a library function is no wait */
    uint64_t unmatched_exits; /* from totals */
};

enum {
    FOLD_RECURSION_DEPTH = 1024,
    LONGEST_FOLDED_CYCLE = 256,
    MAX_TREE_DEPTH = 2048,
    MAX_TREE_NODES = 500000
};

/* paths.c. Each of these may move the arrays of sums. */
FunctionSums *model_function(Model *model, FunctionId function);
RareSums *model_rare(Model *model, FunctionId function);
ThreadSums *model_thread(Model *model, ThreadId id);
NodeId model_add_node(Model *model, NodeId parent, FunctionId function);
SumIds model_find_sums(Model *model, const SumIds *caller, SiteId site);

/* Adds calls, and their time, to a target under the node `above`. */
void model_add_calls(Model *model, NodeId above, SumTarget target, uint64_t calls, uint64_t ns);

/* Two tallies share a hash, so that two paths that alternate do not evict each other. */
static inline uint32_t first_tally_for(uint64_t key)
{
    return 2 * (uint32_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> (65 - TALLY_BITS));
}

/* steps.c */
void model_take_steps(void *context, const StepBatch *batch);

/* open_calls.c */
/* Makes the `open` counts those of `thread`, which may be NO_ID. */
void model_make_current(Model *model, ThreadId thread);
void model_place_calls(Model *model, ThreadSums *thread);
/* These two need all of the thread's open calls placed. */
void model_begin_call(Model *model, ThreadSums *thread, const CallStep *step);
void model_end_call(Model *model, ThreadSums *thread, const CallStep *step);
uint64_t model_shortest_kept_call(const Model *model, const ThreadSums *thread);
void model_time_call(FunctionSums *function, CallRef call, uint64_t shortest_kept_ns);
void model_empty_tally(Model *model, uint32_t index);

/* amounts.c */
/* For a call that ends after `duration_ns`. */
void model_add_notes(Model *model, ThreadSums *thread, SumTarget target, const CallNotes *notes,
                     uint64_t duration_ns, bool is_finished);
/* The part of that which an open call has too. A `sign` of -1 takes it off again. */
void model_add_amounts(Model *model, ThreadSums *thread, SumTarget target, const CallNotes *notes,
                       int sign);

/* sample_moments.c */
/* Where the next sample falls among the steps, after `from`; at most their count. */
size_t model_steps_before_sample(Model *model, ThreadSums *thread, const StepBatch *batch,
                                 size_t from);
void model_add_sampled_threads(Model *model);

/* join/. For a profile whose sums are copied, and not yet added up. */
void model_join_samples(Model *model, Profile *profile);

/* unhooked.c. The first step is for one node, after its parent, and returns its `hooked_caller`
 * for its children: NO_ID if there is none. The second does that for all of a profile's paths. */
FunctionId profile_charge_unhooked(Profile *profile, FunctionId hooked_caller, FunctionId function,
                                   const UnhookedCost *self);
void profile_add_unhooked(Profile *profile);

/* counted.c. The first step comes before the sums are copied, and the second before they are added
 * up. */
void model_make_room_for_counted(Model *model);
void profile_add_counted(Profile *profile, const Model *model);

/* heaps.c. Likewise, and after samples have joined the tree. */
void model_make_room_for_heaps(Model *model, const Heaps *heaps);
void profile_add_heaps(Profile *profile, Model *model, Heaps *heaps);

/* totals.c */
void model_take_totals(void *context, const ThreadTotals *totals);

#endif
