/* All chunks go into one file, in a hidden folder until it is whole.
 * Facts about processes and threads come last, when their names and first times are known. */
#include "engine/trace/write/writer.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/string_pool.h"
#include "engine/trace/chunked/layout.h"
#include "engine/trace/legacy/counter_names.h"
#include "engine/trace/side_files.h"
#include "engine/trace/write/claim.h"
#include "engine/trace/write/encoder.h"
#include "engine/trace/write/output.h"

enum {
    CHUNK_WORDS = 63 << 10,       /* so that the longest event still fits a buffer of 64 K */
    MAX_BUFFERED_WORDS = 4 << 20, /* over all threads */
    MAX_BUFFERED_FACTS = 64 << 10,
    MAX_BUFFERED_WAITS = 4096,
    MAX_STRING = 16 << 10
};

typedef struct {
    const char *name, *file, *module;
    uint32_t line, color, flags, spare;
} NamedFunction;

typedef struct {
    uint64_t id;
    uint32_t pid;
    uint32_t thread_count;
    ARRAY(bool) knows_site; /* by WriterSite */
    ARRAY(bool) knows_series;
    Text facts; /* that are still to be written */
} WriterProcess;

struct WriterThread {
    TraceWriter *writer;
    WriterProcess *process;
    struct trace_thread fact;
    Encoder encoder;
    size_t counted_words; /* its part of the writer's buffered_words */
    uint64_t chunk_time;
    uint32_t sequence;
};

struct TraceWriter {
    TraceClaim claim;
    TraceOutput output;
    SwitchFile *switches;
    Error failure;
    CaptureMode mode;
    StringPool strings;
    ARRAY(NamedFunction) functions; /* site 1 is the first */
    IdMap functions_by_hash, series_by_name, processes_by_pid, threads_by_ids;
    uint32_t series_count;
    ARRAY(WriterProcess *) processes;
    ARRAY(WriterThread *) threads;
    ARRAY(WaitRecord) waits;
    size_t buffered_words;
    StringList notices, counters;
    const char *command;
    unsigned hooks;
    double hook_ns;
};

bool trace_writer_has_failed(const TraceWriter *writer)
{
    return writer->failure.kind != ERROR_NONE;
}

static void append(TraceWriter *writer, const void *bytes, size_t size)
{
    if (!trace_writer_has_failed(writer))
        trace_output_append(&writer->output, bytes, size, &writer->failure);
}

static void write_chunk(TraceWriter *writer, struct trace_chunk header, const void *payload)
{
    static const char zeros[8];
    header = chunk_header_sealed(header);
    append(writer, &header, sizeof header);
    append(writer, payload, header.used);
    append(writer, zeros, header.size - sizeof header - header.used);
}

static void flush_facts(TraceWriter *writer, WriterProcess *process)
{
    if (process->facts.length)
        write_chunk(writer,
                    (struct trace_chunk){.type = TRACE_CHUNK_FACTS,
                                         .used = (uint32_t)process->facts.length,
                                         .process = process->id},
                    process->facts.data);
    text_free(&process->facts);
}

/* `fact` is a struct that opens with a trace_record. `strings` ends in NULL. */
static void add_fact(TraceWriter *writer, WriterProcess *process, enum trace_fact_type type,
                     const void *fact, size_t size, const char *const *strings)
{
    Text *facts = &process->facts;
    size_t start = facts->length;
    text_add_bytes(facts, fact, size);
    for (; strings && *strings; strings++) {
        text_add_bytes(facts, *strings, strnlen(*strings, MAX_STRING));
        text_add_char(facts, 0);
    }
    while (facts->length % 8)
        text_add_char(facts, 0);
    struct trace_record record = {type, (uint32_t)(facts->length - start)};
    memcpy(facts->data + start, &record, sizeof record);
    if (facts->length > MAX_BUFFERED_FACTS)
        flush_facts(writer, process);
}

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void flush_words(WriterThread *thread)
{
    if (thread->encoder.words.count == 0)
        return;
    flush_facts(thread->writer, thread->process);
    write_chunk(thread->writer,
                (struct trace_chunk){
                    .type = TRACE_CHUNK_EVENTS,
                    .flags = thread->sequence == 0 ? TRACE_CHUNK_RESTART : 0,
                    .used = (uint32_t)(thread->encoder.words.count * sizeof(uint32_t)),
                    .process = thread->process->id,
                    .thread = thread->fact.id,
                    .sequence = thread->sequence,
                    .time = thread->sequence ? thread->chunk_time : thread->encoder.first_ns},
                thread->encoder.words.items);
    thread->sequence++;
    thread->chunk_time = thread->encoder.now;
    thread->encoder.words.count = 0;
}

