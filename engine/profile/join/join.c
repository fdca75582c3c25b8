#include "engine/profile/join/join.h"

enum {
    LOSS_WORTH_NOTICE = 10 /* percent */
};

void join_list_frames(Join *join, uint32_t innermost)
{
    ShownStack *stack = &join->stack;
    stack->count = 0;
    if (innermost == NO_ID)
        return;
    for (uint32_t at = samples_meaning(join->samples, innermost)->shown; at != NO_ID;
         at = frame_meaning(join, at)->caller)
        ARRAY_PUSH(stack, at);
    for (size_t low = 0, high = stack->count; low + 1 < high; low++, high--) {
        uint32_t inner = stack->items[low];
        stack->items[low] = stack->items[high - 1];
        stack->items[high - 1] = inner;
    }
}

Amounts join_measured_amounts(const Join *join, NodeId measured)
{
    return join->has_paths ? path_self_amounts(join->profile, measured) : (Amounts){0};
}

static void list_measured(Join *join)
{
    const Profile *profile = join->profile;
    ARRAY_EACH(node, &profile->nodes)
        if (join->has_paths || node == profile->nodes.items)
            ARRAY_PUSH(&join->measured, join->has_paths ? *node : (PathNode){NO_ID, NO_ID});
    for (FunctionId id = 0; !join->has_paths && id < profile->functions.count; id++) {
        const FunctionStats *stats = &profile->functions.items[id];
        if (stats->identity)
            ARRAY_PUSH(&join->measured, (PathNode){ROOT_NODE, id, 0, 0, stats->self_ns});
    }
}

static bool lacks_waiting(const Join *join)
{
    const Samples *samples = join->samples;
    bool is_recorded = (join->profile->info.capabilities & CAN_SHOW_WAITING) &&
                       !samples->waits_are_cut && !join->model->has_totals;
    return !is_recorded && samples->cover_trace;
}

static void describe_sampling(const Join *join)
{
    Profile *profile = join->profile;
    const Samples *samples = join->samples;
    uint64_t count = 0, weight_ns = 0;
    ARRAY_EACH(group, &join->groups) {
        count += group->samples;
        weight_ns += group->weight_ns;
    }
    profile->sample_ns = count ? weight_ns / count : join->period_ns;
    profile->waiting_is_estimated = join->estimates_waiting;
    if (join->estimates_waiting)
        profile->info.capabilities |= CAN_SHOW_WAITING;
    double lost = 100 * share_of(samples->lost_ns, samples->lost_ns + samples->total_ns);
    if (lost >= LOSS_WORTH_NOTICE && (join->has_counted || samples->are_trace))
        string_list_addf(&profile->info.notices,
                         "%.0f%% of the samples were lost, as callsight got too little CPU time "
                         "to take them; run again on a quieter machine",
                         lost);
    if ((samples->flags & SAMPLES_WITHOUT_KERNEL) &&
        (join->estimates_waiting || samples->are_trace))
        string_list_add(&profile->info.notices,
                        "time in system calls does not count as CPU time, since the kernel hides "
                        "it; kernel.perf_event_paranoid at 1 shows it");
}

static void join_free(Join *join)
{
    ARRAY_FREE(&join->functions);
    ARRAY_FREE(&join->groups);
    ARRAY_FREE(&join->measured);
    ARRAY_FREE(&join->anchor_of_measured);
    ARRAY_FREE(&join->anchors);
    ARRAY_FREE(&join->nodes);
    ARRAY_FREE(&join->node_of_measured);
    ARRAY_FREE(&join->placements);
    ARRAY_FREE(&join->stack);
    id_map_free(&join->anchor_by_call);
    id_map_free(&join->library_caller_by_place);
    id_map_free(&join->node_of_call);
    id_map_free(&join->placement_of_node);
    id_map_free(&join->node_under_anchor);
}

/* Samples that were delivered as events are in the sums already. */
static void take_groups_as_they_are(Join *join)
{
    ARRAY_EACH(group, &join->groups) {
        group->leaf_frame = samples_meaning(join->samples, group->frame)->shown;
        group->ns = group->weight_ns;
    }
}

void model_join_samples(Model *model, Profile *profile)
{
    Join join = {.model = model,
                 .profile = profile,
                 .samples = replay_samples(model->replay),
                 .catalog = model->catalog,
                 .has_paths = profile->info.capabilities & CAN_SHOW_PATHS};
    if (!join.samples)
        return;
    join_group_samples(&join);
    if (join.samples->are_trace) {
        take_groups_as_they_are(&join);
    } else {
        join.estimates_waiting = lacks_waiting(&join);
        join_choose_roles(&join);
        list_measured(&join);
        join_find_lodgers(&join);
        join_make_anchors(&join);
        join_match_groups(&join);
        join_find_library_callers(&join);
        join_build_tree(&join);
        join_divide_time(&join);
        join_update_profile(&join);
        join_update_call_sites(&join);
    }
    if (model->options.with_call_lines || model->options.for_browsing)
        join_add_lines(&join);
    describe_sampling(&join);
    join_free(&join);
}
