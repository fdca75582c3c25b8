/* Adds allocations to a Profile. The runtime has summed them by machine stack, so they find their
 * functions and paths by name, whether those were timed, counted or have no hooks at all.
 *
 * An allocation belongs to the innermost function of the program: strdup and `new` allocate for
 * their caller. Its stack is then followed down the profile's tree, which gains the nodes that it
 * lacks. */
#include "engine/base/hash.h"
#include "engine/profile/sums.h"
#include "engine/trace/call_lines.h"

#include <inttypes.h>

typedef struct {
    uint32_t last_sums; /* that were added to its inclusive amounts, plus one */
    bool was_in_profile;
    bool has_no_frame; /* a zone, or inlined somewhere */
} FunctionNote;

typedef struct {
    Model *model;
    Profile *profile;
    Heaps *heaps;
    ARRAY(FunctionId) path; /* outermost first */
    const char *via;
    uint32_t frame; /* of the path's innermost function, or NO_ID */
    ARRAY(FunctionNote) notes;
    IdMap node_of_call, node_past_frameless, call_of_pair, line_of_address, thread_index;
    IdMap *path_indexes; /* for each pool */
    bool *has_heap;      /* for each process */
} Builder;

static bool passes_filters(const Model *model, const HeapSums *sums)
{
    const ReplayOptions *options = replay_options(model->replay);
    if (options->from_ns || options->to_ns)
        return false;
    return !options->threads || (!sums->is_shared && sums->thread != NO_ID &&
                                 replay_has_thread(model->replay, sums->thread));
}

void model_make_room_for_heaps(Model *model, const Heaps *heaps)
{
    ARRAY_EACH(sums, &heaps->sums) {
        if (sums->thread == NO_ID || !passes_filters(model, sums))
            continue;
        ThreadStats *thread = &model_thread(model, sums->thread)->stats;
        uint64_t start_ns = heaps->pools.items[sums->pool].plot.items[0].time_ns;
        thread->first_ns = MIN(thread->first_ns, MAX(thread->last_ns, start_ns));
        thread->last_ns = MAX(thread->last_ns, thread->first_ns);
    }
}

static FunctionNote *note_of(Builder *builder, FunctionId function)
{
    ARRAY_EXTEND(&builder->notes, (size_t)function + 1);
    return &builder->notes.items[function];
}

/* The runtime does not see the entry to one that is linked into the program. */
static bool is_allocator(const Function *function)
{
    return string_starts_with(function->name, "operator new");
}

static void list_path(Builder *builder, uint32_t innermost)
{
    static const Function lost = {.name = LOST_CALLERS_NAME, .kind = FUNCTION_SYNTHETIC};
    Samples *stacks = &builder->heaps->stacks;
    Catalog *catalog = stacks->catalog;
    const FrameMeaning *meaning = samples_meaning(stacks, innermost);
    builder->path.count = 0;
    builder->via = NULL;
    builder->frame = NO_ID;
    for (uint32_t at = meaning->shown, caller; at != NO_ID; at = caller) {
        const FrameMeaning *shown = &stacks->frames.items[at].meaning;
        FunctionId id = catalog_site(catalog, shown->site)->function;
        const Function *function = catalog_function(catalog, id);
        caller = shown->caller;
        builder->frame = builder->path.count ? builder->frame : at;
        if (builder->path.count || caller == NO_ID ||
            (function->kind != FUNCTION_LIBRARY && !is_allocator(function)))
            ARRAY_PUSH(&builder->path, id);
        else if (!is_allocator(function))
            builder->via = function->name;
    }
    if (!builder->path.count || meaning->has_lost_callers)
        ARRAY_PUSH(&builder->path,
                   catalog_site(catalog, catalog_named_site(catalog, &lost))->function);
    for (size_t low = 0, high = builder->path.count; low + 1 < high; low++, high--) {
        FunctionId inner = builder->path.items[low];
        builder->path.items[low] = builder->path.items[high - 1];
        builder->path.items[high - 1] = inner;
    }
}

static void add_blocks(Blocks *sum, Blocks more)
{
    sum->blocks += more.blocks;
    sum->bytes += more.bytes;
}

static void add_heap_amounts(HeapAmounts *sum, const HeapAmounts *more)
{
    add_blocks(&sum->allocated, more->allocated);
    add_blocks(&sum->at_peak, more->at_peak);
    add_blocks(&sum->at_end, more->at_end);
}