static void flush_all_words(TraceWriter *writer)
{
    ARRAY_EACH(thread, &writer->threads) {
        flush_words(*thread);
        ARRAY_FREE(&(*thread)->encoder.words);
        (*thread)->counted_words = 0;
    }
    writer->buffered_words = 0;
}

/* Follows each event. It may write out the words of any thread. */
static void keep_within_bounds(WriterThread *thread)
{
    TraceWriter *writer = thread->writer;
    writer->buffered_words += thread->encoder.words.capacity - thread->counted_words;
    thread->counted_words = thread->encoder.words.capacity;
    if (writer->buffered_words > MAX_BUFFERED_WORDS)
        flush_all_words(writer);
    else if (thread->encoder.words.count > CHUNK_WORDS)
        flush_words(thread);
}

static void flush_waits(TraceWriter *writer)
{
    if (!writer->switches && writer->waits.count && !trace_writer_has_failed(writer))
        writer->switches = switch_file_create(writer->claim.staging, 0, &writer->failure);
    if (writer->switches && !trace_writer_has_failed(writer))
        switch_file_append(writer->switches, writer->waits.items, writer->waits.count,
                           &writer->failure);
    writer->waits.count = 0;
}

static void add_wait(TraceWriter *writer, const WaitRecord *wait)
{
    ARRAY_PUSH(&writer->waits, *wait);
    if (writer->waits.count == MAX_BUFFERED_WAITS)
        flush_waits(writer);
}

static const char *keep(TraceWriter *writer, const char *string)
{
    return string_pool_add(&writer->strings, string ? string : "");
}

WriterSite trace_writer_function(TraceWriter *writer, const Function *function)
{
    NamedFunction named = {keep(writer, function->name),
                           keep(writer, function->file),
                           keep(writer, function->module),
                           function->line,
                           function->color,
                           function->kind == FUNCTION_ZONE ? TRACE_SITE_ZONE : 0};
    for (uint64_t hash = hash_bytes(HASH_SEED, &named, sizeof named);; hash++) {
        WriterSite site = id_map_get(&writer->functions_by_hash, hash);
        if (site == NO_ID) {
            ARRAY_PUSH(&writer->functions, named);
            id_map_put(&writer->functions_by_hash, hash, (WriterSite)writer->functions.count);
            return (WriterSite)writer->functions.count;
        }
        if (memcmp(&writer->functions.items[site - 1], &named, sizeof named) == 0)
            return site;
    }
}

/* Gives the thread's process the fact, if it lacks it. */
static void use_site(WriterThread *thread, WriterSite site)
{
    WriterProcess *process = thread->process;
    if (site < process->knows_site.count && process->knows_site.items[site])
        return;
    const NamedFunction *named = &thread->writer->functions.items[site - 1];
    ARRAY_EXTEND(&process->knows_site, (size_t)site + 1);
    process->knows_site.items[site] = true;
    struct trace_named_site fact = {
        .id = site, .flags = named->flags, .line = named->line, .color = named->color};
    add_fact(thread->writer, process, TRACE_FACT_NAMED_SITE, &fact, sizeof fact,
             STRINGS(named->name, "", named->file, named->module));
}

/* Likewise. Returns the id of the series that a plot or frame mark belongs to. */
static uint32_t use_series(WriterThread *thread, const Mark *mark)
{
    TraceWriter *writer = thread->writer;
    WriterProcess *process = thread->process;
    const char *name = mark->name ? mark->name : "";
    bool is_style = mark->kind == MARK_PLOT_STYLE;
    struct trace_series fact = {.kind = is_style || mark->kind == MARK_PLOT ? TRACE_SERIES_PLOT
                                                                            : TRACE_SERIES_FRAMES};
    uint64_t key = id_pair(fact.kind, string_pool_id(&writer->strings, name, strlen(name)));
    fact.id = id_map_get(&writer->series_by_name, key);
    if (fact.id == NO_ID) {
        fact.id = ++writer->series_count;
        id_map_put(&writer->series_by_name, key, fact.id);
    }
    ARRAY_EXTEND(&process->knows_series, (size_t)fact.id + 1);
    if (is_style) {
        fact.format = mark->style.format;
        fact.flags =
            (mark->style.step ? TRACE_PLOT_STEP : 0) | (mark->style.fill ? TRACE_PLOT_FILL : 0);
        fact.color = mark->color;
    }
    if (is_style || !process->knows_series.items[fact.id])
        add_fact(writer, process, TRACE_FACT_SERIES, &fact, sizeof fact, STRINGS(name));
    process->knows_series.items[fact.id] = true;
    return fact.id;
}

