/* Event files of versions 1 and 2: fixed records, of one thread or, in a stream, of several. */
#include "engine/trace/decode/bytes.h"
#include "engine/trace/legacy/process.h"

enum {
    RECORDS_PER_READ = 8192,
    RECORDS_AT_AN_END = 16 /* enough for the markers that open or close a file */
};

/* `count` becomes how many there were. */
static const LegacyRecord *load_records(TraceReader *reader, TraceFile *file, uint64_t offset,
                                        size_t *count)
{
    size_t size = *count * sizeof(LegacyRecord);
    LegacyRecord *records = input_load(&reader->folder, file, offset, &size);
    *count = size / sizeof *records;
    for (size_t i = 0; file->is_swapped && i < *count; i++) {
        records[i].time = __builtin_bswap64(records[i].time);
        records[i].function = __builtin_bswap64(records[i].function);
        records[i].return_address = __builtin_bswap64(records[i].return_address);
        records[i].tid = __builtin_bswap32(records[i].tid);
    }
    return records;
}

static void take_counter_marker(TraceReader *reader, LegacyProcess *process,
                                const LegacyRecord *marker)
{
    if (marker->code == MARKER_COUNTER_EVENT)
        legacy_add_counter(reader, process, marker->subject >> 32, (uint32_t)marker->subject,
                           marker->payload);
    else if (marker->code == MARKER_COUNTER_READ_NS)
        reader->info.counter_read_ns = MAX(reader->info.counter_read_ns, marker->payload);
}

/* Version 1 has no opening anchor, and no event may come before the start of its clock. */
static void start_no_later_than(TraceReader *reader, LegacyProcess *process, uint64_t ticks)
{
    TickClock *clock = &process->base.clock;
    bool is_unset = clock->start_ticks == 0 && clock->start_ns == 0;
    if (reader->has_read && process_is_admitted(&process->base) && !is_unset)
        return;
    if (is_unset)
        clock->start_ns = tick_clock_duration(clock, ticks);
    else if (ticks < clock->start_ticks)
        clock->start_ns = subtract_or_zero(clock->start_ns,
                                           tick_clock_duration(clock, clock->start_ticks - ticks));
    else
        return;
    clock->start_ticks = ticks;
}

static void examine_start(TraceReader *reader, TraceFile *file, LegacyProcess *process)
{
    size_t count = RECORDS_AT_AN_END;
    const LegacyRecord *records = load_records(reader, file, file->header_size, &count);
    for (const LegacyRecord *record = records; record < records + count; record++) {
        if (record->kind == LEGACY_MARKER)
            take_counter_marker(reader, process, record);
        else if (record->kind == LEGACY_ENTER || record->kind == LEGACY_EXIT)
            start_no_later_than(reader, process, record->time);
    }
}

static void examine_end(TraceReader *reader, TraceFile *file, LegacyProcess *process)
{
    const LegacyHeader *header = &process->header;
    uint64_t stored = (file->size - file->header_size) / sizeof(LegacyRecord);
    size_t count = MIN(stored, (uint64_t)RECORDS_AT_AN_END);
    const LegacyRecord *records = load_records(
        reader, file, file->header_size + (stored - count) * sizeof(LegacyRecord), &count);
    for (const LegacyRecord *record = records; record < records + count; record++)
        if (record->kind == LEGACY_MARKER && record->code == MARKER_ANCHOR &&
            (header->opening.flags & TRACE_FILE_TICKS) && record->time > header->t0_ticks &&
            record->payload > header->t0_ns)
            tick_clock_set_rate(&process->base.clock, record->time - header->t0_ticks,
                                record->payload - header->t0_ns);
}

void legacy_events_examine(TraceReader *reader, TraceFile *file)
{
    if (!file->process) {
        LegacyEventHeader header = {0};
        if (file->version > 1)
            input_read(&reader->folder, file, 0, &header, sizeof header);
        if (file->is_swapped)
            swap_fields(&header, sizeof header, LEGACY_EVENT_HEADER_LAYOUT);
        legacy_process(reader, file, &header.common,
                       header.pid ? header.pid : (uint32_t)file->parsed.owner);
    }
    LegacyProcess *process = (LegacyProcess *)file->process;
    if (file->flags & TRACE_FILE_WRAPPED)
        notice_list_add_up(&process->base.notices, &(Notice){.code = TRACE_NOTICE_WRAPPED});
    file->is_cut_off = (file->size - file->header_size) % sizeof(LegacyRecord) != 0;
    if (file->position == file->header_size)
        examine_start(reader, file, process);
    examine_end(reader, file, process);
}

/* A thread's markers may restate its loss, so only the largest is sure to be true. */
static void take_wrap_marker(LegacyProcess *process, const LegacyRecord *marker)
{
    uint32_t index = id_map_get(&process->lost_events, marker->tid);
    if (index == NO_ID) {
        index = (uint32_t)process->lost_counts.count;
        id_map_put(&process->lost_events, marker->tid, index);
        ARRAY_PUSH(&process->lost_counts, 0);
    }
    uint64_t *lost = &process->lost_counts.items[index];
    uint64_t more = subtract_or_zero(marker->payload, *lost);
    *lost += more;
    notice_list_add_up(&process->base.notices,
                       &(Notice){.code = TRACE_NOTICE_WRAPPED, .value = more});
}

