/* The records that say all about a process but its events. A later one replaces an earlier. */
#include "engine/base/hash.h"
#include "engine/trace/chunked/image.h"
#include "engine/trace/chunked/layout.h"
#include "engine/trace/chunked/records.h"
#include "engine/trace/decode/processes.h"
#include "engine/trace/legacy/counter_names.h"

typedef struct {
    TraceReader *reader;
    Image *image;
    Records records;
} Facts;

static const char *intern(const Facts *facts, const char *string)
{
    return catalog_intern(facts->reader->catalog, string, strlen(string));
}

static CaptureMode mode_of(const struct trace_process *fact)
{
    switch (fact->capture) {
    case TRACE_CAPTURE_SAMPLED:
        return MODE_SAMPLED;
    case TRACE_CAPTURE_BRANCHES:
        return MODE_BRANCHES;
    case TRACE_CAPTURE_TOTALS_ONLY:
        return MODE_STACKS;
    default:
        break;
    }
    switch (fact->mode) {
    case TRACE_MODE_SUMMARY:
        return MODE_SUMMARY;
    case TRACE_MODE_TREE:
        return MODE_TREE;
    case TRACE_MODE_RING:
        return MODE_RING;
    default:
        return MODE_EVENTS;
    }
}

static void take_process(Facts *facts)
{
    struct trace_process fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, PROCESS_FACT_LAYOUT))
        return;
    Image *image = facts->image;
    Process *process = &image->base;
    TraceFile *file = facts->records.file;
    file->is_essential = true;
    if (!image->home && (file->flags & TRACE_FILE_IN_PLACE)) {
        image->home = file;
        process->is_running = process_maps_file(fact.pid, file->name);
    }
    /* The copy in a snapshot is older than the one that is kept up to date. */
    if (image->home && image->home != file)
        return;
    if (!image->home && file->parsed.kind == TRACE_NAME_STREAM) {
        if (image->stream != file || fact.ending != TRACE_ENDING_UNKNOWN)
            process->is_running =
                fact.ending == TRACE_ENDING_UNKNOWN && stream_is_connected(facts->reader, file);
        image->stream = file;
    }
    if (fact.ending == TRACE_ENDING_DETACHED)
        process->is_running = false;
    if (fact.ending != process->ending || fact.stop_time != image->stop_ticks)
        reader_note_change(facts->reader, TRACE_GREW);

    const struct trace_anchor *latest = &fact.latest[fact.latest_index & 1];
    process->clock.start_ticks = fact.start.ticks;
    process->clock.start_ns = fact.start.ns;
    tick_clock_set_rate(&process->clock, subtract_or_zero(latest->ticks, fact.start.ticks),
                        subtract_or_zero(latest->ns, fact.start.ns));
    process->boot_ns = subtract_or_zero(fact.realtime_ns, fact.start.ns);
    process->is_described = true;
    process->pid = fact.pid;
    process->parent_pid = fact.parent_pid;
    process->is_forked = fact.forked_from != 0;
    process->mode = mode_of(&fact);
    process->hooks = fact.hooks & ALL_HOOK_KINDS;
    process->hook_ns = fact.hook_ps / 1000.0;
    process->ending = fact.ending;
    process->status = fact.status;
    process->end_ticks = fact.end_time;
    process->latest_ticks = latest->ticks;
    image->stop_ticks = fact.stop_time;
}

static void take_command(Facts *facts)
{
    struct trace_command fact;
    Records *records = &facts->records;
    if (!records_unpack(records, &fact, sizeof fact, "4"))
        return;
    Text line = {0};
    for (uint32_t i = 0; i < fact.count; i++) {
        size_t before = records->text;
        const char *word = records_string(records);
        if (records->text == before)
            break;
        if (i > 0)
            text_add_char(&line, ' ');
        /* An import has its command line in one piece. */
        (fact.count == 1 ? text_add : text_add_shell_word)(&line, word);
    }
    facts->image->base.command = intern(facts, text_string(&line));
    text_free(&line);
}

static void take_module(Facts *facts)
{
    struct trace_module fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, "4444 888 44 1"))
        return;
    ImageModule *module = image_module(facts->image, fact.id);
    free(module->path);
    module->path = string_copy(records_string(&facts->records));
    module->fact = fact;
    if (fact.flags & TRACE_MODULE_PROGRAM) {
        facts->image->base.program = intern(facts, module->path);
        facts->image->base.program_module =
            image_resolve_module(facts->reader, facts->image, fact.id);
    }
}

