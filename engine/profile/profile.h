/* The figures of one replay: plain data that never changes, so any thread may read it.
 * Its strings belong to the catalog, which must outlive it. Times are nanoseconds. */
#ifndef ENGINE_PROFILE_PROFILE_H
#define ENGINE_PROFILE_PROFILE_H

#include "engine/calls/measure.h"
#include "engine/profile/heaps.h"
#include "engine/profile/marks.h"
#include "engine/profile/waits/waits.h"
#include "engine/trace/totals.h"

typedef uint32_t NodeId;

enum {
    ROOT_NODE = 0,
    SLOWEST_CALLS_KEPT = 10
};

/* One call, enough to find it in the timeline. */
typedef struct {
    uint64_t start_ns, duration_ns;
    ThreadId thread;
    uint32_t depth; /* 0 is outermost */
} CallRef;

/* What marks told of a function, which only some have. */
typedef struct {
    Amounts self, incl;              /* see function_self and function_incl */
    uint64_t counter_calls;          /* those that the counters cover */
    uint64_t value_count, value_sum; /* zone values */
    uint64_t valued_ns;              /* the time of the calls that had a value */
    uint64_t slowest_ns;             /* of the finished calls that had marks */
    Amounts in_slowest;
} MarkedSums;

/* How a function's figures were found. */
typedef enum {
    TIMING_EXACT,   /* every call was timed */
    TIMING_COUNTED, /* its calls are exact, and its times are estimated from samples */
    TIMING_SAMPLED, /* only samples saw it, so its calls are unknown */
} Timing;

typedef struct {
    ARRAY(DurationBucket) histogram; /* of finished calls, ascending, without empty buckets */
    ARRAY(CallRef) slowest; /* slowest first, unfinished ones too; none without a timeline */
} CallDetail;

/* Of a function whose calls carry arguments, or a zone's value. */
typedef struct {
    StringList names;
    char *explanation;     /* or NULL: "size=9000 explains it: a typical call has 12" */
    uint64_t explained_ns; /* the duration of that call: the longest of the slow ones */
} ValueFacts;

/* What a function spent in the code without hooks that it called, such as libraries and waits. */
typedef struct {
    uint64_t ns;
    Amounts amounts;
} UnhookedCost;

typedef struct {
    const Function *identity; /* NULL if the function has no part in this profile */
    Timing timing;
    uint64_t calls; /* entries, returned or not */
    /* Of a counted function: how many of `calls` were not timed, and from when. Where a filter or a
     * ring cuts through those, they are left out, and `calls` is only a lower bound. So it
     * is of a library function that has much time besides the calls that waited. */
    uint64_t counted_calls, counted_from_ns;
    bool calls_are_partial;
    uint64_t unfinished;
    uint64_t incl_ns; /* outermost calls of a recursion only */
    /* Some of its paths are not known, so samples say how much of incl_ns was CPU time. */
    bool lacks_paths;
    uint64_t self_ns;
    uint64_t child_calls; /* made directly by its calls */
    uint64_t timed_calls; /* finished, whole calls, which the five below describe */
    uint64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns;
    const MarkedSums *marked; /* never NULL */
    const CallDetail *detail; /* never NULL */
    ValueFacts *values;       /* or NULL */
    UnhookedCost *unhooked;   /* or NULL. A summary cannot tell who made a wait, and lacks those. */
} FunctionStats;

/* One call path. A node comes after its parent. The root, and under for_browsing one node a thread
 * below it, have NO_ID as their function. See engine/query/tree.h for trees to show. */
typedef struct {
    NodeId parent;
    FunctionId function;
    uint64_t calls, incl_ns, self_ns;
} PathNode;

/* The self amounts of one measure, by NodeId. Those past its end are zero: see path_self. */
typedef ARRAY(uint64_t) PathAmounts;

/* The CPU time that samples found on one source line of a function. */
typedef struct {
    FunctionId function;
    SourceLine line;
    const char *inlined; /* the function that was inlined there, or "" */
    uint64_t cpu_ns, samples;
    uint32_t own_line; /* that led there, in the function's own body; 0 if that is not known */
} LineStats;