static uint32_t call_of_path(Builder *builder)
{
    MemoryStats *memory = &builder->profile->memory;
    uint32_t call = NO_ID;
    ARRAY_EACH(function, &builder->path) {
        uint32_t caller = call;
        call = id_map_get(&builder->call_of_pair, id_pair(caller, *function));
        if (call != NO_ID)
            continue;
        call = (uint32_t)memory->calls.count;
        id_map_put(&builder->call_of_pair, id_pair(caller, *function), call);
        ARRAY_PUSH(
            &memory->calls,
            (HeapCall){caller, *function, catalog_function(builder->model->catalog, *function)});
    }
    return call;
}

static HeapLine *line_of_path(Builder *builder)
{
    MemoryStats *memory = &builder->profile->memory;
    Samples *stacks = &builder->heaps->stacks;
    HeapLine line = {*ARRAY_LAST(&builder->path), {"", "", 0}};
    const Function *function = catalog_function(stacks->catalog, line.function);
    const SampleFrame *frame =
        function->kind == FUNCTION_CODE ? &stacks->frames.items[builder->frame] : NULL;
    uint64_t key = hash_number(line.function) + (frame ? frame->address : 0);
    uint32_t index = id_map_get(&builder->line_of_address, key);
    if (index != NO_ID)
        return &memory->lines.items[index];
    ModuleId module = frame ? samples_module(stacks, frame->module) : NO_ID;
    const char *inlined;
    if (frame &&
        catalog_line_before(stacks->catalog, module, frame->address, &line.line, &inlined) &&
        !string_equal(inlined, function->name))
        catalog_leave_inlined_code(stacks->catalog, module, frame->address, &line.line);
    id_map_put(&builder->line_of_address, key, (uint32_t)memory->lines.count);
    ARRAY_PUSH(&memory->lines, line);
    return ARRAY_LAST(&memory->lines);
}

static void add_to_pool(Builder *builder, const HeapSums *sums, SourceLine line)
{
    HeapStats *heap = &builder->profile->memory.heaps.items[sums->pool];
    uint32_t call = call_of_path(builder);
    uint64_t key =
        hash_string(hash_number(id_pair(call, line.line)), builder->via ? builder->via : "");
    uint32_t index = id_map_get(&builder->path_indexes[sums->pool], key);
    if (index == NO_ID) {
        index = (uint32_t)heap->paths.count;
        id_map_put(&builder->path_indexes[sums->pool], key, index);
        ARRAY_PUSH(&heap->paths, (HeapPath){call, line, builder->via});
    }
    add_heap_amounts(&heap->paths.items[index].amounts, &sums->amounts);
}

static MarkedSums *marked_sums_of(Builder *builder, FunctionId id)
{
    Profile *profile = builder->profile;
    while (profile->functions.count <= id)
        ARRAY_PUSH(&profile->functions,
                   (FunctionStats){.marked = &no_marked_sums, .detail = &no_call_detail});
    FunctionStats *stats = &profile->functions.items[id];
    if (!stats->identity) {
        stats->identity = catalog_function(builder->model->catalog, id);
        stats->timing = TIMING_SAMPLED;
    }
    if (stats->marked == &no_marked_sums)
        stats->marked = NEW(MarkedSums);
    return (MarkedSums *)stats->marked;
}

static void add_to_functions(Builder *builder, uint32_t number, const Amounts *amounts)
{
    ARRAY_EACH(function, &builder->path) {
        FunctionNote *note = note_of(builder, *function);
        if (note->last_sums != number)
            amounts_add(&marked_sums_of(builder, *function)->incl, amounts);
        note->last_sums = number;
    }
    amounts_add(&marked_sums_of(builder, *ARRAY_LAST(&builder->path))->self, amounts);
}

/* A stack does not show zones and inlined calls, so what they call is found from their caller too.
 */
