#include "engine/export/heap_report.h"

#include "engine/query/heaps.h"

#include <inttypes.h>

enum {
    PLOT_WIDTH = 64,
    PLOT_HEIGHT = 5,
    HEAPS_IN_FULL = 4, /* the rest get a line each */
    PATHS_IN_TEXT = 10,
    CALLERS_IN_TEXT = 8,
    PATHS_IN_JSON = 1000
};

static void write_plot(const Profile *profile, const HeapStats *heap, FILE *out)
{
    double columns[PLOT_WIDTH], peak = (double)heap->amounts.at_peak.bytes;
    heap_plot_columns(profile, heap, columns, PLOT_WIDTH);
    for (int row = PLOT_HEIGHT; row-- > 0;) {
        char line[PLOT_WIDTH];
        int length = 0;
        for (int x = 0; x < PLOT_WIDTH; x++) {
            double height = columns[x] / peak * PLOT_HEIGHT - row;
            line[x] = " .#"[(height > 0) + (height > 0.5)];
            length = height > 0 ? x + 1 : length;
        }
        fprintf(out, "%10s |%.*s\n",
                row == PLOT_HEIGHT - 1 ? format_bytes(heap->amounts.at_peak.bytes).text : "",
                length, line);
    }
    fprintf(out, "%10s  0%*s\n", "", PLOT_WIDTH - 1,
            format_duration(heap_end_ns(profile, heap)).text);
}

static void write_paths(const ExportRequest *request, const ShortNames *names,
                        const HeapStats *heap, HeapView view, FILE *out)
{
    const Profile *profile = request->profile;
    HeapPathList paths = query_heap_paths(profile, heap, view, request->filter);
    size_t count = request->top ? MIN(request->top, (size_t)PATHS_IN_TEXT) : paths.count;
    if (paths.count)
        fprintf(out, "\n== %s: %s ==\n%14s %10s  call path, innermost first\n", heap->plot.name,
                heap_view_title(profile, heap, view), "bytes", "blocks");
    for (size_t i = 0; i < MIN(count, paths.count); i++) {
        Blocks blocks = heap_blocks(&paths.items[i]->amounts, view);
        Text path = {0};
        describe_heap_path(&path, profile, names, paths.items[i], CALLERS_IN_TEXT);
        fprintf(out, "%14" PRIu64 " %10" PRIu64 "  %s\n", blocks.bytes, blocks.blocks, path.data);
        text_free(&path);
    }
    ARRAY_FREE(&paths);
}

void heaps_write_text(const ExportRequest *request, FILE *out)
{
    const Profile *profile = request->profile;
    ShortNames *names = profile->memory.heaps.count ? short_names_create(profile) : NULL;
    for (size_t i = 0; i < profile->memory.heaps.count; i++) {
        const HeapStats *heap = &profile->memory.heaps.items[i];
        const char *title = heap->plot.name;
        char *summary = heap_summary(profile, heap, format_whole);
        if (i < HEAPS_IN_FULL || !request->top) {
            fprintf(out, "\n== %s ==\n%s\n", title, summary);
            if (heap->amounts.at_peak.bytes)
                write_plot(profile, heap, out);
            write_paths(request, names, heap, HEAP_AT_PEAK, out);
            write_paths(request, names, heap, HEAP_AT_EXIT, out);
        } else if (i < HEAPS_IN_FULL + request->top) {
            fprintf(out, "%s%s: %s\n", i == HEAPS_IN_FULL ? "\n== smaller heaps ==\n" : "", title,
                    summary);
        }
        free(summary);
    }
    short_names_free(names);
}

static void write_json_path(JsonWriter *json, const Profile *profile, const HeapPath *path,
                            Blocks blocks)
{
    const HeapCall *calls = profile->memory.calls.items;
    ARRAY(const char *) names = {0};
    json_begin_object(json, NULL);
    json_string(json, "function", calls[path->call].identity->name);
    json_string(json, "location", path->line.line ? path->line.location : NULL);
    json_string(json, "via", path->via);
    json_integer(json, "bytes", blocks.bytes);
    json_integer(json, "blocks", blocks.blocks);
    for (uint32_t at = path->call; at != NO_ID; at = calls[at].caller)
        ARRAY_PUSH(&names, calls[at].identity->name);
    json_begin_array(json, "path");
    while (names.count)
        json_string(json, NULL, names.items[--names.count]);
    json_end_array(json);
    json_end_object(json);
    ARRAY_FREE(&names);
}

static void write_json_paths(JsonWriter *json, const ExportRequest *request, const HeapStats *heap,
                             HeapView view, const char *key)
{
    HeapPathList paths = query_heap_paths(request->profile, heap, view, request->filter);
    size_t count = MIN(paths.count, request->top ? request->top : (size_t)PATHS_IN_JSON);
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        write_json_path(json, request->profile, paths.items[i],
                        heap_blocks(&paths.items[i]->amounts, view));
    json_end_array(json);
    char *omitted = string_format("%s_omitted", key);
    json_integer(json, omitted, paths.count - count);
    free(omitted);
    ARRAY_FREE(&paths);
}

static void write_json_heap(JsonWriter *json, const ExportRequest *request, const HeapStats *heap)
{
    const HeapAmounts *amounts = &heap->amounts;
    json_begin_object(json, NULL);
    json_string(json, "pool", heap->pool.is_marked ? heap->pool.name : NULL);
    json_integer(json, "pid", request->profile->info.processes.items[heap->pool.process].pid);
    json_integer(json, "allocs", amounts->allocated.blocks);
    json_integer(json, "alloc_bytes", amounts->allocated.bytes);
    json_integer(json, "peak_bytes", amounts->at_peak.bytes);
    json_integer(json, "peak_blocks", amounts->at_peak.blocks);
    json_milliseconds(json, "peak_ms", heap->pool.peak_ns);
    json_integer(json, "exit_bytes", amounts->at_end.bytes);
    json_integer(json, "exit_blocks", amounts->at_end.blocks);
    write_json_paths(json, request, heap, HEAP_AT_PEAK, "at_peak");
    write_json_paths(json, request, heap, HEAP_AT_EXIT, "at_exit");
    json_begin_array(json, "plot");
    ARRAY_EACH(point, &heap->plot.points) {
        json_begin_object(json, NULL);
        json_milliseconds(json, "ms", point->time_ns);
        json_integer(json, "bytes", (uint64_t)point->value);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void heaps_write_json(const ExportRequest *request, JsonWriter *json)
{
    const Profile *profile = request->profile;
    if (!profile->memory.heaps.count)
        return;
    for (Measure measure = 0; measure < MEASURE_COUNTER; measure++)
        if (measure_spec(measure)->is_of_memory)
            json_integer(json, measure_spec(measure)->self_key, profile_total(profile, measure));
    json_begin_array(json, "heaps");
    ARRAY_EACH(heap, &profile->memory.heaps)
        write_json_heap(json, request, heap);
    json_end_array(json);
}