/* The calls of one function from one place in another. */
typedef struct {
    FunctionId caller; /* the enclosing traced call; NO_ID for an outermost one */
    FunctionId callee;
    SourceLine line; /* see catalog_line_in_caller; empty strings unless ModelOptions asks for it */
    bool is_in_caller;
    uint64_t calls, incl_ns;
    Amounts incl; /* what marks told of its timed calls: see call_site_cpu_ns */
} CallSiteStats;

typedef struct {
    ThreadId id;
    uint32_t pid, tid;
    const char *name;
    uint64_t events, calls;
    uint64_t first_ns, last_ns;
    uint64_t traced_ns;           /* inside any call */
    Amounts amounts;              /* see thread_total */
    NodeId node;                  /* its node under for_browsing, else NO_ID */
    ARRAY(FunctionId) open_stack; /* when the record ended, outermost first */
} ThreadStats;

typedef struct Profile {
    TraceInfo info; /* its notices include the analysis's own */
    bool overhead_subtracted;
    bool waiting_is_estimated;  /* from samples, which count all of it as blocked */
    bool is_filtered;           /* by time or by thread */
    uint64_t first_ns, last_ns; /* of the events that passed the filters */
    uint64_t traced_ns;         /* the sum of all self times: 100% */
    Amounts amounts;            /* see profile_total */
    uint64_t events, calls, samples;
    uint64_t sample_ns; /* the CPU time that one sample stands for, or 0 */
    uint64_t unmatched_exits, unfinished;
    uint64_t counted_calls;         /* those of `calls` that were not timed */
    uint64_t open_calls;            /* on all stacks when the record ended */
    size_t function_count;          /* those that are listed */
    ARRAY(FunctionStats) functions; /* by FunctionId */
    ARRAY(PathNode) nodes;          /* by NodeId */
    PathAmounts path_amounts[MEASURE_COUNT];
    ARRAY(CallSiteStats) call_sites;
    ARRAY(LineStats) lines;     /* in no order */
    ARRAY(ThreadStats) threads; /* those that did anything, by pid and tid */
    Marks marks;                /* frames, plots and messages; only from profile_load */
    ProfileWaits waits;
    MemoryStats memory;
} Profile;

/* NULL if the id is out of range, or the function has no part in this profile. */
const FunctionStats *profile_function(const Profile *profile, FunctionId function);
const ThreadStats *profile_thread(const Profile *profile, ThreadId thread);
void profile_free(Profile *profile);

/* Whether the capture can tell that measure. */
bool profile_has_measure(const Profile *profile, Measure measure);
/* The sum of all self amounts: 100%. */
uint64_t profile_total(const Profile *profile, Measure measure);
Amounts path_self_amounts(const Profile *profile, NodeId node);
uint64_t path_self(const Profile *profile, NodeId node, Measure measure);

/* What a function without marks or detail points to. */
extern const MarkedSums no_marked_sums;
extern const CallDetail no_call_detail;

static inline uint64_t function_self(const FunctionStats *stats, Measure measure)
{
    return amount_of(&stats->marked->self, stats->self_ns, measure);
}

/* With all that it calls; of a recursion, the outermost calls only. */
static inline uint64_t function_incl(const FunctionStats *stats, Measure measure)
{
    return amount_of(&stats->marked->incl, stats->incl_ns, measure);
}

static inline uint64_t function_unhooked(const FunctionStats *stats, Measure measure)
{
    return stats->unhooked ? amount_of(&stats->unhooked->amounts, stats->unhooked->ns, measure) : 0;
}

static inline bool function_has_hooks(const FunctionStats *stats)
{
    return stats->timing != TIMING_SAMPLED && stats->identity->kind != FUNCTION_LIBRARY;
}

static inline uint64_t thread_total(const ThreadStats *thread, Measure measure)
{
    return amount_of(&thread->amounts, thread->traced_ns, measure);
}

/* Whether it has a row. Some functions only name a node of the tree. */
static inline bool function_is_listed(const FunctionStats *stats)
{
    return stats->calls || stats->incl_ns || stats->marked->incl.of[MEASURE_SAMPLES] ||
           stats->marked->incl.of[MEASURE_ALLOCS];
}

#endif
