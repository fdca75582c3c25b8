/* The model's running sums, shared by its parts: steps.c and totals.c add to them, paths.c finds
 * the place of a call, and snapshot.c turns them into a Profile. Private to engine/model. */
#ifndef ENGINE_MODEL_SUMS_H
#define ENGINE_MODEL_SUMS_H

#include "engine/model/histogram.h"
#include "engine/model/model.h"

/* What few functions need. */
typedef struct {
    uint64_t unfinished;
    uint64_t child_calls; /* from summaries; otherwise the links tell */
    Measures measures;
} RareSums;

typedef struct {
    uint64_t calls, self_ns, incl_ns;
    uint64_t slow_ns; /* a call this long is among the slowest */
    uint32_t open;    /* its calls on the current thread's stack */
    bool is_used;
    Histogram durations;
    CallRef *slowest; /* SLOWEST_CALLS_KEPT, slowest first; an unused one has NO_ID as thread */
    RareSums *rare;
} FunctionSums;

/* One site under one calling function. */
typedef struct {
    uint64_t calls, incl_ns;
    uint32_t open;
    FunctionId callee, caller;
    SiteId site;
} LinkSums;

typedef struct {
    uint64_t calls, self_ns;
} NodeSums;

typedef struct {
    NodeId parent;
    FunctionId function;
    uint32_t depth;
} NodeShape;

/* Where the calls from one site under one node add up. */
typedef struct {
    NodeId node;
    uint32_t link;
    FunctionId function;
} Place;

typedef struct {
    uint64_t start_ns, children_ns;
    Place place;
    uint32_t flags; /* StepFlag bits of its BEGIN, and FRAME_HAS_MARKS */
} Frame;

enum {
    FRAME_HAS_MARKS = 1 << 16
};

/* What marks told of an open call, or of the calls inside it. */
typedef struct {
    Waiting waiting;
    uint64_t samples, value, ran_before;
    uint64_t counters[MAX_COUNTERS], inner_counters[MAX_COUNTERS];
    bool has_counters, has_value, has_run_before;
} FrameMarks;

typedef struct {
    bool is_used;
    ThreadStats stats;       /* its open_stack is innermost first */
    ARRAY(Frame) frames;     /* frames[0] stands for the thread itself */
    ARRAY(FrameMarks) marks; /* by depth; valid under FRAME_HAS_MARKS */
} ThreadSums;

/* Remembers Place by (parent node, site), in front of the two tables that define it. */
typedef struct {
    uint64_t key;
    Place place;
} CachedPlace;

enum {
    PLACE_CACHE_BITS = 16
};

struct Model {
    Replay *replay;
    Catalog *catalog;
    ModelOptions options;
    ARRAY(FunctionSums) functions;
    ARRAY(LinkSums) links;
    ARRAY(NodeSums) nodes;
    ARRAY(NodeShape) shapes;
    ARRAY(uint64_t) node_samples;
    ARRAY(ThreadSums) threads;
    IdMap node_of_call, link_of_site;
    CachedPlace *cache;
    ThreadId current;         /* whose frames the `open` counts hold, or NO_ID */
    FunctionId beyond_bounds; /* stands in the tree for the calls that it has no room for */
    bool has_folded_recursion, has_full_tree;
    uint64_t unmatched_exits; /* from totals */
};

enum {
    FOLD_RECURSION_DEPTH = 1024,
    MAX_TREE_DEPTH = 2048,
    MAX_TREE_NODES = 500000
};

/* paths.c. Each of these may move the arrays of sums. */
FunctionSums *model_function(Model *model, FunctionId function);
RareSums *model_rare(Model *model, FunctionId function);
ThreadSums *model_thread(Model *model, ThreadId thread);
NodeId model_add_node(Model *model, NodeId parent, FunctionId function);
Place model_find_place(Model *model, const Place *caller, SiteId site);

/* steps.c */
void model_take_steps(void *context, const StepBatch *batch);
/* Makes the `open` counts those of `thread`, which may be NO_ID. */
void model_make_current(Model *model, ThreadId thread);

/* frame_marks.c */
void model_take_mark(Model *model, ThreadSums *thread, const Mark *mark);
/* For the innermost frame, which has marks and is about to end after `duration`. */
void model_settle_marks(Model *model, ThreadSums *thread, uint64_t duration);

/* totals.c */
void model_take_totals(void *context, const ThreadTotals *totals);

#endif