static WriterProcess *find_process(TraceWriter *writer, uint32_t pid)
{
    uint32_t index = id_map_get(&writer->processes_by_pid, pid);
    if (index != NO_ID)
        return writer->processes.items[index];
    WriterProcess *process = NEW(WriterProcess);
    *process = (WriterProcess){.id = id_pair(1, pid), .pid = pid};
    id_map_put(&writer->processes_by_pid, pid, (uint32_t)writer->processes.count);
    ARRAY_PUSH(&writer->processes, process);
    return process;
}

WriterThread *trace_writer_thread(TraceWriter *writer, uint32_t pid, uint32_t tid, const char *name)
{
    uint32_t index = id_map_get(&writer->threads_by_ids, id_pair(pid, tid));
    if (index == NO_ID) {
        WriterThread *added = NEW(WriterThread);
        *added = (WriterThread){.writer = writer, .process = find_process(writer, pid)};
        added->fact.id = added->fact.totals_thread = ++added->process->thread_count;
        added->fact.tid = tid;
        index = (uint32_t)writer->threads.count;
        id_map_put(&writer->threads_by_ids, id_pair(pid, tid), index);
        ARRAY_PUSH(&writer->threads, added);
    }
    WriterThread *thread = writer->threads.items[index];
    if (name)
        strncpy(thread->fact.name, name, sizeof thread->fact.name - 1);
    return thread;
}

void trace_writer_notice(TraceWriter *writer, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    string_list_take(&writer->notices, text_take(&text));
}

void trace_writer_describe(TraceWriter *writer, const TraceOrigin *origin)
{
    writer->command = origin->command ? keep(writer, origin->command) : NULL;
    writer->hooks = origin->hooks;
    writer->hook_ns = origin->hook_ns;
    for (size_t slot = 0; slot < MAX_COUNTERS && origin->counters[slot]; slot++)
        string_list_add(&writer->counters, origin->counters[slot]);
}

void trace_write_enter(WriterThread *thread, uint64_t ns, WriterSite site)
{
    use_site(thread, site);
    encode_enter(&thread->encoder, ns, site);
    keep_within_bounds(thread);
}

void trace_write_exit(WriterThread *thread, uint64_t ns)
{
    encode_exit(&thread->encoder, ns);
    keep_within_bounds(thread);
}

void trace_write_event(WriterThread *thread, uint64_t ns, EventKind kind, uint32_t id)
{
    static const enum trace_operation operations[] = {[EVENT_ABANDON] = TRACE_OP_ABANDON,
                                                      [EVENT_INHERIT] = TRACE_OP_INHERIT,
                                                      [EVENT_SWITCH] = TRACE_OP_SWITCH};
    if (kind == EVENT_INHERIT)
        use_site(thread, id);
    encode_operation(&thread->encoder, ns, operations[kind], id);
    keep_within_bounds(thread);
}

/* The main set of frames has no name, and needs no fact. */
static bool has_series(const Mark *mark)
{
    if (mark->kind == MARK_FRAME || mark->kind == MARK_FRAME_BEGIN || mark->kind == MARK_FRAME_END)
        return mark->name && *mark->name;
    return mark->kind == MARK_PLOT || mark->kind == MARK_PLOT_STYLE;
}

void trace_write_mark(WriterThread *thread, uint64_t ns, const Mark *mark)
{
    if (mark->kind == MARK_BLOCKED || mark->kind == MARK_PREEMPTED)
        add_wait(thread->writer, &(WaitRecord){ns - MIN(ns, mark->amount), ns, thread->fact.tid,
                                               mark->kind == MARK_PREEMPTED});
    encode_mark(&thread->encoder, ns, mark, has_series(mark) ? use_series(thread, mark) : 0,
                thread->writer->counters.count);
    keep_within_bounds(thread);
}

void trace_write_end(WriterThread *thread, uint64_t ns)
{
    thread->fact.end_time = ns;
}

static uint32_t capture_of(CaptureMode mode)
{
    switch (mode) {
    case MODE_SAMPLED:
        return TRACE_CAPTURE_SAMPLED;
    case MODE_BRANCHES:
        return TRACE_CAPTURE_BRANCHES;
    case MODE_STACKS:
        return TRACE_CAPTURE_TOTALS_ONLY;
    default:
        return TRACE_CAPTURE_EXACT;
    }
}

