/* Joins samples with the measured calls. Private to engine/profile.
 *
 * The clock says how long each timed call spent outside other timed calls. Samples say what ran in
 * that time: the function itself, counted or excluded functions, libraries, or our hooks. So the
 * measured tree is reduced to its "anchors", the paths of functions whose every call was timed.
 * Each sample is matched to an anchor by its stack, and each anchor's own CPU time is divided among
 * its samples. The result is a new tree, in which the frames between timed calls have their places.
 *
 * What was measured of a counted function before it changed over goes back to its anchor, since
 * hooks distort short calls. An anchor too short to expect a sample shares a "pool" with the other
 * short ones of its function, or its time would always stay with the caller.
 *
 * The parts run in this order: groups.c, anchors.c, tree.c, divide.c, functions.c, sites.c. */
#ifndef ENGINE_PROFILE_JOIN_JOIN_H
#define ENGINE_PROFILE_JOIN_JOIN_H

#include "engine/profile/sums.h"

/* In a profile that is otherwise exact, less than this is noise. */
#define WORTH_A_ROW_NS (5 * NS_PER_MS)

typedef uint32_t AnchorId;

typedef enum {
    ROLE_HIDDEN, /* its time stays with its caller */
    ROLE_SAMPLED,
    ROLE_COUNTED,
    ROLE_TIMED,
} FunctionRole;

typedef struct {
    FunctionRole role;
    uint64_t weight_ns, samples; /* of the stacks that it is on */
    uint32_t last_group;         /* that added to those, plus one */
    int64_t lodged_ns;           /* self time of its nodes beyond its own: see lodgers.c */
    AnchorId heaviest;           /* its longest anchor; in a summary, that which calls it most */
} JoinedFunction;

/* The samples of one thread that have one stack. */
typedef struct {
    uint32_t thread; /* an index into the profile's threads */
    uint32_t frame;
    NodeId open_node; /* of the call that was open at the time, or NO_ID if that is not known */
    uint64_t weight_ns, samples;
    bool is_in_hooks;
    bool tells_path;     /* the stack holds all of the anchor's callers */
    AnchorId anchor;     /* NO_ID if it is left out */
    NodeId leaf;         /* in the new tree */
    uint32_t leaf_frame; /* whose instruction or call took the time, or NO_ID */
    uint64_t preempted_ns;
    uint64_t ns; /* its share of the measured CPU time */
} SampleGroup;

typedef struct {
    AnchorId parent, first_child, next_sibling;
    FunctionId function;    /* NO_ID for the top, of the tree or of a thread */
    FunctionId called_from; /* the function that holds the call, or NO_ID */
    uint32_t path;          /* the same in every thread */
    bool has_frame;         /* a zone or an inlined call has none */
    bool is_wait; /* it counts as having none, since the same frame may be of a call that is not
                     timed */
    uint64_t calls;
    uint64_t own_ns; /* outside timed callees, less the waiting that was recorded */

    NodeId home;                        /* the likeliest of its nodes in the new tree */
    uint64_t weight_ns, self_weight_ns; /* of its samples, and of those in its own code */
    uint32_t pool;
    uint64_t asleep_ns, callees_ns; /* parts of own_ns */
    uint64_t queued_ns;             /* the part of asleep_ns in which it waited for a CPU */
} Anchor;

typedef struct {
    NodeId parent;
    FunctionId function;
    uint32_t depth;
    uint64_t calls, self_ns;
    uint64_t weight_ns;          /* of the samples that pass through it */
    Amounts recorded, estimated; /* the latter is added, and wraps where it takes away */
} JoinedNode;

/* An anchor at one of its nodes. */
typedef struct {
    AnchorId anchor;
    NodeId node;
    uint64_t weight_ns;
} Placement;

/* The frames of a stack that are shown, outermost first. */
typedef ARRAY(uint32_t) ShownStack;

typedef struct {
    Model *model;
    Profile *profile;
    Samples *samples;
    Catalog *catalog;
    uint64_t period_ns;
    bool has_paths, has_counted;
    bool estimates_waiting;

    ARRAY(JoinedFunction) functions;
    ARRAY(SampleGroup) groups;
    ARRAY(PathNode) measured; /* the profile's nodes; in a summary, one for each function */
    ARRAY(AnchorId) anchor_of_measured;
    ARRAY(Anchor) anchors;
    IdMap anchor_by_call;
    ARRAY(JoinedNode) nodes;
    ARRAY(NodeId) node_of_measured;
    ARRAY(Placement) placements;
    IdMap node_of_call, placement_of_node, node_under_anchor;
    IdMap library_caller_by_place;
    ShownStack stack;
} Join;

/* Hands out a total in proportion to weights, to the last unit. */
typedef struct {
    uint64_t total, all_weight, done_weight, given;
} Portions;

static inline uint64_t portions_take(Portions *portions, uint64_t weight)
{
    uint64_t before = portions->given;
    portions->done_weight += weight;
    double due = (double)portions->total * share_of(portions->done_weight, portions->all_weight);
    if (weight && portions->done_weight >= portions->all_weight)
        portions->given = portions->total;
    else
        portions->given = MAX(before, MIN((uint64_t)(due + 0.5), portions->total));
    return portions->given - before;
}

static inline const FrameMeaning *frame_meaning(const Join *join, uint32_t frame)
{
    return &join->samples->frames.items[frame].meaning;
}

static inline FunctionId frame_function(const Join *join, uint32_t frame)
{
    return catalog_site(join->catalog, frame_meaning(join, frame)->site)->function;
}

static inline FunctionRole role_of(const Join *join, FunctionId function)
{
    return function < join->functions.count ? join->functions.items[function].role : ROLE_HIDDEN;
}

static inline MarkedSums *join_marked_sums(FunctionStats *stats)
{
    if (stats->marked == &no_marked_sums)
        stats->marked = NEW(MarkedSums);
    return (MarkedSums *)stats->marked;
}

/* join.c */
/* Fills join->stack. */
void join_list_frames(Join *join, uint32_t innermost);
Amounts join_measured_amounts(const Join *join, NodeId measured);

/* groups.c */
void join_group_samples(Join *join);
void join_choose_roles(Join *join);

/* anchors.c */
void join_make_anchors(Join *join);
void join_match_groups(Join *join);

/* tree.c */
void join_build_tree(Join *join);

/* divide.c */
void join_divide_time(Join *join);
/* How much of `ns`, in so many stretches, a thread was off the CPU, if so little sampled time
 * cannot be chance. */
uint64_t join_certain_sleep(const Join *join, uint64_t ns, uint64_t sampled_ns, uint64_t stretches);

/* queueing.c. For anchors whose time off the CPU has been estimated. */
void join_estimate_queueing(Join *join);

/* steady.c. Changes the groups' weights, and adds some groups that have no samples and no frame. */
void join_steady_by_counts(Join *join);

/* lodgers.c */
void join_find_lodgers(Join *join);
/* For a profile whose functions have just taken on the changes of their nodes. */
void join_charge_lodgers(Join *join);

/* inclusive.c. `all` is what the whole tree has of `all_ns`. */
void join_complete_inclusive(Join *join, const Amounts *all, uint64_t all_ns);

/* functions.c */
void join_update_profile(Join *join);

/* sites.c */
/* Notes, for each call from a library, by which entry that library was reached. */
void join_find_library_callers(Join *join);
/* The function that holds the call, or that entry; NO_ID if it is not known. */
FunctionId join_calling_function(Join *join, SiteId site);
void join_update_call_sites(Join *join);
void join_add_lines(Join *join);

#endif
