/* Reduces the measured tree to its anchors, and finds the anchor of each sample.
 *
 * The stack decides, since the samples' clock and the events' differ a little. The call that was
 * open at the sample's time adds what a stack cannot show: zones, inlined calls, and the callers of
 * a coroutine or of a stack that was cut short. */
#include "engine/profile/join/join.h"

#include "engine/base/hash.h"
#include "engine/trace/call_lines.h"

/* Samples outside every timed call, as in the dynamic linker, count from this much in a thread,
 * or from less if that is a large share of it. */
#define WORTH_SHOWING_OUTSIDE_NS (20 * NS_PER_MS)
#define LEAST_SHOWN_OUTSIDE_NS (8 * NS_PER_MS)

enum {
    LARGE_SHARE_OUTSIDE = 5, /* one part in so many */
    FRAMELESS_LEVELS_SEARCHED = 8
};

static uint64_t call_key(uint32_t caller, FunctionId function, FunctionId called_from)
{
    return hash_number(hash_number(id_pair(caller, function))) + called_from;
}

static AnchorId add_anchor(Join *join, Anchor anchor)
{
    AnchorId id = (AnchorId)join->anchors.count;
    anchor.first_child = anchor.next_sibling = anchor.home = NO_ID;
    if (anchor.function != NO_ID) {
        anchor.next_sibling = join->anchors.items[anchor.parent].first_child;
        join->anchors.items[anchor.parent].first_child = id;
    }
    ARRAY_PUSH(&join->anchors, anchor);
    return id;
}

static AnchorId anchor_for(Join *join, NodeId measured, AnchorId parent, IdMap *path_by_call)
{
    FunctionId function = join->measured.items[measured].function;
    SiteId site = join->has_paths ? join->model->shapes.items[measured].site : NO_ID;
    FunctionId from = site == NO_ID ? NO_ID : catalog_calling_function(join->catalog, site);
    AnchorId id = id_map_get(&join->anchor_by_call, call_key(parent, function, from));
    if (id != NO_ID)
        return id;
    uint64_t path_key = call_key(join->anchors.items[parent].path, function, from);
    if (id_map_get(path_by_call, path_key) == NO_ID)
        id_map_put(path_by_call, path_key, (uint32_t)path_by_call->count + 1);
    bool has_frame = catalog_function(join->catalog, function)->kind == FUNCTION_CODE &&
                     (site == NO_ID || !catalog_site(join->catalog, site)->is_inlined);
    id = add_anchor(join, (Anchor){.parent = parent,
                                   .function = function,
                                   .called_from = from,
                                   .path = id_map_get(path_by_call, path_key),
                                   .has_frame = has_frame,
                                   .is_wait = catalog_function(join->catalog, function)->kind ==
                                              FUNCTION_LIBRARY});
    id_map_put(&join->anchor_by_call, call_key(parent, function, from), id);
    return id;
}

static void add_own_time(Join *join, AnchorId id, NodeId measured)
{
    Amounts amounts = join_measured_amounts(join, measured);
    join->anchors.items[id].own_ns +=
        amount_of(&amounts, join->measured.items[measured].self_ns, MEASURE_CPU);
}

void join_make_anchors(Join *join)
{
    IdMap path_by_call = {0};
    for (NodeId at = 0; at < join->measured.count; at++) {
        const PathNode *node = &join->measured.items[at];
        AnchorId id;
        if (node->function == NO_ID) {
            id = add_anchor(join, (Anchor){.parent = NO_ID, .function = NO_ID, .has_frame = true});
        } else if (role_of(join, node->function) == ROLE_COUNTED) {
            id = join->anchor_of_measured.items[node->parent];
        } else {
            id = anchor_for(join, at, join->anchor_of_measured.items[node->parent], &path_by_call);
            join->anchors.items[id].calls += node->calls;
        }
        ARRAY_PUSH(&join->anchor_of_measured, id);
        add_own_time(join, id, at);
    }
    id_map_free(&path_by_call);
    for (AnchorId id = 0; id < join->anchors.count; id++) {
        const Anchor *anchor = &join->anchors.items[id];
        if (anchor->function == NO_ID)
            continue;
        AnchorId *heaviest = &join->functions.items[anchor->function].heaviest;
        if (*heaviest == NO_ID || join->anchors.items[*heaviest].own_ns < anchor->own_ns)
            *heaviest = id;
    }
}

/* A caller that ended in a jump has left the stack too, so the search passes one such call. */
static AnchorId search_callees(const Join *join, AnchorId parent, FunctionId function, int levels,
                               bool may_pass_frame)
{
    const Anchor *anchors = join->anchors.items;
    AnchorId best = NO_ID;
    for (AnchorId at = anchors[parent].first_child; at != NO_ID; at = anchors[at].next_sibling) {
        AnchorId found = anchors[at].function == function ? at : NO_ID;
        if (found == NO_ID && levels && (may_pass_frame || !anchors[at].has_frame))
            found = search_callees(join, at, function, levels - 1,
                                   may_pass_frame && !anchors[at].has_frame);
        if (found != NO_ID && (best == NO_ID || anchors[found].own_ns > anchors[best].own_ns))
            best = found;
    }
    return best;
}

