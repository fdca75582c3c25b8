/* The facts about memory: runtime/format/heap.h. They are kept as they come, and get their names
 * only when a profile asks for them. */
#include "engine/base/files.h"
#include "engine/trace/chunked/image.h"
#include "runtime/format/heap.h"

enum {
    LOST_CALLERS_FRAME = 0,
    MAX_POINT_SHIFT = 52
};

struct ImageHeap {
    ID_TABLE(struct trace_pool) pools;
    ID_TABLE(struct trace_heap_sums) sums;
    ARRAY(struct trace_heap_frame) new_frames;
    IdMap shown_frames, shown_modules; /* from their ids to their places in the stacks */
};

static ImageHeap *heap_of(Image *image)
{
    if (!image->heap)
        image->heap = NEW(ImageHeap);
    return image->heap;
}

/* A snapshot's copy of a fact may be read after the fact itself, so only a later state is taken. */
#define KEEP_LATEST(reader, table, fact, age_of)                                                   \
    do {                                                                                           \
        uint32_t at = id_map_get(&(table)->by_id, (fact).id);                                      \
        if (at == NO_ID) {                                                                         \
            id_map_put(&(table)->by_id, (fact).id, (uint32_t)(table)->all.count);                  \
            ARRAY_PUSH(&(table)->all, fact);                                                       \
        } else if (age_of(&(fact)) > age_of(&(table)->all.items[at])) {                            \
            (table)->all.items[at] = fact;                                                         \
            reader_note_change(reader, TRACE_GREW);                                                \
        }                                                                                          \
    } while (0)

static uint64_t age_of_sums(const struct trace_heap_sums *fact)
{
    return fact->blocks + fact->freed_blocks;
}

static uint64_t age_of_pool(const struct trace_pool *fact)
{
    return fact->last_time + fact->peak_number + fact->missed + fact->flags;
}

static void take_pool(TraceReader *reader, Image *image, Records *records)
{
    struct trace_pool fact;
    if (!records_unpack(records, &fact, sizeof fact, "4444 8888888 44 8"))
        return;
    memcpy(fact.name, records->bytes + records->start + offsetof(struct trace_pool, name),
           sizeof fact.name);
    KEEP_LATEST(reader, &heap_of(image)->pools, fact, age_of_pool);
}

void heap_take_fact(TraceReader *reader, Image *image, Records *records)
{
    struct trace_heap_frame frame;
    struct trace_heap_sums sums;
    if (records->type == TRACE_FACT_POOL)
        take_pool(reader, image, records);
    else if (records->type == TRACE_FACT_HEAP_FRAME &&
             records_unpack(records, &frame, sizeof frame, "44 4444 8"))
        ARRAY_PUSH(&heap_of(image)->new_frames, frame);
    else if (records->type == TRACE_FACT_HEAP_SUMS &&
             records_unpack(records, &sums, sizeof sums, "44 444444 8"))
        KEEP_LATEST(reader, &heap_of(image)->sums, sums, age_of_sums);
}

static uint32_t shown_module(TraceReader *reader, Image *image, uint32_t id, Samples *stacks)
{
    uint32_t index = id ? id_map_get(&image->heap->shown_modules, id) : MODULE_UNKNOWN_CODE;
    if (index != NO_ID)
        return index;
    ModuleId resolved = image_resolve_module(reader, image, id);
    const ImageModule *module = image_module(image, id);
    const char *path = module->path ? module->path : "";
    index = (uint32_t)stacks->modules.count;
    ARRAY_PUSH(&stacks->modules,
               (SampleModule){.path = catalog_intern(reader->catalog, path, strlen(path)),
                              .id = resolved,
                              .is_sought = true,
                              .is_program = module->fact.flags & TRACE_MODULE_PROGRAM});
    id_map_put(&image->heap->shown_modules, id, index);
    return index;
}

static uint32_t shown_frame(const ImageHeap *heap, uint32_t id)
{
    uint32_t index = id_map_get(&heap->shown_frames, id);
    return index == NO_ID ? LOST_CALLERS_FRAME : index;
}

static bool is_in_loader(const Samples *stacks, const SampleFrame *frame)
{
    return string_starts_with(path_base_name(stacks->modules.items[frame->module].path), "ld-");
}

static void show_frames(TraceReader *reader, Image *image, Samples *stacks)
{
    ImageHeap *heap = image->heap;
    ARRAY_EACH(fact, &heap->new_frames) {
        if (id_map_get(&heap->shown_frames, fact->id) != NO_ID)
            continue;
        SampleFrame frame = {fact->address, fact->caller ? shown_frame(heap, fact->caller) : NO_ID,
                             shown_module(reader, image, fact->module, stacks)};
        /* The loader's entry, which runs the libraries' constructors, has no unwind table. */
        if (frame.caller == LOST_CALLERS_FRAME && is_in_loader(stacks, &frame))
            frame.caller = NO_ID;
        id_map_put(&heap->shown_frames, fact->id, (uint32_t)stacks->frames.count);
        ARRAY_PUSH(&stacks->frames, frame);
    }
    ARRAY_FREE(&heap->new_frames);
}