static void take_marker(TraceReader *reader, LegacyProcess *process, const LegacyRecord *marker)
{
    NoticeList *notices = &process->base.notices;
    Notice notice = {.code = (uint32_t)marker->code, .value = marker->payload};
    switch (marker->code) {
    case TRACE_NOTICE_BUDGET:
    case TRACE_NOTICE_LOW_SPACE:
        notice_list_put(notices, &(Notice){.code = notice.code});
        break;
    case TRACE_NOTICE_WRITE_FAILED:
    case TRACE_NOTICE_MAX_EVENTS:
        notice_list_put(notices, &notice);
        break;
    case TRACE_NOTICE_WRAPPED:
        take_wrap_marker(process, marker);
        break;
    case TRACE_NOTICE_COUNTER_SKIPPED: {
        const Site *site =
            catalog_site(reader->catalog, legacy_site(reader, process, marker->subject, 0));
        notice.text = catalog_function(reader->catalog, site->function)->name;
        notice_list_put(notices, &notice);
        break;
    }
    case MARKER_DROPPED:
        notice.code = NOTICE_DROPPED;
        notice.value = process->base.dropped_events =
            MAX(process->base.dropped_events, marker->payload);
        if (notice.value)
            notice_list_put(notices, &notice);
        break;
    case MARKER_SERVER_FULL:
        notice_list_put(notices, &(Notice){.code = TRACE_NOTICE_TEXT,
                                           .text = "the server stopped storing at its bound, so "
                                                   "later calls are missing; raise `callsight "
                                                   "serve --max-mb` or `--total-mb`"});
        break;
    case TRACE_NOTICE_COUNTER_SHARED:
        notice_list_add_up(notices, &notice);
        break;
    default:
        take_counter_marker(reader, process, marker);
    }
}

static void take_call(TraceReader *reader, LegacyProcess *process, const LegacyRecord *record)
{
    uint64_t bias = process->header.load_bias;
    SiteId site =
        legacy_site(reader, process, record->function - bias, record->return_address - bias);
    batch_make_room(&reader->batch, 2); /* counters may follow */
    batch_add(&reader->batch, tick_clock_time(&process->base.clock, record->time),
              record->kind == LEGACY_ENTER ? EVENT_ENTER : EVENT_EXIT_FUNCTION, site);
}

/* They are stored after their exit, and delivered before it. */
static void take_counters(Batch *batch, const LegacyProcess *process, const LegacyRecord *record)
{
    if (batch->count == 0 || batch->events[batch->count - 1].kind != EVENT_EXIT_FUNCTION)
        return;
    TraceEvent ending = batch->events[--batch->count];
    Mark mark = {.kind = MARK_COUNTERS, .counters = {0}};
    process_map_counters(&process->base, record->counters, mark.counters);
    batch_add_mark(batch, ending.time, &mark);
    batch_add(batch, ending.time, EVENT_EXIT_FUNCTION, ending.id);
}

/* False if the consumer does not want the thread. */
static bool select_thread(TraceReader *reader, LegacyProcess *process, uint32_t tid)
{
    Batch *batch = &reader->batch;
    ThreadId thread = legacy_thread(reader, process, tid);
    if (!batch_wants_thread(batch, thread))
        return false;
    if (batch->count == 0 || batch->thread != thread)
        batch_select(batch, thread);
    return true;
}

static void decode(TraceReader *reader, TraceFile *file, const LegacyRecord *records, size_t count)
{
    LegacyProcess *process = (LegacyProcess *)file->process;
    uint64_t selected_tid = UINT64_MAX;
    bool is_wanted = false;
    for (const LegacyRecord *record = records; record < records + count; record++) {
        if (record->kind == LEGACY_MARKER) {
            take_marker(reader, process, record);
            continue;
        }
        if (record->kind > LEGACY_COUNTERS) {
            file_problem(file, "has records of an unknown kind, which were skipped");
            continue;
        }
        if (record->tid != selected_tid)
            is_wanted = select_thread(reader, process, record->tid);
        selected_tid = record->tid;
        if (is_wanted && record->kind == LEGACY_COUNTERS)
            take_counters(&reader->batch, process, record);
        else if (is_wanted)
            take_call(reader, process, record);
    }
}

/* Calls that are open at a missing segment cannot be matched with what follows it. */
static void check_for_gap(TraceReader *reader, const TraceFile *file)
{
    LegacyProcess *process = (LegacyProcess *)file->process;
    const TraceName *name = &file->parsed;
    if (name->kind != TRACE_NAME_SEGMENT || name->sequence >= NO_ID)
        return;
    uint32_t last = id_map_get(&process->last_sequence, name->tid);
    id_map_put(&process->last_sequence, name->tid, (uint32_t)name->sequence);
    if (last == NO_ID || name->sequence <= (uint64_t)last + 1)
        return;
    notice_list_put(&process->base.notices, &(Notice){.code = NOTICE_GAP});
    if (select_thread(reader, process, (uint32_t)name->tid))
        batch_add(&reader->batch, 0, EVENT_GAP, 0);
}

bool legacy_events_read(TraceReader *reader, TraceFile *file, Error *error)
{
    if (file->position == file->header_size)
        check_for_gap(reader, file);
    for (;;) {
        size_t count = RECORDS_PER_READ;
        const LegacyRecord *records = load_records(reader, file, file->position, &count);
        if (count == 0) {
            file->is_cut_off = file->position < file->size;
            return true;
        }
        decode(reader, file, records, count);
        file->position += count * sizeof *records;
        if (!reader_advance(reader, count * sizeof *records, error))
            return false;
    }
}