/* Gives `parent` if there is none. */
static AnchorId callee_anchor(Join *join, AnchorId parent, uint32_t frame)
{
    FunctionId function = frame_function(join, frame);
    FunctionId from = catalog_calling_function(join->catalog, frame_meaning(join, frame)->site);
    AnchorId id = id_map_get(&join->anchor_by_call, call_key(parent, function, from));
    /* A call that is not found is then more likely unrecorded than reached by a jump. */
    int passes = join->profile->info.has_only || join->profile->info.has_skip ? 1 : 2;
    for (int pass = 0; id == NO_ID && pass < passes; pass++)
        id = search_callees(join, parent, function, FRAMELESS_LEVELS_SEARCHED, pass);
    id = id == NO_ID ? parent : id;
    id_map_put(&join->anchor_by_call, call_key(parent, function, from), id);
    return id;
}

static const Anchor *nearest_with_frame(const Join *join, AnchorId id)
{
    while (!join->anchors.items[id].has_frame)
        id = join->anchors.items[id].parent;
    return &join->anchors.items[id];
}

/* Whether the timed frames of the stack are those of the anchor's path. */
static bool stack_fits(const Join *join, AnchorId id)
{
    const Anchor *anchor = nearest_with_frame(join, id);
    for (size_t i = join->stack.count; i-- > 0;) {
        FunctionId function = frame_function(join, join->stack.items[i]);
        if (role_of(join, function) != ROLE_TIMED)
            continue;
        if (anchor->function != function)
            return false;
        anchor = nearest_with_frame(join, anchor->parent);
    }
    return anchor->function == NO_ID;
}

static bool stack_ends_in(const Join *join, FunctionId function)
{
    return join->stack.count && frame_function(join, *ARRAY_LAST(&join->stack)) == function;
}

static AnchorId top_of_thread(const Join *join, uint32_t thread)
{
    NodeId node = join->has_paths ? join->profile->threads.items[thread].node : NO_ID;
    return join->anchor_of_measured.items[node == NO_ID ? ROOT_NODE : node];
}

/* Leaves the anchor NO_ID for a stack that is cut short before any timed call. */
static void match_group(Join *join, SampleGroup *group)
{
    join_list_frames(join, group->frame);
    bool is_whole = !frame_meaning(join, group->frame)->has_lost_callers;
    AnchorId top = top_of_thread(join, group->thread), walked = top;
    AnchorId open = group->open_node == NO_ID || !join->has_paths
                        ? NO_ID
                        : join->anchor_of_measured.items[group->open_node];
    if (open != NO_ID && join->anchors.items[open].is_wait &&
        !stack_ends_in(join, join->anchors.items[open].function))
        open = join->anchors.items[open].parent;
    FunctionId innermost = NO_ID;
    bool begins_at_top = is_whole, is_all_found = true;
    ARRAY_EACH(frame, &join->stack) {
        if (role_of(join, frame_function(join, *frame)) != ROLE_TIMED)
            continue;
        AnchorId callee = join->has_paths ? callee_anchor(join, walked, *frame) : walked;
        begins_at_top &= innermost != NO_ID || callee != walked;
        is_all_found &= callee != walked;
        innermost = frame_function(join, *frame);
        walked = callee;
    }
    bool is_in_coroutine = innermost == NO_ID && open != NO_ID && open != top;
    group->tells_path = true;
    if (open != NO_ID && is_whole && stack_fits(join, open)) {
        group->anchor = open;
    } else if (begins_at_top && !is_in_coroutine &&
               (is_all_found || (open == NO_ID && join->stack.count < FOLD_RECURSION_DEPTH))) {
        group->anchor = walked;
    } else {
        AnchorId likely = innermost == NO_ID ? NO_ID : join->functions.items[innermost].heaviest;
        group->anchor = open != NO_ID ? open : likely;
        group->tells_path = false;
    }
}

/* The anchor whose time that no sample explains comes closest to `ns`. */
static AnchorId anchor_lacking(const Join *join, const uint64_t *matched_ns, uint64_t ns)
{
    AnchorId best = NO_ID;
    double best_fit = 0;
    for (AnchorId id = 0; id < join->anchors.count; id++) {
        uint64_t lack_ns = subtract_or_zero(join->anchors.items[id].own_ns, matched_ns[id]);
        double fit = lack_ns < ns ? share_of(lack_ns, ns) / 2 : share_of(ns, lack_ns);
        if (fit > best_fit) {
            best = id;
            best_fit = fit;
        }
    }
    return best;
}

