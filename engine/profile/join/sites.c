/* What samples say of places in the source: call sites, and the lines that took the time. */
#include "engine/profile/join/join.h"

#include "engine/base/hash.h"
#include "engine/trace/call_lines.h"

typedef struct {
    Join *join;
    IdMap by_place;
    ARRAY(uint32_t) last_group; /* by call site: that added to it, plus one */
    ARRAY(uint64_t) self_ns;    /* by call site: in the own code of a counted callee */
} SiteIndex;

/* A hook and a sample know one call by different addresses in the callee. */
static uint64_t place_key(const Join *join, SiteId id)
{
    const Site *site = catalog_site(join->catalog, id);
    return hash_number(hash_number(id_pair(site->function, site->call_module))) +
           site->return_address;
}

static uint64_t site_key(const Join *join, FunctionId caller, SiteId site)
{
    return hash_number(place_key(join, site)) + caller;
}

static bool is_shown(const Join *join, FunctionId function)
{
    return role_of(join, function) != ROLE_HIDDEN && profile_function(join->profile, function);
}

void join_find_library_callers(Join *join)
{
    ARRAY_EACH(group, &join->groups) {
        join_list_frames(join, group->frame);
        for (size_t i = 1; i < join->stack.count; i++) {
            FunctionId caller = frame_function(join, join->stack.items[i - 1]);
            SiteId site = frame_meaning(join, join->stack.items[i])->site;
            if (catalog_function(join->catalog, caller)->kind == FUNCTION_LIBRARY)
                id_map_put(&join->library_caller_by_place, place_key(join, site), caller);
        }
    }
}

FunctionId join_calling_function(Join *join, SiteId site)
{
    FunctionId from = catalog_calling_function(join->catalog, site);
    return from != NO_ID ? from : id_map_get(&join->library_caller_by_place, place_key(join, site));
}

/* Totals keep one site for all of a path's calls, which speaks for them only if they share it. */
static bool *find_functions_of_several_callers(const Join *join)
{
    bool *has_several = memory_alloc(join->functions.count + 1, sizeof *has_several);
    IdMap caller_of = {0};
    ARRAY_EACH(node, &join->nodes) {
        FunctionId caller =
            node->function == NO_ID ? NO_ID : join->nodes.items[node->parent].function;
        if (caller == NO_ID || role_of(join, caller) == ROLE_TIMED)
            continue;
        FunctionId known = id_map_get(&caller_of, node->function);
        has_several[node->function] |= known != NO_ID && known != caller;
        id_map_put(&caller_of, node->function, caller);
    }
    id_map_free(&caller_of);
    return has_several;
}

static void set_caller(const Join *join, CallSiteStats *stats, SiteId site, FunctionId caller)
{
    const ModelOptions *options = &join->model->options;
    stats->caller = caller;
    stats->is_in_caller = (options->with_call_lines || options->for_browsing) &&
                          catalog_line_in_caller(join->catalog, site, caller, &stats->line);
}

/* The profile's call sites are still the model's links, one for one. */
static void give_true_callers(SiteIndex *index)
{
    Join *join = index->join;
    Profile *profile = join->profile;
    bool *has_several_callers = find_functions_of_several_callers(join);
    size_t kept = 0;
    for (size_t i = 0; i < join->model->links.count; i++) {
        CallSiteStats site = profile->call_sites.items[i];
        SiteId id = join->model->links.items[i].site;
        FunctionId from = join_calling_function(join, id);
        if (is_shown(join, from) && role_of(join, from) != ROLE_TIMED &&
            !(join->model->has_totals && has_several_callers[site.callee]))
            set_caller(join, &site, id, from);
        if (role_of(join, site.callee) == ROLE_COUNTED)
            site.incl_ns = 0;
        uint32_t known = id_map_get(&index->by_place, site_key(join, site.caller, id));
        if (known == NO_ID) {
            id_map_put(&index->by_place, site_key(join, site.caller, id), (uint32_t)kept);
            profile->call_sites.items[kept++] = site;
        } else {
            CallSiteStats *sum = &profile->call_sites.items[known];
            sum->calls += site.calls;
            amounts_add(&sum->incl, &site.incl);
            sum->incl_ns =
                MIN(sum->incl_ns + site.incl_ns, profile->functions.items[site.callee].incl_ns);
        }
    }
    profile->call_sites.count = kept;
    free(has_several_callers);
}

static uint32_t site_for(SiteIndex *index, FunctionId caller, uint32_t frame)
{
    Join *join = index->join;
    SiteId site = frame_meaning(join, frame)->site;
    uint32_t id = id_map_get(&index->by_place, site_key(join, caller, site));
    if (id == NO_ID) {
        CallSiteStats stats = {.callee = frame_function(join, frame), .line = {"", "", 0}};
        set_caller(join, &stats, site, caller);
        id = (uint32_t)join->profile->call_sites.count;
        id_map_put(&index->by_place, site_key(join, caller, site), id);
        ARRAY_PUSH(&join->profile->call_sites, stats);
    }
    return id;
}

static void add_sampled_time(SiteIndex *index, uint32_t number)
{
    Join *join = index->join;
    const SampleGroup *group = &join->groups.items[number];
    FunctionId caller = NO_ID;
    join_list_frames(join, group->frame);
    ARRAY_EACH(frame, &join->stack) {
        FunctionId function = frame_function(join, *frame);
        if (!is_shown(join, function))
            continue;
        bool has_caller = caller != NO_ID || !frame_meaning(join, *frame)->has_lost_callers;
        if (role_of(join, function) != ROLE_TIMED && has_caller) {
            uint32_t id = site_for(index, caller, *frame);
            ARRAY_EXTEND(&index->last_group, (size_t)id + 1);
            if (index->last_group.items[id] != number + 1)
                join->profile->call_sites.items[id].incl_ns += group->ns + group->preempted_ns;
            index->last_group.items[id] = number + 1;
            ARRAY_EXTEND(&index->self_ns, (size_t)id + 1);
            index->self_ns.items[id] += *frame == group->leaf_frame ? group->ns : 0;
        }
        caller = function;
    }
}