static void take_site(Facts *facts)
{
    struct trace_site fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, "44 4444 8"))
        return;
    ImageSite *site = image_site(facts->image, fact.id);
    site->fact = fact;
    if (fact.flags & TRACE_SITE_LIBRARY)
        site->library_name = intern(facts, records_string(&facts->records));
}

static void take_named_site(Facts *facts)
{
    struct trace_named_site fact;
    Records *records = &facts->records;
    if (!records_unpack(records, &fact, sizeof fact, "4"))
        return;
    const char *name = records_string(records), *function_name = records_string(records);
    Function function = {
        .name = *name ? name : function_name, .line = fact.line, .host = function_name};
    function.file = records_string(records);
    function.module = records_string(records);
    function.color = fact.color & 0xffffff;
    if (fact.flags & TRACE_SITE_ZONE)
        function.kind = FUNCTION_ZONE;
    else if (function.name[0] == '[' && string_ends_with(function.name, "]"))
        function.kind = FUNCTION_SYNTHETIC;
    image_site(facts->image, fact.id)->site = catalog_named_site(facts->reader->catalog, &function);
}

static void take_thread(Facts *facts)
{
    struct trace_thread fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, "4444 8888 44 1"))
        return;
    ImageThread *thread = image_thread(facts->image, fact.id);
    if (memcmp(&thread->fact, &fact, sizeof fact) == 0)
        return;
    reader_note_change(facts->reader, TRACE_GREW);
    thread->fact = fact;
    thread->name =
        catalog_intern(facts->reader->catalog, fact.name, strnlen(fact.name, sizeof fact.name));
    if (fact.totals_thread && fact.totals_thread != fact.id) {
        ImageThread *holder = image_thread(facts->image, fact.totals_thread);
        holder->carrier = MAX(holder->carrier, fact.id);
    }
}

/* What a notice about a counter is about, by name. NULL if that is not known. */
static const char *counter_subject(Facts *facts, const struct trace_notice *fact)
{
    if (fact->code == TRACE_NOTICE_COUNTER_FAILED || fact->code == TRACE_NOTICE_COUNTER_STUCK)
        return fact->subject < MAX_COUNTERS ? facts->image->counter_names[fact->subject] : NULL;
    if (fact->code != TRACE_NOTICE_COUNTER_SKIPPED)
        return NULL;
    Catalog *catalog = facts->reader->catalog;
    SiteId site = image_resolve_site(facts->reader, facts->image, fact->subject);
    return site == NO_ID ? NULL
                         : catalog_function(catalog, catalog_site(catalog, site)->function)->name;
}

static void take_notice(Facts *facts)
{
    struct trace_notice fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, NOTICE_FACT_LAYOUT))
        return;
    if (fact.code == TRACE_NOTICE_TIMELINE_ENDED) {
        facts->image->timeline_end = fact;
        return;
    }
    const char *text = intern(facts, records_string(&facts->records));
    const char *subject = *text ? NULL : counter_subject(facts, &fact);
    Notice notice = {fact.code, fact.subject, fact.value, subject ? subject : text};
    if (notice_list_put(&facts->image->base.notices, &notice))
        reader_note_change(facts->reader, TRACE_GREW);
}

static void take_counter(Facts *facts)
{
    struct trace_counter fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, "4444 8") || fact.slot >= MAX_COUNTERS)
        return;
    const char *name = records_string(&facts->records);
    PerfEvent fallback = counter_from_numbers(fact.type, fact.config);
    name = facts->image->counter_names[fact.slot] = intern(facts, *name ? name : fallback.name);
    reader_add_counter(facts->reader, &facts->image->base, fact.slot, name);
    TraceInfo *info = &facts->reader->info;
    info->counter_read_ns = MAX(info->counter_read_ns, fact.read_ns);
}

static void take_series(Facts *facts)
{
    struct trace_series fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, "4"))
        return;
    *image_series(facts->image, fact.id) = (ImageSeries){
        .name = intern(facts, records_string(&facts->records)),
        .is_frames = fact.kind == TRACE_SERIES_FRAMES,
        .style = {.format = fact.format <= TRACE_PLOT_WATT ? (PlotFormat)fact.format : PLOT_NUMBER,
                  .step = fact.flags & TRACE_PLOT_STEP,
                  .fill = fact.flags & TRACE_PLOT_FILL},
        .color = fact.color & 0xffffff};
}

static void take_app_info(Facts *facts)
{
    enum {
        MAX_APP_INFO = 1000
    };
    StringList *app_info = &facts->reader->info.app_info;
    if (app_info->count < MAX_APP_INFO)
        string_list_add_once(app_info, intern(facts, records_string(&facts->records)));
}

