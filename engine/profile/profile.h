/* The figures of one replay: plain data that never changes, so any thread may read it.
 * Its strings belong to the catalog, which must outlive it. Times are nanoseconds. */
#ifndef ENGINE_PROFILE_PROFILE_H
#define ENGINE_PROFILE_PROFILE_H

#include "engine/profile/marks.h"
#include "engine/trace/info.h"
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

/* Time off the CPU. The rest is running time. */
typedef struct {
    uint64_t blocked_ns, preempted_ns;
} Waiting;

/* What only some captures have. */
typedef struct {
    Waiting incl_waiting, self_waiting;
    uint64_t incl_samples, self_samples;
    CounterTotals counters;
    uint64_t value_count, value_sum; /* zone values */
    uint64_t valued_ns;              /* the time of the calls that had a value */
} Measures;

/* Only with ModelOptions.for_browsing. */
typedef struct {
    ARRAY(DurationBucket) histogram; /* ascending; empty buckets are left out */
    ARRAY(CallRef) slowest;          /* slowest first; none without a timeline */
} CallDetail;

typedef struct {
    const Function *identity; /* NULL if the function has no part in this profile */
    uint64_t calls;           /* entries, returned or not */
    uint64_t unfinished;
    uint64_t incl_ns; /* outermost calls of a recursion only */
    uint64_t self_ns;
    uint64_t child_calls; /* made directly by its calls */
    uint64_t timed_calls; /* whole calls, which the five below describe */
    uint64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns;
    const Measures *measures; /* never NULL */
    const CallDetail *detail; /* never NULL */
} FunctionStats;

/* One call path. A node comes after its parent. The root, and under for_browsing one node a thread
 * below it, have NO_ID as their function. See engine/query/tree.h for trees to show. */
typedef struct {
    NodeId parent;
    FunctionId function;
    uint64_t calls, incl_ns, self_ns;
    uint64_t self_samples;
} PathNode;

/* The calls of one function from one place in another. */
typedef struct {
    FunctionId caller; /* the enclosing traced call; NO_ID for an outermost one */
    FunctionId callee;
    SourceLine line; /* empty strings unless ModelOptions asks for it */
    uint64_t calls, incl_ns;
} CallSiteStats;

typedef struct {
    ThreadId id;
    uint32_t pid, tid;
    const char *name;
    uint64_t events, calls;
    uint64_t first_ns, last_ns;
    uint64_t traced_ns; /* inside any call */
    Waiting waiting;
    NodeId node;                  /* its node under for_browsing, else NO_ID */
    ARRAY(FunctionId) open_stack; /* when the record ended, outermost first */
} ThreadStats;

typedef struct Profile {
    TraceInfo info; /* its notices include the analysis's own */
    bool overhead_subtracted;
    bool is_filtered;           /* by time or by thread */
    uint64_t first_ns, last_ns; /* of the events that passed the filters */
    uint64_t traced_ns;         /* the sum of all self times: 100% */
    uint64_t events, calls, samples;
    uint64_t unmatched_exits, unfinished;
    uint64_t open_calls;            /* on all stacks when the record ended */
    size_t function_count;          /* those that are listed */
    ARRAY(FunctionStats) functions; /* by FunctionId */
    ARRAY(PathNode) nodes;          /* by NodeId */
    ARRAY(CallSiteStats) call_sites;
    ARRAY(ThreadStats) threads; /* those that did anything, by pid and tid */
    Marks marks;                /* frames, plots and messages; only from profile_load */
} Profile;

/* NULL if the id is out of range, or the function has no part in this profile. */
const FunctionStats *profile_function(const Profile *profile, FunctionId function);
const ThreadStats *profile_thread(const Profile *profile, ThreadId thread);
void profile_free(Profile *profile);

/* What a function without measures or detail points to. */
extern const Measures no_measures;
extern const CallDetail no_call_detail;

/* Whether it has a row. Some functions only name a node of the tree. */
static inline bool function_is_listed(const FunctionStats *stats)
{
    return stats->calls || stats->incl_ns || stats->measures->incl_samples;
}

static inline uint64_t waiting_total(Waiting waiting)
{
    return waiting.blocked_ns + waiting.preempted_ns;
}

#endif
