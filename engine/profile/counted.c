/* Adds the calls that were only counted to a Profile. Their counters hold sums for the whole run,
 * and so a report on a part of it can use them only if that part has all of those calls. */
#include "engine/profile/sums.h"

typedef enum {
    COVERS_NONE,
    COVERS_SOME,
    COVERS_ALL
} Coverage;

static bool has_whole_ring(const TraceInfo *info, const ThreadSums *thread, uint64_t from_ns)
{
    const TraceSnapshot *last = NULL;
    ARRAY_EACH(snapshot, &info->snapshots)
        if (!info->only_snapshot || info->only_snapshot == snapshot->number)
            last = snapshot;
    return info->snapshots.count == 1 && last && last->is_of_end && thread &&
           thread->stats.first_ns <= from_ns;
}

static uint64_t end_of_snapshots(const TraceInfo *info)
{
    uint64_t end_ns = 0;
    ARRAY_EACH(snapshot, &info->snapshots)
        if (!info->only_snapshot || info->only_snapshot == snapshot->number)
            end_ns = MAX(end_ns, snapshot->to_ns);
    return end_ns;
}

static Coverage coverage_of(const Model *model, const CountedCalls *counted)
{
    const ReplayOptions *options = replay_options(model->replay);
    const TraceInfo *info = replay_info(model->replay);
    const TraceThread *thread = &info->threads.items[counted->thread];
    bool is_ring = info->mode == MODE_RING;
    bool has_ended = !info->processes.items[thread->process].is_running;
    if ((options->to_ns && options->to_ns <= counted->from_ns) ||
        (is_ring && end_of_snapshots(info) <= counted->from_ns))
        return COVERS_NONE;
    if (counted->is_shared && options->threads)
        return COVERS_SOME;
    if (!replay_has_thread(model->replay, counted->thread))
        return COVERS_NONE;
    const ThreadSums *sums =
        counted->thread < model->threads.count ? &model->threads.items[counted->thread] : NULL;
    if (is_ring && !has_whole_ring(info, sums && sums->is_used ? sums : NULL, counted->from_ns))
        return COVERS_SOME;
    bool reaches_end =
        !options->to_ns || (has_ended && thread->end_ns && thread->end_ns <= options->to_ns);
    return options->from_ns <= counted->from_ns && reaches_end ? COVERS_ALL : COVERS_SOME;
}

void model_make_room_for_counted(Model *model)
{
    ARRAY_EACH(counted, &replay_info(model->replay)->counted) {
        Coverage coverage = coverage_of(model, counted);
        if (coverage != COVERS_NONE)
            model_function(model, catalog_site(model->catalog, counted->site)->function);
        if (coverage == COVERS_ALL) {
            ThreadStats *thread = &model_thread(model, counted->thread)->stats;
            thread->first_ns = MIN(thread->first_ns, MAX(thread->last_ns, counted->from_ns));
            thread->last_ns = MAX(thread->last_ns, thread->first_ns);
        }
    }
}

void profile_add_counted(Profile *profile, const Model *model)
{
    uint64_t *thread_calls = memory_alloc(profile->info.threads.count + 1, sizeof *thread_calls);
    ARRAY_EACH(counted, &profile->info.counted) {
        Coverage coverage = coverage_of(model, counted);
        if (coverage == COVERS_NONE)
            continue;
        FunctionId id = catalog_site(model->catalog, counted->site)->function;
        FunctionStats *stats = &profile->functions.items[id];
        if (stats->timing != TIMING_COUNTED || counted->from_ns < stats->counted_from_ns)
            stats->counted_from_ns = counted->from_ns;
        stats->timing = TIMING_COUNTED;
        if (coverage == COVERS_SOME) {
            stats->calls_are_partial = true;
            continue;
        }
        stats->calls += counted->calls;
        stats->counted_calls += counted->calls;
        profile->counted_calls += counted->calls;
        thread_calls[counted->thread] += counted->calls;
    }
    ARRAY_EACH(thread, &profile->threads)
        thread->calls += thread_calls[thread->id];
    free(thread_calls);
}
