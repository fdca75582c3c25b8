#include "engine/query/heaps.h"

#include "engine/base/files.h"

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

void describe_heap_calls(Text *text, const Profile *profile, const ShortNames *names, uint32_t call,
                         size_t most)
{
    const HeapCall *calls = profile->memory.calls.items;
    for (; call != NO_ID && most--; call = calls[call].caller)
        text_addf(text, " < %s", name_of(names, &calls[call]));
    text_add(text, call == NO_ID ? "" : " < ...");
}

void describe_heap_path(Text *text, const Profile *profile, const ShortNames *names,
                        const HeapPath *path, size_t most_callers)
{
    const HeapCall *innermost = &profile->memory.calls.items[path->call];
    text_add(text, name_of(names, innermost));
    if (path->line.line)
        text_addf(text, " (%s)", path_base_name(path->line.location));
    if (path->via) {
        char *via = name_shortened(path->via);
        text_addf(text, " [in %s]", via);
        free(via);
    }
    describe_heap_calls(text, profile, names, innermost->caller, most_callers);
}

uint32_t heap_path_parting(const Profile *profile, const HeapPath *path, const HeapPath *other)
{
    const HeapCall *calls = profile->memory.calls.items;
    uint32_t at = path->call;
    if (path->line.line != other->line.line || path->via != other->via)
        return at;
    for (uint32_t beside = other->call; beside != NO_ID && calls[at].caller != NO_ID &&
                                        calls[at].function == calls[beside].function;
         beside = calls[beside].caller)
        at = calls[at].caller;
    return at;
}

char *heap_summary(const Profile *profile, const HeapStats *heap, Figure (*format)(uint64_t count))
{
    const HeapAmounts *amounts = &heap->amounts;
    if (!amounts->allocated.blocks)
        return string_copy("no allocations");
    return string_format(
        "%s allocation%s of %s in all; peak %s at %s; %s in %s block%s %s",
        format(amounts->allocated.blocks).text, amounts->allocated.blocks == 1 ? "" : "s",
        format_bytes(amounts->allocated.bytes).text, format_bytes(amounts->at_peak.bytes).text,
        format_duration(heap->pool.peak_ns).text, format_bytes(amounts->at_end.bytes).text,
        format(amounts->at_end.blocks).text, amounts->at_end.blocks == 1 ? "" : "s",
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