static HeapPool show_pool(TraceReader *reader, const Image *image, const struct trace_pool *fact)
{
    const TickClock *clock = &image->base.clock;
    HeapPool pool = {
        .name = catalog_intern(reader->catalog, fact->name, strnlen(fact->name, sizeof fact->name)),
        .is_marked = fact->flags & TRACE_POOL_MARKED,
        .has_short_paths = fact->flags & TRACE_POOL_SHORT_PATHS,
        .process = image->base.index,
        .peak_ns = tick_clock_time(clock, MAX(fact->peak_time, fact->start_time)),
        .missed = fact->missed};
    unsigned shift = MIN(fact->point_shift, (uint32_t)MAX_POINT_SHIFT);
    for (uint64_t i = 0; i < MIN(fact->point_count, (uint32_t)TRACE_POOL_POINTS); i++)
        if (i == 0 || fact->points[i] != fact->points[i - 1])
            ARRAY_PUSH(&pool.plot,
                       (HeapPoint){tick_clock_time(clock, fact->start_time + (i << shift)),
                                   fact->points[i]});
    ARRAY_PUSH(&pool.plot, (HeapPoint){tick_clock_time(clock, fact->last_time), fact->live_bytes});
    return pool;
}

static HeapAmounts amounts_of(const struct trace_heap_sums *fact, const struct trace_pool *pool)
{
    Blocks live = {subtract_or_zero(fact->blocks, fact->freed_blocks),
                   subtract_or_zero(fact->bytes, fact->freed_bytes)};
    Blocks noted = {fact->peak_blocks, fact->peak_bytes};
    return (HeapAmounts){
        {fact->blocks, fact->bytes}, fact->peak_number >= pool->peak_number ? noted : live, live};
}

/* What a system library takes for good while it is loaded, as libstdc++ does for exceptions. It is
 * no leak, and the runtime of a rebuilt program starts too late to see it. */
static bool is_reserve(Samples *stacks, const struct trace_heap_sums *fact, uint32_t frame)
{
    if (fact->freed_blocks || samples_meaning(stacks, frame)->is_in_program)
        return false;
    while (stacks->frames.items[frame].caller != NO_ID)
        frame = stacks->frames.items[frame].caller;
    return is_in_loader(stacks, &stacks->frames.items[frame]);
}

static void show_heap(TraceReader *reader, Image *image, Heaps *heaps)
{
    const ImageHeap *heap = image->heap;
    uint32_t first_pool = (uint32_t)heaps->pools.count;
    ThreadId first_thread = image->threads.all.count ? image->threads.all.items[0]->thread : NO_ID;
    show_frames(reader, image, &heaps->stacks);
    ARRAY_EACH(fact, &heap->pools.all)
        ARRAY_PUSH(&heaps->pools, show_pool(reader, image, fact));
    ARRAY_EACH(fact, &heap->sums.all) {
        uint32_t pool = id_map_get(&heap->pools.by_id, fact->pool);
        const ImageThread *thread = fact->thread ? image_find_thread(image, fact->thread) : NULL;
        uint32_t frame = shown_frame(heap, fact->frame);
        if (pool == NO_ID || !fact->blocks)
            continue;
        if (is_reserve(&heaps->stacks, fact, frame)) {
            ARRAY_EACH(point, &heaps->pools.items[first_pool + pool].plot)
                point->bytes = subtract_or_zero(point->bytes, fact->bytes);
            continue;
        }
        ARRAY_PUSH(&heaps->sums,
                   (HeapSums){first_pool + pool, frame, thread ? thread->thread : first_thread,
                              !thread, fact->flags & TRACE_SUMS_REPEATED,
                              amounts_of(fact, &heap->pools.all.items[pool])});
    }
}

static void forget_figures(Heaps *heaps)
{
    ARRAY_EACH(pool, &heaps->pools)
        ARRAY_FREE(&pool->plot);
    ARRAY_FREE(&heaps->pools);
    ARRAY_FREE(&heaps->sums);
}

Heaps *chunked_heaps(TraceReader *reader)
{
    Heaps *heaps = &reader->chunked->heaps;
    Samples *stacks = &heaps->stacks;
    if (!stacks->catalog) {
        stacks->catalog = reader->catalog;
        while (stacks->modules.count < FIRST_RECORDED_MODULE)
            ARRAY_PUSH(&stacks->modules, (SampleModule){.path = "", .id = NO_ID});
        ARRAY_PUSH(&stacks->frames, (SampleFrame){0, NO_ID, MODULE_LOST_CALLERS});
    }
    forget_figures(heaps);
    samples_note_counted(stacks, &reader->info);
    samples_note_inlined(stacks);
    ARRAY_EACH(image, &reader->chunked->images.all)
        if ((*image)->heap && process_is_admitted(&(*image)->base))
            show_heap(reader, *image, heaps);
    return heaps;
}

void heap_free_all(ChunkedReader *chunked)
{
    ARRAY_EACH(image, &chunked->images.all) {
        ImageHeap *heap = (*image)->heap;
        if (!heap)
            continue;
        FREE_TABLE(&heap->pools);
        FREE_TABLE(&heap->sums);
        ARRAY_FREE(&heap->new_frames);
        id_map_free(&heap->shown_frames);
        id_map_free(&heap->shown_modules);
        free(heap);
    }
    forget_figures(&chunked->heaps);
    ARRAY_FREE(&chunked->heaps.stacks.modules);
    ARRAY_FREE(&chunked->heaps.stacks.frames);
    id_map_free(&chunked->heaps.stacks.counted_by_name);
}
