/* The reading half of trace_support.h. */
#include "tests/unit/trace_support.h"

#include <inttypes.h>

typedef struct {
    const Reading *reading;
    Text text;
    ThreadId thread;
} Transcript;

Catalog *catalog_for_tests(void)
{
    return catalog_create(&(SymbolOptions){.exe = "/bin/true"});
}

Reading reading_open(uint32_t snapshot)
{
    Error error = {0};
    Reading reading = {.catalog = catalog_for_tests()};
    reading.reader = trace_reader_open(&(TraceSource){"traces", snapshot}, reading.catalog, &error);
    cr_assert(reading.reader, "%s", error.message);
    reading.info = trace_reader_info(reading.reader);
    return reading;
}

void reading_close(Reading *reading)
{
    trace_reader_close(reading->reader);
    catalog_free(reading->catalog);
}

static const char *site_name(const Transcript *transcript, SiteId site)
{
    const Catalog *catalog = transcript->reading->catalog;
    const char *name = catalog_function(catalog, catalog_site(catalog, site)->function)->name;
    return string_starts_with(name, "true+") ? name + strlen("true+") : name;
}

static void note_thread(Transcript *transcript, ThreadId thread)
{
    if (thread != transcript->thread)
        text_addf(&transcript->text, " [%u]", transcript->reading->info->threads.items[thread].tid);
    transcript->thread = thread;
}

static void note_mark(Text *text, const Mark *mark)
{
    static const char *const kinds[] = {
        [MARK_COUNTERS] = "counters", [MARK_SAMPLE] = "sample",       [MARK_BLOCKED] = "blocked",
        [MARK_ZONE_VALUE] = "value",  [MARK_PREEMPTED] = "preempted", [MARK_ZONE_COLOR] = "color",
        [MARK_ZONE_NAME] = "name",    [MARK_ZONE_TEXT] = "text",      [MARK_FRAME] = "frame",
        [MARK_FRAME_BEGIN] = "begin", [MARK_FRAME_END] = "end",       [MARK_PLOT] = "plot",
        [MARK_PLOT_STYLE] = "style",  [MARK_MESSAGE] = "message"};
    text_addf(text, " %s", kinds[mark->kind]);
    if (mark->name)
        text_addf(text, "'%s'", mark->name);
    if (mark->text)
        text_addf(text, "'%.*s'", (int)mark->text_length, mark->text);
    if (mark->color)
        text_addf(text, "#%x", mark->color);
    if (mark->kind == MARK_PLOT)
        text_addf(text, "=%g", mark->number);
    else if (mark->kind == MARK_PLOT_STYLE)
        text_addf(text, "=%d%d%d", mark->style.format, mark->style.step, mark->style.fill);
    else if (mark->kind <= MARK_ZONE_VALUE)
        text_addf(text, "=%" PRIu64, mark->amount);
    if (mark->kind == MARK_SAMPLE)
        text_addf(text, "/%" PRIu64, mark->weight_ns);
}

static void note_events(void *context, const EventBatch *batch)
{
    Transcript *transcript = context;
    Text *text = &transcript->text;
    cr_assert(batch->count > 0 && batch->count <= MAX_BATCH_EVENTS);
    note_thread(transcript, batch->thread);
    for (const TraceEvent *event = batch->events; event < batch->events + batch->count; event++) {
        static const char *const signs[] = {
            [EVENT_ENTER] = "+",   [EVENT_EXIT] = "-",    [EVENT_EXIT_FUNCTION] = "-",
            [EVENT_INHERIT] = "^", [EVENT_ABANDON] = "!", [EVENT_SWITCH] = ">",
            [EVENT_GAP] = "gap"};
        if (event->kind == EVENT_MARK)
            note_mark(text, &batch->marks[event->id]);
        else if (event->kind == EVENT_EXIT || event->kind == EVENT_GAP)
            text_addf(text, " %s", signs[event->kind]);
        else if (event->kind == EVENT_ABANDON || event->kind == EVENT_SWITCH)
            text_addf(text, " %s%u", signs[event->kind], event->id);
        else
            text_addf(text, " %s%s", signs[event->kind], site_name(transcript, event->id));
        text_addf(text, "@%" PRIu64, event->time);
    }
}

static void note_function(Transcript *transcript, const FunctionTotals *function)
{
    Text *text = &transcript->text;
    text_addf(text,
              " %s(calls %" PRIu64 " open %" PRIu64 " incl %" PRIu64 " self %" PRIu64 " in %" PRIu64
              "..%" PRIu64,
              site_name(transcript, function->site), function->calls, function->unfinished,
              function->incl_ns, function->self_ns, function->min_ns, function->max_ns);
    if (function->counters.calls)
        text_addf(text, " counted %" PRIu64 "/%" PRIu64, function->counters.total[0],
                  function->counters.self[0]);
    if (function->value_count)
        text_addf(text, " values %" PRIu64 "/%" PRIu64, function->value_sum, function->valued_ns);
    text_add_char(text, ')');
}

static void note_totals(void *context, const ThreadTotals *totals)
{
    Transcript *transcript = context;
    Text *text = &transcript->text;
    note_thread(transcript, totals->thread);
    for (size_t i = 0; i < totals->function_count; i++)
        note_function(transcript, &totals->functions[i]);
    for (const PathTotals *path = totals->paths; path && path < totals->paths + totals->path_count;
         path++)
        text_addf(text, " %d>%s=%" PRIu64, (int)path->parent, site_name(transcript, path->site),
                  path->self_ns);
    for (size_t i = 0; i < totals->open_depth; i++)
        text_addf(text, " ^%s", site_name(transcript, totals->open_stack[i]));
    for (size_t i = 0; i < totals->series_count; i++)
        text_addf(text, " '%s'=%g", totals->series[i].name, totals->series[i].sum);
}

const char *reading_next(Reading *reading)
{
    Error error = {0};
    Transcript transcript = {reading, .thread = NO_ID};
    TraceConsumer consumer = {&transcript, .events = note_events, .totals = note_totals};
    cr_assert(trace_reader_read(reading->reader, &consumer, NULL, &error), "%s", error.message);
    const char *text = formatted("%s", transcript.text.length ? transcript.text.data + 1 : "");
    text_free(&transcript.text);
    return text;
}