static void describe_process(TraceWriter *writer, WriterProcess *process, uint64_t start_ns)
{
    struct trace_anchor start = {start_ns, start_ns};
    struct trace_process fact = {.pid = process->pid,
                                 .capture = capture_of(writer->mode),
                                 .hooks = writer->hooks,
                                 .start = start,
                                 .latest = {start, start},
                                 .hook_ps = (uint32_t)(writer->hook_ns * 1000)};
    add_fact(writer, process, TRACE_FACT_PROCESS, &fact, sizeof fact, NULL);
    struct trace_command command = {.count = 1};
    if (writer->command)
        add_fact(writer, process, TRACE_FACT_COMMAND, &command, sizeof command,
                 STRINGS(writer->command));
    for (uint32_t slot = 0; slot < writer->counters.count; slot++) {
        PerfEvent event = counter_from_name(writer->counters.items[slot]);
        struct trace_counter counter = {.slot = slot, .type = event.type, .config = event.config};
        add_fact(writer, process, TRACE_FACT_COUNTER, &counter, sizeof counter,
                 STRINGS(writer->counters.items[slot]));
    }
}

static void write_closing_facts(TraceWriter *writer)
{
    WriterProcess *first =
        writer->processes.count ? writer->processes.items[0] : find_process(writer, 0);
    uint64_t start_ns = UINT64_MAX;
    ARRAY_EACH(each, &writer->threads) {
        WriterThread *thread = *each;
        thread->fact.start_time = thread->encoder.first_ns;
        add_fact(writer, thread->process, TRACE_FACT_THREAD, &thread->fact, sizeof thread->fact,
                 NULL);
        if (thread->encoder.has_events)
            start_ns = MIN(start_ns, thread->fact.start_time);
    }
    ARRAY_EACH(text, &writer->notices)
        add_fact(writer, first, TRACE_FACT_NOTICE,
                 &(struct trace_notice){.code = TRACE_NOTICE_TEXT}, sizeof(struct trace_notice),
                 STRINGS(*text));
    ARRAY_EACH(process, &writer->processes) {
        describe_process(writer, *process, start_ns == UINT64_MAX ? 0 : start_ns);
        flush_facts(writer, *process);
    }
}

TraceWriter *trace_writer_open(const char *folder, CaptureMode mode, Error *error)
{
    static const struct trace_file_header header = {
        .magic = TRACE_MAGIC_EVENTS,
        .version = TRACE_VERSION,
        .event_size = sizeof(uint32_t),
        .header_size = sizeof header,
        .flags = HOST_IS_BIG_ENDIAN ? TRACE_FILE_BIG_ENDIAN : 0};
    TraceWriter *writer = NEW(TraceWriter);
    writer->mode = mode;
    if (trace_claim_open(&writer->claim, folder, CLAIM_STAGE, error) &&
        trace_output_create(&writer->output, writer->claim.staging, "trace.0.0.0.bin", error) &&
        trace_output_append(&writer->output, &header, sizeof header, error))
        return writer;
    trace_writer_discard(writer);
    return NULL;
}

bool trace_writer_finish(TraceWriter *writer, Error *error)
{
    flush_all_words(writer);
    write_closing_facts(writer);
    flush_waits(writer);
    bool ok =
        !trace_writer_has_failed(writer) && trace_claim_commit(&writer->claim, &writer->failure);
    if (!ok && error)
        *error = writer->failure;
    trace_writer_discard(writer);
    return ok;
}

void trace_writer_discard(TraceWriter *writer)
{
    if (!writer)
        return;
    trace_output_close(&writer->output);
    switch_file_close(writer->switches);
    trace_claim_close(&writer->claim);
    ARRAY_EACH(thread, &writer->threads) {
        ARRAY_FREE(&(*thread)->encoder.words);
        free(*thread);
    }
    ARRAY_EACH(process, &writer->processes) {
        ARRAY_FREE(&(*process)->knows_site);
        ARRAY_FREE(&(*process)->knows_series);
        text_free(&(*process)->facts);
        free(*process);
    }
    ARRAY_FREE(&writer->threads);
    ARRAY_FREE(&writer->processes);
    ARRAY_FREE(&writer->functions);
    ARRAY_FREE(&writer->waits);
    id_map_free(&writer->functions_by_hash);
    id_map_free(&writer->series_by_name);
    id_map_free(&writer->processes_by_pid);
    id_map_free(&writer->threads_by_ids);
    string_list_free(&writer->notices);
    string_list_free(&writer->counters);
    string_pool_free(&writer->strings);
    free(writer);
}