static void take_snapshot(Facts *facts)
{
    struct trace_snapshot fact;
    if (!records_unpack(&facts->records, &fact, sizeof fact, SNAPSHOT_FACT_LAYOUT) ||
        fact.number == 0)
        return;
    facts->records.file->is_essential = true;
    ImageSnapshot *snapshot = image_snapshot(facts->image, fact.number);
    if (snapshot->index != NO_ID && snapshot->fact.time != fact.time)
        reader_note_change(facts->reader, TRACE_REPLACED);
    snapshot->fact = fact;
}

static void take_counted(Facts *facts)
{
    counts_take_function(facts->image, &facts->records);
}

static void take_counts(Facts *facts)
{
    counts_take_counters(facts->reader, facts->image, &facts->records);
}

static void take_handover(Facts *facts)
{
    struct trace_handover fact;
    if (records_unpack(&facts->records, &fact, sizeof fact, "44 4444 8"))
        image_thread(facts->image, fact.thread)->handover = fact;
}

static void take_holds(Facts *facts)
{
    locks_take_holds(facts->image, &facts->records);
}

static void take_address(Facts *facts)
{
    locks_take_address(facts->image, &facts->records);
}

static void take_of_heap(Facts *facts)
{
    heap_take_fact(facts->reader, facts->image, &facts->records);
}

/* Room that the writer has set aside, and may yet turn into a notice. */
static void take_nothing(Facts *facts)
{
    (void)facts;
}

static const struct {
    void (*take)(Facts *facts);
    bool changes_in_place;
} fact_types[] = {
    [0] = {take_nothing, true},
    [TRACE_FACT_PROCESS] = {take_process, true},
    [TRACE_FACT_COMMAND] = {take_command},
    [TRACE_FACT_MODULE] = {take_module},
    [TRACE_FACT_SITE] = {take_site},
    [TRACE_FACT_NAMED_SITE] = {take_named_site},
    [TRACE_FACT_THREAD] = {take_thread, true},
    [TRACE_FACT_NOTICE] = {take_notice, true},
    [TRACE_FACT_COUNTER] = {take_counter, true},
    [TRACE_FACT_SERIES] = {take_series},
    [TRACE_FACT_APP_INFO] = {take_app_info},
    [TRACE_FACT_HANDOVER] = {take_handover},
    [TRACE_FACT_SNAPSHOT] = {take_snapshot, true},
    [TRACE_FACT_COUNTED] = {take_counted},
    [TRACE_FACT_COUNTS] = {take_counts, true},
    [TRACE_FACT_HOLDS] = {take_holds, true},
    [TRACE_FACT_ADDRESS] = {take_address},
    [TRACE_FACT_POOL] = {take_of_heap, true},
    [TRACE_FACT_HEAP_FRAME] = {take_of_heap},
    [TRACE_FACT_HEAP_SUMS] = {take_of_heap, true},
};

/* Takes the records from `from` to `to` of the payload. A range that was read before, and is as it
 * was then, is skipped. */
static void read_range(Facts *facts, const ChunkPlace *place, ChunkMemory *memory, uint32_t from,
                       uint32_t to)
{
    size_t size = to - from;
    uint64_t offset = place->offset + sizeof(struct trace_chunk) + from;
    const char *bytes = input_load(&facts->reader->folder, place->file, offset, &size);
    if (to <= memory->parsed) {
        uint64_t before = memory->signature;
        memory->signature = hash_bytes(HASH_SEED, bytes, size);
        if (memory->signature == before)
            return;
    }
    Records *records = &facts->records;
    *records = (Records){place->file, bytes, size};
    while (records_next(records)) {
        uint32_t end = from + (uint32_t)records->end;
        bool is_new = end > memory->parsed;
        memory->parsed = MAX(memory->parsed, end);
        if (records->type >= COUNT_OF(fact_types) || !fact_types[records->type].take)
            continue;
        bool changes = fact_types[records->type].changes_in_place;
        if (is_new || changes)
            fact_types[records->type].take(facts);
        if (is_new && changes) {
            if (memory->changing_to == 0)
                memory->changing_from = from + (uint32_t)records->start;
            memory->changing_to = end;
        }
    }
}

void facts_read(TraceReader *reader, Image *image, const ChunkPlace *place, ChunkMemory *memory)
{
    Facts facts = {reader, image};
    uint32_t parsed = memory->parsed;
    if (memory->changing_to)
        read_range(&facts, place, memory, memory->changing_from, memory->changing_to);
    if (place->used > parsed)
        read_range(&facts, place, memory, parsed, place->used);
    if (memory->parsed > parsed)
        reader_note_change(reader, TRACE_GREW);
}