static void index_tree(Builder *builder)
{
    const Profile *profile = builder->profile;
    ARRAY_EACH(link, &builder->model->links)
        if (link->site != NO_ID && catalog_site(builder->model->catalog, link->site)->is_inlined)
            note_of(builder, link->callee)->has_no_frame = true;
    for (FunctionId id = 0; id < profile->functions.count; id++) {
        const Function *identity = profile->functions.items[id].identity;
        note_of(builder, id)->was_in_profile = identity != NULL;
        note_of(builder, id)->has_no_frame |= identity && identity->kind == FUNCTION_ZONE;
    }
    NodeId *hosts = memory_alloc(profile->nodes.count, sizeof *hosts);
    for (NodeId id = ROOT_NODE + 1; id < profile->nodes.count; id++) {
        const PathNode *node = &profile->nodes.items[id];
        bool has_frame = node->function == NO_ID || !note_of(builder, node->function)->has_no_frame;
        hosts[id] = has_frame ? id : hosts[node->parent];
        id_map_put(&builder->node_of_call, id_pair(node->parent, node->function), id);
        if (hosts[node->parent] == node->parent)
            continue;
        /* Under two zones, it is not known in which of them the call was made. */
        uint64_t key = id_pair(hosts[node->parent], node->function);
        bool is_first = id_map_get(&builder->node_past_frameless, key) == NO_ID;
        id_map_put(&builder->node_past_frameless, key, is_first ? id : ROOT_NODE);
    }
    free(hosts);
}

/* NO_ID if the tree has no such call. */
static NodeId known_child(const Builder *builder, NodeId parent, FunctionId function)
{
    NodeId node = id_map_get(&builder->node_of_call, id_pair(parent, function));
    if (node == NO_ID)
        node = id_map_get(&builder->node_past_frameless, id_pair(parent, function));
    return node == ROOT_NODE ? NO_ID : node;
}

/* Functions without hooks are passed over where the tree goes on without them. */
static NodeId follow_path(Builder *builder, NodeId node)
{
    const FunctionId *end = builder->path.items + builder->path.count;
    for (const FunctionId *at = builder->path.items, *next; at < end; at++) {
        for (next = at; next + 1 < end && !note_of(builder, *next)->was_in_profile;)
            next++;
        if (known_child(builder, node, *at) == NO_ID && known_child(builder, node, *next) != NO_ID)
            at = next;
        NodeId child = known_child(builder, node, *at);
        if (child == NO_ID) {
            child = (NodeId)builder->profile->nodes.count;
            id_map_put(&builder->node_of_call, id_pair(node, *at), child);
            ARRAY_PUSH(&builder->profile->nodes, (PathNode){node, *at});
        }
        node = child;
    }
    return node;
}

static void add_to_tree(Builder *builder, const HeapSums *sums, const Amounts *amounts)
{
    Profile *profile = builder->profile;
    uint32_t index = id_map_get(&builder->thread_index, sums->thread);
    ThreadStats *thread = index == NO_ID ? NULL : &profile->threads.items[index];
    if (thread)
        amounts_add(&thread->amounts, amounts);
    if (!(profile->info.capabilities & CAN_SHOW_PATHS))
        return;
    NodeId node = follow_path(builder, thread && thread->node != NO_ID ? thread->node : ROOT_NODE);
    for (Measure measure = 0; measure < MEASURE_COUNTER; measure++) {
        if (!measure_spec(measure)->is_of_memory)
            continue;
        ARRAY_EXTEND(&profile->path_amounts[measure], (size_t)node + 1);
        profile->path_amounts[measure].items[node] += amounts->of[measure];
    }
}

/* A pool's blocks lie in those of the heap, so only one of the two counts as live. */
static Amounts measures_of(const Builder *builder, const HeapSums *sums)
{
    const HeapPool *pool = &builder->heaps->pools.items[sums->pool];
    bool is_live = !pool->is_marked || !builder->has_heap[pool->process];
    Amounts amounts = {0};
    amounts.of[MEASURE_ALLOCS] = sums->amounts.allocated.blocks;
    amounts.of[MEASURE_ALLOC_BYTES] = sums->amounts.allocated.bytes;
    amounts.of[MEASURE_PEAK_BYTES] = is_live ? sums->amounts.at_peak.bytes : 0;
    amounts.of[MEASURE_EXIT_BYTES] = is_live ? sums->amounts.at_end.bytes : 0;
    return amounts;
}

static bool was_replaced_by_exec(const TraceInfo *info, uint32_t process)
{
    for (size_t later = process + 1; later < info->processes.count; later++)
        if (info->processes.items[later].pid == info->processes.items[process].pid)
            return true;
    return false;
}

static Plot plot_of_pool(const Builder *builder, const HeapPool *pool)
{
    const TraceInfo *info = &builder->profile->info;
    Text title = {0};
    if (pool->is_marked && *pool->name)
        text_addf(&title, "pool %s", pool->name);
    else
        text_add(&title, pool->is_marked ? "marked memory" : "heap");
    if (info->processes.count > 1)
        text_addf(&title, " of process %" PRIu32, info->processes.items[pool->process].pid);
    text_add(&title, was_replaced_by_exec(info, pool->process) ? " before exec" : "");
    Plot plot = {catalog_intern(builder->model->catalog, title.data, title.length),
                 {PLOT_MEMORY, .step = true, .fill = true},
                 .count = pool->plot.count};
    ARRAY_EACH(point, &pool->plot)
        ARRAY_PUSH(&plot.points, (PlotPoint){point->time_ns, (double)point->bytes});
    text_free(&title);
    return plot;
}

