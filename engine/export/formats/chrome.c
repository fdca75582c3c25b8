/* Chrome's trace event JSON, one event a line. A call is a named B and a named E event, the one
 * form that every viewer nests correctly. Arguments go on the E event, since speedscope makes
 * those of a B event part of the function's name. */
#include "engine/base/json_writer.h"
#include "engine/base/units.h"
#include "engine/export/tracks.h"
#include "engine/query/estimates.h"

#include <inttypes.h>

enum {
    VIEWER_LIMIT_MB = 250,
    EVENT_BYTES = 62, /* of a typical B or E event, without its name */
};

typedef struct {
    FILE *out;
    bool has_events;
    /* The parts of an event that repeat, formatted once. */
    ARRAY(char *) thread_members; /* by thread id */
    ARRAY(char *) name_members;   /* by FunctionId */
} Chrome;

/* printf would take most of the export's time. */
static void write_microseconds(FILE *out, uint64_t ns)
{
    char digits[24];
    char *at = digits + sizeof digits;
    for (int place = 0; place < 4 || ns; place++, ns /= 10) {
        if (place == 3)
            *--at = '.';
        *--at = (char)('0' + ns % 10);
    }
    fwrite_unlocked(at, 1, (size_t)(digits + sizeof digits - at), out);
}

static void open_event(Chrome *chrome, char phase, const ThreadTrack *thread, uint64_t ns)
{
    if (chrome->has_events)
        fputc_unlocked(',', chrome->out);
    chrome->has_events = true;
    char opening[] = "\n{\"ph\":\"?\",\"ts\":";
    opening[8] = phase;
    fwrite_unlocked(opening, 1, sizeof opening - 1, chrome->out);
    write_microseconds(chrome->out, ns);
    fputs_unlocked(chrome->thread_members.items[thread->id], chrome->out);
}

static void write_name(FILE *out, const char *name)
{
    fputs(",\"name\":", out);
    json_write_string(out, name);
}

static void close_event(FILE *out, const char *location, const SliceArgument *arguments,
                        size_t count)
{
    if (location || count) {
        JsonWriter json = {.out = out, .depth = 1, .has_items = true};
        json_begin_object(&json, "args");
        if (location)
            json_string(&json, "location", location);
        for (size_t i = 0; i < count; i++) {
            if (arguments[i].is_numeral)
                json_literal(&json, arguments[i].name, arguments[i].text);
            else if (arguments[i].text)
                json_string(&json, arguments[i].name, arguments[i].text);
            else
                json_integer(&json, arguments[i].name, arguments[i].number);
        }
        json_end_object(&json);
    }
    fputc_unlocked('}', out);
}

static void write_metadata(Chrome *chrome, const ThreadTrack *thread, const char *kind,
                           const char *name)
{
    if (!name[0])
        return;
    open_event(chrome, 'M', thread, 0);
    write_name(chrome->out, kind);
    close_event(chrome->out, NULL, &(SliceArgument){"name", name}, 1);
}

