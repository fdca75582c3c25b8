#include "engine/query/heaps.h"

#include "engine/base/files.h"

#include <inttypes.h>

typedef struct {
    uint64_t size;
    const HeapPath *path;
} SizedPath;

Blocks heap_blocks(const HeapAmounts *amounts, HeapView view)
{
    return view == HEAP_AT_PEAK   ? amounts->at_peak
           : view == HEAP_AT_EXIT ? amounts->at_end
                                  : amounts->allocated;
}

uint64_t heap_rank(const HeapAmounts *amounts, HeapView view)
{
    return view == HEAP_ALLOCATED ? amounts->allocated.blocks : heap_blocks(amounts, view).bytes;
}

static bool path_matches(const Profile *profile, const HeapPath *path, Regex *filter)
{
    const HeapCall *calls = profile->memory.calls.items;
    for (uint32_t at = path->call; at != NO_ID; at = calls[at].caller)
        if (regex_matches(filter, calls[at].identity->name))
            return true;
    return path->via && regex_matches(filter, path->via);
}

static int compare_sizes(const void *left, const void *right)
{
    const SizedPath *a = left, *b = right;
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->path, b->path);
}

HeapPathList query_heap_paths(const Profile *profile, const HeapStats *heap, HeapView view,
                              Regex *filter)
{
    ARRAY(SizedPath) sized = {0};
    ARRAY_EACH(path, &heap->paths)
        if (heap_blocks(&path->amounts, view).blocks && path_matches(profile, path, filter))
            ARRAY_PUSH(&sized, (SizedPath){heap_rank(&path->amounts, view), path});
    ARRAY_SORT(&sized, compare_sizes);
    HeapPathList list = {0};
    ARRAY_EACH(each, &sized)
        ARRAY_PUSH(&list, each->path);
    ARRAY_FREE(&sized);
    return list;
}

const char *heap_view_title(const Profile *profile, const HeapStats *heap, HeapView view)
{
    if (view != HEAP_AT_EXIT)
        return view == HEAP_AT_PEAK ? "live at the peak" : "allocated";
    return profile->info.processes.items[heap->pool.process].is_running ? "live now"
                                                                        : "live at exit";
}

static const char *name_of(const ShortNames *names, const HeapCall *call)
{
    const char *name = short_name(names, call->function);
    return *name ? name : call->identity->name;
}

void describe_heap_path(Text *text, const Profile *profile, const ShortNames *names,
                        const HeapPath *path, size_t most_callers)
{
    const HeapCall *calls = profile->memory.calls.items;
    text_add(text, name_of(names, &calls[path->call]));
    if (path->line.line)
        text_addf(text, " (%s)", path_base_name(path->line.location));
    if (path->via) {
        char *via = name_shortened(path->via);
        text_addf(text, " [in %s]", via);
        free(via);
    }
    uint32_t at = calls[path->call].caller;
    for (; at != NO_ID && most_callers--; at = calls[at].caller)
        text_addf(text, " < %s", name_of(names, &calls[at]));
    text_add(text, at == NO_ID ? "" : " < ...");
}

char *heap_summary(const Profile *profile, const HeapStats *heap)
{
    const HeapAmounts *amounts = &heap->amounts;
    if (!amounts->allocated.blocks)
        return string_copy("no allocations");
    return string_format(
        "%" PRIu64 " allocation%s of %s in all; peak %s at %s; %s in %" PRIu64 " block%s %s",
        amounts->allocated.blocks, amounts->allocated.blocks == 1 ? "" : "s",
        format_bytes(amounts->allocated.bytes).text, format_bytes(amounts->at_peak.bytes).text,
        format_duration(heap->pool.peak_ns).text, format_bytes(amounts->at_end.bytes).text,
        amounts->at_end.blocks, amounts->at_end.blocks == 1 ? "" : "s",
        heap_view_title(profile, heap, HEAP_AT_EXIT));
}

uint64_t heap_end_ns(const Profile *profile, const HeapStats *heap)
{
    uint64_t end_ns = ARRAY_LAST(&heap->plot.points)->time_ns;
    ARRAY_EACH(thread, &profile->threads)
        if (profile->info.threads.items[thread->id].process == heap->pool.process)
            end_ns = MAX(end_ns, thread->last_ns);
    return end_ns;
}

void heap_plot_columns(const Profile *profile, const HeapStats *heap, double *columns, size_t count)
{
    const Plot *plot = &heap->plot;
    uint64_t end_ns = heap_end_ns(profile, heap) + 1;
    memset(columns, 0, count * sizeof *columns);
    ARRAY_EACH(point, &plot->points) {
        uint64_t until_ns = point == ARRAY_LAST(&plot->points) ? end_ns : point[1].time_ns;
        size_t first = (size_t)(share_of(MIN(point->time_ns, end_ns), end_ns) * (double)count);
        size_t last = (size_t)(share_of(MIN(until_ns, end_ns), end_ns) * (double)count);
        for (size_t i = first; i <= last && i < count; i++)
            columns[i] = MAX(columns[i], point->value);
    }
}
