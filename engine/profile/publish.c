/* Turns the running sums into a Profile. */
#include "engine/profile/sums.h"
#include "engine/trace/call_lines.h"

#include <inttypes.h>

static const CallDetail *describe_calls(const FunctionSums *sums, const BucketList *buckets)
{
    CallDetail *detail = NEW(CallDetail);
    ARRAY_RESERVE(&detail->histogram, buckets->count);
    ARRAY_EACH(bucket, buckets)
        ARRAY_PUSH(&detail->histogram, *bucket);
    if (sums->slowest)
        ARRAY_RESERVE(&detail->slowest, SLOWEST_CALLS_KEPT);
    for (size_t i = 0; sums->slowest && i < SLOWEST_CALLS_KEPT; i++)
        if (sums->slowest[i].thread != NO_ID)
            ARRAY_PUSH(&detail->slowest, sums->slowest[i]);
    return detail;
}

static FunctionStats describe_function(const Model *model, FunctionId id, BucketList *buckets)
{
    const FunctionSums *sums = &model->functions.items[id];
    FunctionStats stats = {.marked = &no_marked_sums, .detail = &no_call_detail};
    if (!sums->is_used)
        return stats;
    stats.identity = catalog_function(model->catalog, id);
    stats.calls = sums->calls;
    stats.incl_ns = sums->incl_ns;
    stats.self_ns = sums->self_ns;
    stats.timed_calls = histogram_buckets(&sums->durations, buckets);
    if (stats.timed_calls) {
        stats.min_ns = sums->durations.min;
        stats.p50_ns = buckets_percentile(buckets, stats.timed_calls, 50);
        stats.p90_ns = buckets_percentile(buckets, stats.timed_calls, 90);
        stats.p99_ns = buckets_percentile(buckets, stats.timed_calls, 99);
        stats.max_ns = sums->durations.max;
    }
    if (sums->rare) {
        stats.unfinished = sums->rare->unfinished;
        stats.child_calls = sums->rare->child_calls;
        stats.marked = memory_copy(&sums->rare->marked, sizeof(MarkedSums));
        stats.values = value_sample_facts(sums->rare->values);
    }
    if (sums->slowest || (stats.timed_calls && model->options.for_browsing))
        stats.detail = describe_calls(sums, buckets);
    return stats;
}

static void copy_sums(Profile *profile, const Model *model)
{
    BucketList buckets = {0};
    ARRAY_RESERVE(&profile->functions, model->functions.count);
    for (FunctionId id = 0; id < model->functions.count; id++)
        ARRAY_PUSH(&profile->functions, describe_function(model, id, &buckets));
    ARRAY_FREE(&buckets);

    ARRAY_RESERVE(&profile->nodes, model->nodes.count);
    for (NodeId id = 0; id < model->nodes.count; id++) {
        const NodeShape *shape = &model->shapes.items[id];
        const NodeSums *sums = &model->nodes.items[id];
        ARRAY_PUSH(&profile->nodes,
                   (PathNode){shape->parent, shape->function, sums->calls, 0, sums->self_ns});
    }
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        ARRAY_EACH(amount, &model->path_amounts[measure])
            ARRAY_PUSH(&profile->path_amounts[measure], *amount);

    ARRAY_RESERVE(&profile->call_sites, model->links.count);
    bool with_lines = model->options.with_call_lines || model->options.for_browsing;
    ARRAY_EACH(link, &model->links) {
        CallSiteStats site = {link->caller,
                              link->callee,
                              {"", "", 0},
                              .calls = link->calls,
                              .incl_ns = link->incl_ns};
        if (profile->call_sites.count < model->link_amounts.count)
            site.incl = model->link_amounts.items[profile->call_sites.count];
        site.is_in_caller = with_lines && catalog_line_in_caller(model->catalog, link->site,
                                                                 link->caller, &site.line);
        ARRAY_PUSH(&profile->call_sites, site);
    }
}

static void charge_open_notes(Model *model, ThreadSums *thread, int sign)
{
    NoteStack stack = note_stack_copy(&thread->notes);
    for (size_t depth; (depth = stack.top_depth);) {
        CallNotes notes = note_stack_end(&stack, depth);
        model_add_amounts(model, thread, thread->placed.items[depth].target, &notes, sign);
        call_notes_free(&notes);
    }
    note_stack_free(&stack);
}

/* Adds the calls of live threads that have not ended; a `sign` of -1 takes them off again. */
static void charge_open_calls(Model *model, int sign)
{
    ARRAY_EACH(thread, &model->threads) {
        charge_open_notes(model, thread, sign);
        for (size_t i = 1; i < thread->placed.count; i++) {
            const PlacedCall *call = &thread->placed.items[i];
            uint64_t ns = (uint64_t)sign * (thread->stats.last_ns - thread->open.items[i].start_ns);
            uint64_t calls = call->flags & (STEP_INHERITED | STEP_RESUMED) ? 0 : (uint64_t)sign;
            model_add_calls(model, call[-1].target.ids.node, call->target, calls, ns);
            thread->stats.calls += calls;
            thread->stats.traced_ns += i == 1 ? ns : 0;
        }
    }
}