static void write_thread(void *context, const ThreadTrack *thread)
{
    Chrome *chrome = context;
    ARRAY_EXTEND(&chrome->thread_members, (size_t)thread->id + 1);
    chrome->thread_members.items[thread->id] =
        string_format(",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, thread->pid, thread->tid);
    if (thread->is_first_of_process)
        write_metadata(chrome, thread, "process_name", thread->process_name);
    write_metadata(chrome, thread, "thread_name", thread->name);
}

static char *format_name_members(const Function *function)
{
    char *members = NULL;
    size_t size;
    FILE *out = open_memstream(&members, &size);
    if (!out)
        memory_exhausted();
    write_name(out, function->name);
    if (function->kind == FUNCTION_ZONE)
        fputs(",\"cat\":\"zone\"", out);
    if (fclose(out) != 0)
        memory_exhausted();
    return members;
}

static void write_edge(Chrome *chrome, const SliceName *name, const SliceArgument *arguments,
                       size_t count)
{
    fputs_unlocked(chrome->name_members.items[name->id], chrome->out);
    close_event(chrome->out, name->has_namesake ? name->function->location : NULL, arguments,
                count);
}

static void write_begin(void *context, const ThreadTrack *thread, uint64_t ns,
                        const SliceName *name)
{
    Chrome *chrome = context;
    if (name->is_first) {
        ARRAY_EXTEND(&chrome->name_members, (size_t)name->id + 1);
        chrome->name_members.items[name->id] = format_name_members(name->function);
    }
    open_event(chrome, 'B', thread, ns);
    write_edge(chrome, name, NULL, 0);
}

static void write_end(void *context, const ThreadTrack *thread, uint64_t ns, const SliceName *name,
                      const SliceArgument *arguments, size_t count)
{
    open_event(context, 'E', thread, ns);
    write_edge(context, name, arguments, count);
}

static void write_message(void *context, const ThreadTrack *thread, uint64_t ns, const char *text,
                          const SliceArgument *arguments, size_t count)
{
    Chrome *chrome = context;
    open_event(chrome, 'i', thread, ns);
    write_name(chrome->out, text);
    fputs(",\"cat\":\"message\",\"s\":\"t\"", chrome->out);
    close_event(chrome->out, NULL, arguments, count);
}

static void write_plot(void *context, const SeriesTrack *series, uint64_t ns, double value)
{
    Chrome *chrome = context;
    open_event(chrome, 'C', series->thread, ns);
    write_name(chrome->out, series->name);
    JsonWriter json = {.out = chrome->out, .depth = 1, .has_items = true};
    json_begin_object(&json, "args");
    json_number(&json, "value", value);
    json_end_object(&json);
    fputc('}', chrome->out);
}

/* Frames do not nest with calls, so they are asynchronous events, on a track of their own. */
static void write_frame(void *context, const SeriesTrack *series, uint64_t from_ns, uint64_t to_ns)
{
    Chrome *chrome = context;
    for (int is_end = 0; is_end <= 1; is_end++) {
        open_event(chrome, is_end ? 'e' : 'b', series->thread, is_end ? to_ns : from_ns);
        write_name(chrome->out, series->name);
        fprintf(chrome->out, ",\"cat\":\"frame\",\"id2\":{\"local\":\"0x%" PRIx32 "\"}}",
                series->id + 1);
    }
}

static void write_other_data(const TraceInfo *info, FILE *out)
{
    JsonWriter json = {.out = out, .depth = 1, .has_items = true};
    json_string(&json, "displayTimeUnit", "ns");
    json_begin_object(&json, "otherData");
    json_string(&json, "mode", capture_mode_name(info->mode));
    json_strings(&json, "notices", &info->notices);
    json_strings(&json, "app_info", &info->app_info);
    json_end_object(&json);
}

static bool write_chrome(const ExportRequest *request, FILE *out, Error *error)
{
    Chrome chrome = {.out = out};
    TrackWriter writer = {.context = &chrome,
                          .thread = write_thread,
                          .begin = write_begin,
                          .end = write_end,
                          .message = write_message,
                          .plot = write_plot,
                          .frame = write_frame};
    fputs("{\"traceEvents\":[", out);
    bool ok = tracks_write(request, &writer, error);
    if (ok) {
        fputs("\n]", out);
        write_other_data(&request->profile->info, out);
        fputs("}\n", out);
    }
    ARRAY_EACH(members, &chrome.thread_members)
        free(*members);
    ARRAY_EACH(members, &chrome.name_members)
        free(*members);
    ARRAY_FREE(&chrome.thread_members);
    ARRAY_FREE(&chrome.name_members);
    return ok;
}

static char *caution_of_size(const ExportRequest *request)
{
    FunctionList functions =
        query_functions(request->profile, &(FunctionQuery){.filter = request->filter});
    uint64_t bytes = 0;
    ARRAY_EACH(id, &functions) {
        const FunctionStats *stats = profile_function(request->profile, *id);
        bytes += function_hooked_calls(stats) * 2 * (EVENT_BYTES + strlen(stats->identity->name));
    }
    ARRAY_FREE(&functions);
    if (bytes < (uint64_t)VIEWER_LIMIT_MB << 20)
        return NULL;
    return string_format("this JSON will take about %s, and viewers fail from about %d MB; use "
                         "--format perfetto, or narrow it with --from, --to or --filter",
                         format_bytes(bytes).text, VIEWER_LIMIT_MB);
}

const Exporter exporter_chrome = {
    .name = "chrome",
    .summary = "Every call as Chrome trace JSON, for Perfetto and speedscope",
    .needs = CAN_SHOW_TIMELINE,
    .caution = caution_of_size,
    .write = write_chrome,
};