/* Calls are counted by function, so those of a site are estimates. */
static void divide_counted_calls(SiteIndex *index)
{
    Profile *profile = index->join->profile;
    Portions *calls = memory_alloc(profile->functions.count + 1, sizeof *calls);
    for (FunctionId id = 0; id < profile->functions.count; id++)
        if (role_of(index->join, id) == ROLE_COUNTED)
            calls[id].total = profile->functions.items[id].calls;
    ARRAY_EXTEND(&index->self_ns, profile->call_sites.count);
    for (size_t i = 0; i < profile->call_sites.count; i++) {
        const CallSiteStats *site = &profile->call_sites.items[i];
        calls[site->callee].total = subtract_or_zero(calls[site->callee].total, site->calls);
        calls[site->callee].all_weight += index->self_ns.items[i] + site->calls;
    }
    for (size_t i = 0; i < profile->call_sites.count; i++) {
        CallSiteStats *site = &profile->call_sites.items[i];
        site->calls += portions_take(&calls[site->callee], index->self_ns.items[i] + site->calls);
    }
    free(calls);
}

void join_update_call_sites(Join *join)
{
    if (!join->has_paths)
        return;
    SiteIndex index = {.join = join};
    give_true_callers(&index);
    for (uint32_t i = 0; i < join->groups.count; i++)
        if (join->groups.items[i].anchor != NO_ID)
            add_sampled_time(&index, i);
    divide_counted_calls(&index);
    ARRAY_FREE(&index.self_ns);
    id_map_free(&index.by_place);
    ARRAY_FREE(&index.last_group);
}

/* A library's time belongs to the line that called it. */
static const SampleFrame *frame_with_line(const Join *join, uint32_t frame)
{
    const SampleFrame *frames = join->samples->frames.items;
    while (frame != NO_ID &&
           catalog_function(join->catalog, frame_function(join, frame))->kind != FUNCTION_CODE)
        frame = frames[frame].meaning.caller;
    return frame == NO_ID ? NULL : &frames[frame];
}

/* 0 where the code is that of another function, such as a hidden one that it called. */
static uint32_t own_line_of(Join *join, const LineStats *stats, const SampleFrame *frame)
{
    const Function *function = catalog_function(join->catalog, stats->function);
    SourceLine own = stats->line;
    if (!string_equal(stats->inlined, function->name)) {
        if (function->kind == FUNCTION_CODE &&
            catalog_site(join->catalog, frame->meaning.site)->function != stats->function)
            return 0;
        catalog_leave_inlined_code(join->catalog, samples_module(join->samples, frame->module),
                                   frame->address, &own);
    }
    return string_equal(own.file, function->file) ? own.line : 0;
}

static bool is_in_system_header(SourceLine line)
{
    return string_starts_with(line.file, "/usr/") && strstr(line.file, "/include/");
}

/* Code from a system header belongs to the user's line that it was inlined into. */
static void leave_system_header(Join *join, const SampleFrame *frame, SourceLine *line)
{
    SourceLine own = *line;
    if (is_in_system_header(own))
        catalog_leave_inlined_code(join->catalog, samples_module(join->samples, frame->module),
                                   frame->address, &own);
    if (!is_in_system_header(own))
        *line = own;
}

/* NO_ID if the code has no line. */
static uint32_t line_for(Join *join, IdMap *by_line, FunctionId function, const SampleFrame *frame)
{
    LineStats stats = {.function = function};
    if (!catalog_line_before(join->catalog, samples_module(join->samples, frame->module),
                             frame->address, &stats.line, &stats.inlined))
        return NO_ID;
    stats.own_line = own_line_of(join, &stats, frame);
    leave_system_header(join, frame, &stats.line);
    const void *strings[] = {stats.line.location, stats.line.file, stats.inlined};
    uint64_t key =
        hash_bytes(hash_number(id_pair(function, stats.own_line)), strings, sizeof strings);
    if (id_map_get(by_line, key) == NO_ID) {
        id_map_put(by_line, key, (uint32_t)join->profile->lines.count);
        ARRAY_PUSH(&join->profile->lines, stats);
    }
    return id_map_get(by_line, key);
}

void join_add_lines(Join *join)
{
    IdMap by_line = {0}, by_address = {0};
    ARRAY_EACH(group, &join->groups) {
        const SampleFrame *frame = group->anchor == NO_ID || group->is_in_hooks
                                       ? NULL
                                       : frame_with_line(join, group->leaf_frame);
        if (!frame)
            continue;
        FunctionId function = join->samples->are_trace ? frame_function(join, group->leaf_frame)
                                                       : join->nodes.items[group->leaf].function;
        uint64_t key = hash_number(hash_number(id_pair(function, frame->module))) + frame->address;
        uint32_t id = id_map_get(&by_address, key);
        if (id == NO_ID && (!profile_function(join->profile, function) ||
                            (id = line_for(join, &by_line, function, frame)) == NO_ID))
            continue;
        id_map_put(&by_address, key, id);
        join->profile->lines.items[id].cpu_ns += group->ns;
        join->profile->lines.items[id].samples += group->samples;
    }
    id_map_free(&by_line);
    id_map_free(&by_address);
}
