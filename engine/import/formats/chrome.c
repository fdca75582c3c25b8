/* Chrome's trace event JSON: a list of events, bare or as the member "traceEvents". What our own
 * export adds to them (the mode, samples, locations, unfinished calls, frames) is read back. */
#include "engine/base/hash.h"
#include "engine/import/chrome/async_pairs.h"
#include "engine/import/chrome/event.h"
#include "engine/import/chrome/slices.h"
#include "engine/import/json_reader.h"

#include <math.h>

enum {
    NS_DIGITS = 3, /* times are in microseconds */
    MAX_TEXT = 2048,
    MAX_NOTICES = 32
};

typedef struct {
    int64_t time;
    uint64_t order;
    uint32_t name;
} Beginning;

/* A thread's, in the order of the file. */
typedef struct {
    ARRAY(Beginning) open;
    int64_t time; /* of the last one */
    bool has_any;
} Edges;

typedef struct {
    Importer *importer;
    Source *source;
    ChromeEvent event;
    Spooled place; /* the event's thread and time */
    CaptureMode mode;
    int64_t origin;
    ARRAY(Edges) edges; /* by thread */
    IdMap process_names;
    Text text;
    AsyncPairs async;
    bool has_edges, has_wholes, has_async;
    bool has_tangled_edges; /* they do not nest as they stand in the file */
    uint64_t slices, marks, left_out, totals;
} Chrome;

static bool has_opening(Span opening)
{
    opening = span_trim(opening);
    if (span_is_empty(opening))
        return false;
    Span rest = span_trim((Span){opening.at + 1, opening.end});
    if (*opening.at == '[')
        return span_starts_with(rest, "{") || span_starts_with(rest, "]");
    return *opening.at == '{' && span_starts_with(rest, "\"");
}

