/* Chooses the samples that pass the filters, and the functions that deserve a row. */
#include "engine/profile/join/join.h"

enum {
    SAMPLES_WORTH_A_ROW = 4,
    LARGE_SHARE = 20 /* one part in so many */
};

typedef struct {
    uint64_t from_ns, to_ns;
    bool is_only_in_calls;
} Stretch;

/* Where a capture has holes, samples count only inside the calls that it has. */
static Stretch stretch_of(const Join *join, const ThreadStats *thread, const SampleSeries *series)
{
    const ReplayOptions *options = replay_options(join->model->replay);
    const TraceInfo *info = &join->profile->info;
    Stretch stretch = {options->from_ns, options->to_ns ? options->to_ns : UINT64_MAX};
    bool has_holes = info->mode == MODE_RING || info->is_cut;
    if (has_holes && !join->model->threads.items[thread->id].has_totals &&
        !join->samples->are_trace)
        stretch = series->made_thread ? (Stretch){MAX(stretch.from_ns, join->profile->first_ns),
                                                  MIN(stretch.to_ns, join->profile->last_ns)}
                                      : (Stretch){thread->first_ns, thread->last_ns, true};
    return stretch;
}

static void group_series(Join *join, uint32_t index, const SampleSeries *series)
{
    ThreadStats *thread = &join->profile->threads.items[index];
    const ThreadSums *sums = &join->model->threads.items[thread->id];
    Stretch stretch = stretch_of(join, thread, series);
    uint64_t origin_ns = join->profile->info.origin_ns;
    IdMap group_of_stack = {0};
    for (size_t i = 0; i < series->samples.count; i++) {
        const Sample *sample = &series->samples.items[i];
        uint64_t time = subtract_or_zero(sample->clock_ns, origin_ns);
        NodeId open = i < sums->nodes_at_samples.count ? sums->nodes_at_samples.items[i] : NO_ID;
        if (time < stretch.from_ns || time > stretch.to_ns ||
            (stretch.is_only_in_calls && open == sums->open.items[0].node))
            continue;
        if (sums->has_totals && open == sums->open.items[0].node)
            open = NO_ID; /* the timeline may have ended */
        uint32_t id = id_map_get(&group_of_stack, id_pair(sample->frame, open));
        if (id == NO_ID) {
            id = (uint32_t)join->groups.count;
            id_map_put(&group_of_stack, id_pair(sample->frame, open), id);
            bool is_in_hooks = samples_meaning(join->samples, sample->frame)->is_in_hooks;
            ARRAY_PUSH(&join->groups,
                       (SampleGroup){index, sample->frame, open, .is_in_hooks = is_in_hooks,
                                     .leaf_frame = NO_ID});
        }
        join->groups.items[id].weight_ns += sample->weight_ns;
        join->groups.items[id].samples++;
        if (series->made_thread && !join->samples->are_trace) {
            thread->first_ns = MIN(thread->first_ns, subtract_or_zero(time, sample->weight_ns));
            thread->last_ns = time;
        }
    }
    id_map_free(&group_of_stack);
}

void join_group_samples(Join *join)
{
    Profile *profile = join->profile;
    profile->first_ns = UINT64_MAX;
    ARRAY_EACH(thread, &profile->threads) {
        profile->first_ns = MIN(profile->first_ns, thread->first_ns);
        profile->last_ns = MAX(profile->last_ns, thread->last_ns);
    }
    uint64_t origin_ns = profile->info.origin_ns;
    join->period_ns = join->model->has_totals || !profile->last_ns
                          ? samples_period(join->samples, 0, UINT64_MAX)
                          : samples_period(join->samples, origin_ns + profile->first_ns,
                                           origin_ns + profile->last_ns);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const SampleSeries *series = samples_of_thread(join->samples, profile->threads.items[i].id);
        if (series)
            group_series(join, i, series);
    }
}

static bool is_worth_showing(const Join *join, uint64_t weight_ns, uint64_t samples)
{
    /* The timer's samples are few and heavy where a thread seldom runs at the scheduler's tick. */
    bool are_enough = samples >= SAMPLES_WORTH_A_ROW ||
                      (samples > 1 && weight_ns >= SAMPLES_WORTH_A_ROW * WORTH_A_ROW_NS);
    return join->has_counted ? samples > 0 : weight_ns >= WORTH_A_ROW_NS && are_enough;
}

static void weigh_functions(Join *join)
{
    for (uint32_t i = 0; i < join->groups.count; i++) {
        const SampleGroup *group = &join->groups.items[i];
        join_list_frames(join, group->frame);
        ARRAY_EACH(frame, &join->stack) {
            JoinedFunction *function = &join->functions.items[frame_function(join, *frame)];
            if (function->last_group == i + 1)
                continue;
            function->last_group = i + 1;
            function->weight_ns += group->weight_ns;
            function->samples += group->samples;
        }
    }
}

/* A few samples in hooks would make a short exact call seem to take no time at all. */
static void ignore_rare_hooks(Join *join)
{
    uint64_t weight_ns = 0, samples = 0;
    ARRAY_EACH(group, &join->groups) {
        weight_ns += group->is_in_hooks ? group->weight_ns : 0;
        samples += group->is_in_hooks ? group->samples : 0;
    }
    size_t kept = 0;
    ARRAY_EACH(group, &join->groups) {
        if (group->is_in_hooks && join->profile->overhead_subtracted)
            continue;
        group->is_in_hooks &= is_worth_showing(join, weight_ns, samples);
        join->groups.items[kept++] = *group;
    }
    join->groups.count = kept;
}

/* The time of the samples in code without hooks, if they are worth showing together; else 0. The
 * runtime's start is none of that, though the loader calls it. */
static uint64_t weigh_untimed_code(Join *join)
{
    uint64_t weight_ns = 0, samples = 0;
    ARRAY_EACH(group, &join->groups) {
        const FrameMeaning *meaning = samples_meaning(join->samples, group->frame);
        if (meaning->shown != NO_ID && !meaning->is_in_hooks &&
            !profile_function(join->profile, frame_function(join, meaning->shown))) {
            weight_ns += group->weight_ns;
            samples += group->samples;
        }
    }
    return is_worth_showing(join, weight_ns, samples) ? weight_ns : 0;
}

void join_choose_roles(Join *join)
{
    const Profile *profile = join->profile;
    ARRAY_EACH(stats, &profile->functions)
        join->has_counted |= stats->identity && stats->timing == TIMING_COUNTED;
    ignore_rare_hooks(join);
    ARRAY_EXTEND(&join->functions, catalog_function_count(join->catalog));
    weigh_functions(join);
    uint64_t untimed_ns = weigh_untimed_code(join);
    for (FunctionId id = 0; id < join->functions.count; id++) {
        JoinedFunction *function = &join->functions.items[id];
        const FunctionStats *stats = profile_function(profile, id);
        function->heaviest = NO_ID;
        /* Of a library function, only the calls that waited were timed. */
        if (stats && stats->identity->kind != FUNCTION_LIBRARY)
            function->role = stats->timing == TIMING_COUNTED ? ROLE_COUNTED : ROLE_TIMED;
        else if (stats || is_worth_showing(join, function->weight_ns, function->samples) ||
                 (untimed_ns && function->weight_ns > untimed_ns / LARGE_SHARE))
            function->role = ROLE_SAMPLED;
    }
}