static ThreadStats describe_thread(const Profile *profile, const ThreadSums *thread)
{
    ThreadStats stats = thread->stats;
    const TraceThread *known = &profile->info.threads.items[stats.id];
    stats.pid = profile->info.processes.items[known->process].pid;
    stats.tid = known->tid;
    stats.name = known->name;
    memset(&stats.open_stack, 0, sizeof stats.open_stack);
    for (size_t i = thread->stats.open_stack.count; i-- > 0;)
        ARRAY_PUSH(&stats.open_stack, thread->stats.open_stack.items[i]);
    for (size_t i = 1; i < thread->open.count; i++)
        ARRAY_PUSH(&stats.open_stack, thread->placed.items[i].target.ids.function);
    return stats;
}

static int compare_threads(const void *left, const void *right)
{
    const ThreadStats *a = left;
    const ThreadStats *b = right;
    if (a->pid != b->pid)
        return COMPARE(a->pid, b->pid);
    return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->id, b->id);
}

static void add_up(Profile *profile)
{
    profile->first_ns = profile->threads.count ? UINT64_MAX : 0;
    ARRAY_EACH(thread, &profile->threads) {
        profile->first_ns = MIN(profile->first_ns, thread->first_ns);
        profile->last_ns = MAX(profile->last_ns, thread->last_ns);
        profile->traced_ns += thread->traced_ns;
        profile->events += thread->events;
        profile->calls += thread->calls;
        profile->open_calls += thread->open_stack.count;
    }
    ARRAY_EACH(function, &profile->functions) {
        profile->function_count += function_is_listed(function);
        profile->unfinished += function->unfinished;
        amounts_add(&profile->amounts, &function->marked->self);
    }
    profile->samples = profile->amounts.of[MEASURE_SAMPLES];
    ARRAY_EACH(site, &profile->call_sites)
        if (site->caller != NO_ID)
            profile->functions.items[site->caller].child_calls += site->calls;
    for (size_t id = profile->nodes.count; id-- > 0;) {
        PathNode *node = &profile->nodes.items[id];
        node->incl_ns += node->self_ns;
        if (id != ROOT_NODE)
            profile->nodes.items[node->parent].incl_ns += node->incl_ns;
    }
}

static void add_notices(Profile *profile, const Model *model, MatchCounts counts)
{
    StringList *notices = &profile->info.notices;
    ARRAY_EACH(notice, catalog_notices(model->catalog))
        string_list_add_once(notices, *notice);
    if (model->has_folded_recursion)
        string_list_addf(notices,
                         "call paths fold recursion deeper than %d calls; the figures per "
                         "function are exact",
                         FOLD_RECURSION_DEPTH);
    if (model->has_full_tree)
        string_list_addf(notices,
                         "call paths beyond %d, or deeper than %d, are joined as [more calls]; "
                         "the figures per function are exact",
                         MAX_TREE_NODES, MAX_TREE_DEPTH);
    if (counts.too_deep) {
        string_list_addf(notices, "%" PRIu64 " calls nested deeper than %d are left out",
                         counts.too_deep, MAX_CALL_DEPTH);
        profile->info.is_cut = true;
    }
    if (replay_options(model->replay)->subtract_overhead && !profile->overhead_subtracted)
        string_list_add(notices, "no overhead was subtracted: this trace does not say what its "
                                 "hooks cost");
}

static void add_selection(TraceInfo *info, Catalog *catalog, const ReplayOptions *options)
{
    info->knows_config = catalog_config_rules(catalog, &info->config_rules);
    if (options->threads)
        string_list_addf(&info->narrowing, "--thread %s", options->threads);
    if (options->from_ns)
        string_list_addf(&info->narrowing, "--from %.12gms", ns_to_ms(options->from_ns));
    if (options->to_ns)
        string_list_addf(&info->narrowing, "--to %.12gms", ns_to_ms(options->to_ns));
}

Profile *model_profile(Model *model)
{
    const ReplayOptions *options = replay_options(model->replay);
    MatchCounts counts = replay_counts(model->replay);
    Profile *profile = NEW(Profile);
    trace_info_copy(&profile->info, replay_info(model->replay));
    profile->overhead_subtracted =
        options->subtract_overhead && (profile->info.hook_ns > 0 || profile->info.counter_read_ns);
    profile->is_filtered = options->from_ns || options->to_ns || options->threads;
    profile->unmatched_exits = counts.unmatched_exits + model->unmatched_exits;
    profile->events = counts.unmatched_exits;

    for (uint32_t i = 0; i < TALLY_COUNT; i++)
        model_empty_tally(model, i);
    model_add_sampled_threads(model);
    model_make_room_for_counted(model);
    Heaps *heaps = replay_heaps(model->replay);
    model_make_room_for_heaps(model, heaps);
    charge_open_calls(model, +1);
    copy_sums(profile, model);
    ARRAY_EACH(thread, &model->threads)
        if (thread->is_used)
            ARRAY_PUSH(&profile->threads, describe_thread(profile, thread));
    charge_open_calls(model, -1);
    ARRAY_SORT(&profile->threads, compare_threads);
    profile_add_counted(profile, model);
    model_join_samples(model, profile);
    profile_add_heaps(profile, model, heaps);
    /* Totals keep no moments, so the waits that fell among them belong to no call. */
    if (model->has_totals && !profile->waiting_is_estimated)
        profile->info.capabilities &= ~(unsigned)CAN_SHOW_WAITING;
    add_up(profile);
    profile_add_unhooked(profile);
    profile_add_waits(profile, model);
    add_notices(profile, model, counts);
    add_selection(&profile->info, model->catalog, options);
    return profile;
}