static void match_remaining_groups(Join *join)
{
    uint64_t *matched_ns = memory_alloc(join->anchors.count, sizeof *matched_ns), left_ns = 0;
    ARRAY_EACH(group, &join->groups) {
        if (group->anchor == NO_ID && !join->profile->threads.items[group->thread].traced_ns)
            group->anchor = top_of_thread(join, group->thread);
        *(group->anchor == NO_ID ? &left_ns : &matched_ns[group->anchor]) += group->weight_ns;
    }
    AnchorId likely = left_ns ? anchor_lacking(join, matched_ns, left_ns) : NO_ID;
    ARRAY_EACH(group, &join->groups)
        if (group->anchor == NO_ID)
            group->anchor = likely == NO_ID ? top_of_thread(join, group->thread) : likely;
    free(matched_ns);
}

static AnchorId nearest_host(const Join *join, const uint64_t *matched_ns, AnchorId id)
{
    for (; join->anchors.items[id].function != NO_ID; id = join->anchors.items[id].parent) {
        const Anchor *anchor = &join->anchors.items[id];
        if (join->functions.items[anchor->function].lodged_ns > 0 &&
            anchor->own_ns > matched_ns[id])
            return id;
    }
    return NO_ID;
}

/* A path that the timeline had may have found no room in the totals that followed. Then its anchor
 * has far more samples than time, and that time lodges in a caller: see lodgers.c. */
static void follow_lodgers(Join *join)
{
    uint64_t *matched_ns = memory_alloc(join->anchors.count, sizeof *matched_ns);
    ARRAY_EACH(group, &join->groups)
        matched_ns[group->anchor] += group->weight_ns;
    ARRAY_EACH(group, &join->groups) {
        bool has_too_many =
            matched_ns[group->anchor] / 2 > join->anchors.items[group->anchor].own_ns;
        AnchorId host = has_too_many && group->open_node == NO_ID
                            ? nearest_host(join, matched_ns, group->anchor)
                            : NO_ID;
        group->anchor = host == NO_ID ? group->anchor : host;
    }
    free(matched_ns);
}

static bool has_role(const Join *join, FunctionRole role)
{
    ARRAY_EACH(frame, &join->stack)
        if (role_of(join, frame_function(join, *frame)) == role)
            return true;
    return false;
}

static bool is_outside_calls(const Join *join, const SampleGroup *group)
{
    return join->anchors.items[group->anchor].function == NO_ID;
}

typedef struct {
    uint64_t all_ns, outside_ns;
} ThreadWeights;

static bool is_worth_showing_outside(ThreadWeights thread)
{
    return thread.outside_ns >= WORTH_SHOWING_OUTSIDE_NS ||
           thread.outside_ns >= MAX(LEAST_SHOWN_OUTSIDE_NS, thread.all_ns / LARGE_SHARE_OUTSIDE);
}

static void leave_out_stray_samples(Join *join)
{
    ThreadWeights *threads = memory_alloc(join->profile->threads.count + 1, sizeof *threads);
    ARRAY_EACH(group, &join->groups) {
        uint64_t ns = group->is_in_hooks ? 0 : group->weight_ns;
        threads[group->thread].all_ns += ns;
        threads[group->thread].outside_ns += is_outside_calls(join, group) ? ns : 0;
    }
    ARRAY_EACH(group, &join->groups) {
        if (!is_outside_calls(join, group))
            continue;
        join_list_frames(join, group->frame);
        bool is_wanted = !(join->samples->flags & SAMPLES_ONLY_IN_CALLS) &&
                         is_worth_showing_outside(threads[group->thread]);
        if (!has_role(join, ROLE_COUNTED) && !(is_wanted && has_role(join, ROLE_SAMPLED)))
            group->anchor = NO_ID;
    }
    free(threads);
}

/* A summary does not say who called a counted function, so its samples do. */
static void give_back_counted_time(Join *join)
{
    ARRAY_EACH(group, &join->groups) {
        join_list_frames(join, group->frame);
        for (size_t i = join->stack.count; group->anchor != NO_ID && i-- > 0;) {
            JoinedFunction *function =
                &join->functions.items[frame_function(join, join->stack.items[i])];
            if (function->role == ROLE_TIMED)
                break;
            if (function->heaviest == NO_ID || join->anchors.items[function->heaviest].own_ns <
                                                   join->anchors.items[group->anchor].own_ns)
                function->heaviest = group->anchor;
        }
    }
    for (NodeId at = ROOT_NODE + 1; at < join->measured.count; at++) {
        const PathNode *node = &join->measured.items[at];
        const JoinedFunction *function = &join->functions.items[node->function];
        if (function->role == ROLE_COUNTED && function->heaviest != NO_ID) {
            join->anchors.items[join->anchor_of_measured.items[at]].own_ns -= node->self_ns;
            join->anchors.items[function->heaviest].own_ns += node->self_ns;
            join->anchor_of_measured.items[at] = function->heaviest;
        }
    }
}

void join_match_groups(Join *join)
{
    ARRAY_EACH(group, &join->groups)
        match_group(join, group);
    match_remaining_groups(join);
    follow_lodgers(join);
    leave_out_stray_samples(join);
    if (!join->has_paths)
        give_back_counted_time(join);
}