static bool parse_time(Span text, int64_t *ns)
{
    bool is_negative = span_starts_with(text, "-");
    uint64_t size;
    if (!span_to_scaled((Span){text.at + is_negative, text.end}, NS_DIGITS, &size))
        return false;
    *ns = is_negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* Some tools give names, or numbers of 64 bits. */
static uint32_t id_from(const Text *text)
{
    uint64_t number = 0;
    if (!text->length || (span_to_scaled(span_of_text(text), 0, &number) && number <= UINT32_MAX))
        return (uint32_t)number;
    return (uint32_t)(hash_bytes(HASH_SEED, text->data, text->length) >> 33);
}

static uint32_t thread_of_event(Chrome *chrome)
{
    const Text *tid = &chrome->event.tid;
    Importer *importer = chrome->importer;
    uint32_t thread = importer_thread(importer, id_from(&chrome->event.pid), id_from(tid));
    if (tid->length && !is_digit(*tid->data) && !importer->threads.items[thread].name)
        importer->threads.items[thread].name = importer_name(importer, span_of_text(tid));
    return thread;
}

static uint64_t spool_event(Chrome *chrome, SliceEvent kind, uint32_t id, uint64_t value)
{
    Spooled event = chrome->place;
    event.kind = kind;
    event.id = id;
    event.value = value;
    return importer_spool(chrome->importer, event);
}

static Spooled keep_text(Chrome *chrome, Span text)
{
    size_t length = MIN(span_length(text), (size_t)MAX_TEXT);
    if (!length)
        return (Spooled){0};
    uint64_t position = spool_add_text(chrome->importer->spool, (Span){text.at, text.at + length});
    return (Spooled){.kind = SLICE_TEXT, .id = (uint32_t)length, .value = position};
}

/* Arguments become the text of the call, but for those that have a meaning of their own. */
static Slice slice_of_event(Chrome *chrome, SliceEvent kind, uint32_t id, uint64_t duration)
{
    const ChromeEvent *event = &chrome->event;
    Slice slice = {.event = {chrome->place.thread, 0, chrome->place.time,
                             chrome->importer->spooled++, kind, id, duration}};
    text_truncate(&chrome->text, 0);
    for (size_t i = 0; i < event->argument_count; i++) {
        Span key = span_of_text(&event->arguments[i].key);
        const Text *value = &event->arguments[i].value;
        if (span_is(key, "location") || span_is(key, "unfinished") || span_is(key, "continued"))
            continue;
        if (span_is(key, "samples"))
            span_to_scaled(span_of_text(value), 0, &slice.samples);
        text_add(&chrome->text, chrome->text.length ? " " : "");
        if (!span_is(key, "text"))
            text_addf(&chrome->text, "%s=", key.at);
        text_add(&chrome->text, text_string(value));
    }
    slice.texts[0] = keep_text(chrome, span_of_text(&chrome->text));
    return slice;
}

static uint64_t spool_slice(Chrome *chrome, SliceEvent kind, uint32_t id, uint64_t duration)
{
    Slice slice = slice_of_event(chrome, kind, id, duration);
    slice_spool(&slice, chrome->importer->spool);
    return slice.event.order;
}

/* Clang's -ftime-trace calls the reading of every header "Source". */
static bool is_header(const ChromeEvent *event)
{
    return span_is(span_of_text(&event->name), "Source");
}

/* It also ends with a sum for each name, drawn as a slice on a thread that never was. */
static bool is_total(const ChromeEvent *event)
{
    return span_starts_with(span_of_text(&event->name), "Total ") &&
           !span_is_empty(chrome_argument(event, "avg ms"));
}

/* Takes out the "bin/../" that Clang leaves in the paths of system headers. */
static void add_header_path(Text *text, Span path)
{
    size_t start = text->length, folders = 0;
    while (!span_is_empty(path)) {
        const char *slash = span_find(path, "/");
        Span part = {path.at, slash ? slash + 1 : path.end};
        path.at = part.end;
        if (folders && span_is(part, "../")) {
            const char *last = memrchr(text->data + start, '/', text->length - start - 1);
            text_truncate(text, last ? (size_t)(last + 1 - text->data) : start);
            folders--;
        } else if (!span_is(part, "./") && !(span_is(part, "/") && text->length > start)) {
            text_add_bytes(text, part.at, span_length(part));
            folders += !span_is(part, "../") && !span_is(part, "/");
        }
    }
}

static uint32_t function_of_event(Chrome *chrome)
{
    const ChromeEvent *event = &chrome->event;
    Importer *importer = chrome->importer;
    Span name = span_of_text(&event->name);
    if (is_header(event) && !span_is_empty(chrome_argument(event, "detail"))) {
        text_truncate(&chrome->text, 0);
        text_add(&chrome->text, "Source ");
        add_header_path(&chrome->text, chrome_argument(event, "detail"));
        name = span_of_text(&chrome->text);
    }
    chrome->slices++;
    return importer_function(importer, importer_name(importer, name),
                             importer_name(importer, chrome_argument(event, "location")),
                             span_is(span_of_text(&event->category), "zone"));
}

static void take_beginning(Chrome *chrome, Edges *edges)
{
    uint32_t function = function_of_event(chrome);
    uint64_t order = spool_slice(chrome, SLICE_BEGIN, function, 0);
    if (edges->open.count < IMPORT_MAX_DEPTH)
        ARRAY_PUSH(&edges->open, (Beginning){chrome->place.time, order,
                                             chrome->importer->functions.items[function].name});
}

/* Only its end says that a slice continues an earlier call. */
static void take_end(Chrome *chrome, Edges *edges)
{
    const ChromeEvent *event = &chrome->event;
    const Beginning *begun = edges->open.count ? &edges->open.items[--edges->open.count] : NULL;
    uint32_t name = importer_name(chrome->importer, span_of_text(&event->name));
    chrome->has_tangled_edges |= begun && name && name != begun->name;
    spool_slice(chrome, SLICE_END, name * 2 + span_is(chrome_argument(event, "unfinished"), "1"),
                begun ? begun->order : ENDLESS);
    if (begun && span_is(chrome_argument(event, "continued"), "1"))
        spool_add(chrome->importer->spool,
                  &(Spooled){chrome->place.thread, -1, begun->time, begun->order, SLICE_CONTINUED});
}

static void take_edge(Chrome *chrome, bool is_beginning)
{
    ARRAY_EXTEND(&chrome->edges, (size_t)chrome->place.thread + 1);
    Edges *edges = &chrome->edges.items[chrome->place.thread];
    size_t before = edges->open.count;
    chrome->has_edges = true;
    chrome->has_tangled_edges |= edges->has_any && chrome->place.time < edges->time;
    edges->has_any = true;
    edges->time = chrome->place.time;
    if (is_beginning)
        take_beginning(chrome, edges);
    else
        take_end(chrome, edges);
    importer_count_open_calls(chrome->importer, before, edges->open.count);
}

/* A slice that was still running when the trace was written has no duration, or -1. */
static bool take_whole(Chrome *chrome)
{
    int64_t duration = -1;
    if (chrome->event.duration.length &&
        !parse_time(span_of_text(&chrome->event.duration), &duration))
        return false;
    chrome->has_wholes = true;
    spool_slice(chrome, SLICE_WHOLE, function_of_event(chrome),
                duration < 0 ? ENDLESS : (uint64_t)duration);
    return true;
}

/* Headers are async only because they may overlap a declaration by a token. Their time is their
 * thread's, and on a track of their own it would count twice. */
static void take_async(Chrome *chrome, bool is_beginning)
{
    const ChromeEvent *event = &chrome->event;
    bool is_on_thread = is_header(event);
    uint64_t key = hash_string(HASH_SEED, text_string(&event->category));
    key = hash_string(key, text_string(event->global_id.length ? &event->global_id : &event->id));
    key = hash_string(key, event->global_id.length ? "" : text_string(&event->pid));
    key = hash_string(key, is_on_thread ? text_string(&event->tid) : "");
    AsyncEdge edge = {.slice =
                          slice_of_event(chrome, is_on_thread ? SLICE_WHOLE : SLICE_ASYNC,
                                         is_beginning ? function_of_event(chrome) : 0, ENDLESS),
                      .key = key,
                      .name = importer_name(chrome->importer, span_of_text(&event->name)),
                      .is_beginning = is_beginning};
    edge.slice.event.rank = (int32_t)(key >> 33);
    chrome->has_wholes = true;
    chrome->has_async |= !is_on_thread;
    async_pairs_add(&chrome->async, chrome->importer, &edge);
}

static void take_counter(Chrome *chrome)
{
    const ChromeEvent *event = &chrome->event;
    for (size_t i = 0; i < event->argument_count; i++) {
        const char *key = text_string(&event->arguments[i].key);
        const char *value = text_string(&event->arguments[i].value);
        char *end;
        double number = strtod(value, &end);
        if (end == value || *end || !isfinite(number))
            continue;
        text_truncate(&chrome->text, 0);
        text_add(&chrome->text, text_string(&event->name));
        if (!string_equal(key, "value"))
            text_addf(&chrome->text, " %s", key);
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        spool_event(chrome, SLICE_PLOT,
                    importer_name(chrome->importer, span_of_text(&chrome->text)), bits);
    }
}

static void take_mark(Chrome *chrome, char phase)
{
    Span name = span_of_text(&chrome->event.name);
    chrome->marks++;
    if (phase == 'C')
        take_counter(chrome);
    else if (phase == 'b' || phase == 'e')
        spool_event(chrome, phase == 'b' ? SLICE_FRAME_BEGIN : SLICE_FRAME_END,
                    span_is(name, "Frame") ? NO_NAME : importer_name(chrome->importer, name), 0);
    else if (!span_is_empty(name)) {
        Spooled text = keep_text(chrome, name);
        spool_event(chrome, SLICE_MESSAGE, text.id, text.value);
    }
}

static void take_metadata(Chrome *chrome)
{
    Importer *importer = chrome->importer;
    Span kind = span_of_text(&chrome->event.name), name = chrome_argument(&chrome->event, "name");
    if (span_is(kind, "thread_name")) {
        uint32_t thread = thread_of_event(chrome);
        importer->threads.items[thread].name = importer_name(importer, name);
    } else if (span_is(kind, "process_name") && chrome->process_names.count < IMPORT_MAX_THREADS) {
        id_map_put(&chrome->process_names, id_from(&chrome->event.pid),
                   importer_name(importer, name));
    }
}

/* False if it lacks what its kind needs. */
static bool take_event(Chrome *chrome)
{
    const ChromeEvent *event = &chrome->event;
    if (event->phase.length != 1)
        return false;
    char phase = *event->phase.data;
    if (phase == 'M') {
        take_metadata(chrome);
        return true;
    }
    bool is_frame = strchr("be", phase) && span_is(span_of_text(&event->category), "frame");
    if (phase == 'X' && is_total(event)) {
        chrome->totals++;
        return true;
    }
    if (!strchr("BEXbeSFniIRC", phase)) {
        chrome->left_out++;
        return true;
    }
    if (!parse_time(span_of_text(&event->time), &chrome->place.time))
        return false;
    chrome->place.thread = thread_of_event(chrome);
    chrome->origin = MIN(chrome->origin, chrome->place.time);
    if (phase == 'B' || phase == 'E')
        take_edge(chrome, phase == 'B');
    else if (!is_frame && strchr("beSF", phase))
        take_async(chrome, phase == 'b' || phase == 'S');
    else if (phase != 'X')
        take_mark(chrome, phase);
    else if (!take_whole(chrome))
        return false;
    chrome->importer->events = chrome->slices + chrome->marks;
    return true;
}

/* Most writers put an event on a line, so reading goes on at the next line that opens one. */
static void find_next_event(Source *source, uint64_t bad_line)
{
    if (source->line_number + 1 == bad_line)
        json_skip_line(source);
    for (int c; (c = json_peek(source)) != EOF && c != '{' && c != ']' && c != ',';)
        json_skip_line(source);
}

/* The format lets the list end without its bracket, as it does when a program is killed. */
static bool read_events(Chrome *chrome)
{
    Source *source = chrome->source;
    if (!json_take(source, '['))
        return false;
    while (!json_take(source, ']') && json_peek(source) != EOF &&
           !importer_has_failed(chrome->importer)) {
        if (json_take(source, ','))
            continue;
        uint64_t line = source->line_number + 1;
        bool is_json = chrome_event_read(&chrome->event, source);
        if (is_json && take_event(chrome))
            continue;
        importer_bad_line(chrome->importer, line,
                          span_of(is_json ? "an event without a valid ph, ts or dur"
                                          : "it is not valid JSON, or is cut off"));
        if (!is_json)
            find_next_event(source, line);
    }
    return true;
}

static bool read_notices(Chrome *chrome)
{
    while (!json_take(chrome->source, ']')) {
        if (!json_read_scalar(chrome->source, &chrome->text))
            return false;
        if (chrome->importer->result->notices.count < MAX_NOTICES)
            importer_notice(chrome->importer, "%s", text_string(&chrome->text));
        json_take(chrome->source, ',');
    }
    return true;
}

static bool read_other_data(void *context, const char *key)
{
    Chrome *chrome = context;
    if (string_equal(key, "notices") && json_take(chrome->source, '['))
        return read_notices(chrome);
    if (!string_equal(key, "mode") || json_peek(chrome->source) != '"')
        return json_skip_value(chrome->source);
    bool ok = json_read_scalar(chrome->source, &chrome->text);
    for (CaptureMode mode = MODE_SAMPLED; mode <= MODE_BRANCHES; mode++)
        if (string_equal(text_string(&chrome->text), capture_mode_name(mode)))
            chrome->mode = mode;
    return ok;
}

static bool read_top_member(void *context, const char *key)
{
    Chrome *chrome = context;
    if (string_equal(key, "traceEvents"))
        return read_events(chrome);
    if (string_equal(key, "otherData") && json_peek(chrome->source) == '{')
        return json_read_object(chrome->source, read_other_data, chrome);
    return json_skip_value(chrome->source);
}

static void read_document(Chrome *chrome)
{
    Importer *importer = chrome->importer;
    Source *source = chrome->source;
    bool ok = json_peek(source) == '[' ? read_events(chrome)
                                       : json_read_object(source, read_top_member, chrome);
    if (json_peek(source) != EOF)
        importer_bad_line(importer, source->line_number + 1,
                          span_of("it is not valid JSON, so the rest was not read"));
    else if (!ok && !importer->bad_lines)
        importer_notice(importer, "the file is cut off, so events may be missing");
}

static void name_threads_after_processes(Chrome *chrome)
{
    ARRAY_EACH(thread, &chrome->importer->threads) {
        uint32_t name = id_map_get(&chrome->process_names, thread->pid);
        if (!thread->name && name != NO_ID)
            thread->name = name;
    }
}

static void read_chrome(Importer *importer)
{
    Chrome chrome = {.importer = importer, .source = importer->source, .mode = MODE_EVENTS};
    read_document(&chrome);
    name_threads_after_processes(&chrome);
    async_pairs_finish(&chrome.async, importer);
    if (chrome.has_async || chrome.has_tangled_edges || (chrome.has_wholes && chrome.has_edges))
        slices_make_whole(importer);
    if (chrome.has_wholes || chrome.has_tangled_edges)
        slices_fit(importer);
    if (importer_open_trace(importer, chrome.mode))
        slices_write(importer, chrome.origin);
    if (chrome.left_out)
        importer_notice(importer, "left out %s of other kinds, such as flows",
                        counted(chrome.left_out, "event").text);
    if (chrome.totals)
        importer_notice(importer, "left out Clang's %s of the other slices",
                        counted(chrome.totals, "total").text);
    importer->result->summary =
        string_format("Chrome JSON: %s, %s", counted(chrome.slices, "slice").text,
                      counted(chrome.marks, "mark").text);
    ARRAY_EACH(edges, &chrome.edges)
        ARRAY_FREE(&edges->open);
    ARRAY_FREE(&chrome.edges);
    id_map_free(&chrome.process_names);
    chrome_event_free(&chrome.event);
    text_free(&chrome.text);
}

const ImportFormat import_chrome = {
    .name = "chrome",
    .hint = "Chrome JSON has B, E or X events in a list, bare or as \"traceEvents\"",
    .has_opening = has_opening,
    .read = read_chrome,
};