static void add_pools(Builder *builder)
{
    StringList *notices = &builder->profile->info.notices;
    uint64_t missed = 0;
    ARRAY_EACH(pool, &builder->heaps->pools) {
        HeapStats heap = {*pool, plot_of_pool(builder, pool)};
        heap.pool.plot = (HeapPlot){0};
        ARRAY_PUSH(&builder->profile->memory.heaps, heap);
        builder->has_heap[pool->process] |= !pool->is_marked;
        missed += pool->missed;
        if (pool->has_short_paths)
            string_list_add_once(notices, "allocations came from more call paths than the disk "
                                          "budget has room for, so later paths lack their outer "
                                          "callers; the heap's totals are exact");
    }
    if (missed)
        string_list_addf(notices,
                         "%" PRIu64 " allocations and frees were not followed: signal handlers "
                         "made them inside others, or memory ran out",
                         missed);
}

static int compare_peaks(const void *left, const void *right)
{
    const HeapStats *a = left, *b = right;
    if (a->amounts.at_peak.bytes != b->amounts.at_peak.bytes)
        return COMPARE(b->amounts.at_peak.bytes, a->amounts.at_peak.bytes);
    if (a->pool.process != b->pool.process)
        return COMPARE(a->pool.process, b->pool.process);
    return a->pool.is_marked != b->pool.is_marked ? a->pool.is_marked - b->pool.is_marked
                                                  : strcmp(a->pool.name, b->pool.name);
}

static void builder_free(Builder *builder)
{
    for (size_t i = 0; i < builder->heaps->pools.count; i++)
        id_map_free(&builder->path_indexes[i]);
    free(builder->path_indexes);
    free(builder->has_heap);
    ARRAY_FREE(&builder->path);
    ARRAY_FREE(&builder->notes);
    id_map_free(&builder->node_of_call);
    id_map_free(&builder->node_past_frameless);
    id_map_free(&builder->call_of_pair);
    id_map_free(&builder->line_of_address);
    id_map_free(&builder->thread_index);
}

void profile_add_heaps(Profile *profile, Model *model, Heaps *heaps)
{
    const ReplayOptions *options = replay_options(model->replay);
    if (!heaps->pools.count)
        return;
    if (options->from_ns || options->to_ns) {
        string_list_add(&profile->info.notices,
                        "memory is left out, since allocations are summed over the whole run; "
                        "leave out the time range to see it");
        return;
    }
    Builder builder = {model, profile, heaps};
    builder.path_indexes = memory_alloc(heaps->pools.count, sizeof *builder.path_indexes);
    builder.has_heap = memory_alloc(profile->info.processes.count, sizeof *builder.has_heap);
    for (uint32_t i = 0; i < profile->threads.count; i++)
        id_map_put(&builder.thread_index, profile->threads.items[i].id, i);
    add_pools(&builder);
    index_tree(&builder);
    for (uint32_t i = 0; i < heaps->sums.count; i++) {
        const HeapSums *sums = &heaps->sums.items[i];
        add_heap_amounts(&profile->memory.heaps.items[sums->pool].amounts, &sums->amounts);
        if (!passes_filters(model, sums))
            continue;
        list_path(&builder, sums->frame);
        HeapLine *line = line_of_path(&builder);
        add_to_pool(&builder, sums, line->line);
        if (sums->is_repeated)
            continue;
        Amounts amounts = measures_of(&builder, sums);
        amounts_add(&line->amounts, &amounts);
        add_to_functions(&builder, i + 1, &amounts);
        add_to_tree(&builder, sums, &amounts);
    }
    ARRAY_SORT(&profile->memory.heaps, compare_peaks);
    builder_free(&builder);
}

void memory_stats_free(MemoryStats *memory)
{
    ARRAY_EACH(heap, &memory->heaps) {
        ARRAY_FREE(&heap->plot.points);
        ARRAY_FREE(&heap->paths);
    }
    ARRAY_FREE(&memory->heaps);
    ARRAY_FREE(&memory->calls);
    ARRAY_FREE(&memory->lines);
}
