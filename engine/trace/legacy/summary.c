/* Summary files of versions 1 and 2: one thread's totals, a record for each function. */
#include "engine/trace/decode/bytes.h"
#include "engine/trace/decode/tally.h"
#include "engine/trace/legacy/process.h"

static LegacySummaryHeader read_header(TraceReader *reader, TraceFile *file)
{
    LegacySummaryHeader header = {0};
    input_read(&reader->folder, file, 0, &header,
               file->version == 1 ? SUMMARY_1_HEADER_SIZE : sizeof header);
    if (file->is_swapped)
        swap_fields(&header, sizeof header, LEGACY_SUMMARY_HEADER_LAYOUT);
    return header;
}

static void add_count(LegacyProcess *process, uint32_t code, uint64_t count)
{
    if (count)
        notice_list_add_up(&process->base.notices, &(Notice){.code = code, .value = count});
}

void legacy_summary_examine(TraceReader *reader, TraceFile *file)
{
    if (file->process) {
        if (file->position > file->header_size)
            reader_note_change(reader, TRACE_REPLACED);
        return;
    }
    LegacySummaryHeader header = read_header(reader, file);
    LegacyProcess *process = legacy_process(reader, file, &header.common, header.pid);
    file->is_essential = true;
    for (uint32_t slot = 0; slot < MIN(header.counter_count, (uint32_t)MAX_COUNTERS); slot++)
        legacy_add_counter(reader, process, slot, header.counter_types[slot],
                           header.counter_configs[slot]);
    reader->info.counter_read_ns = MAX(reader->info.counter_read_ns, header.read_ns);
    add_count(process, NOTICE_SUMMARY_TRUNCATED, header.truncated);
    add_count(process, NOTICE_COUNTERS_SKIPPED, header.skipped);
    add_count(process, TRACE_NOTICE_COUNTER_SHARED, header.shared_reads);
}

static void swap_record(LegacySummaryRecord *record)
{
    swap_fields(record, offsetof(LegacySummaryRecord, counters), "888888 4");
    swap_fields(&record->counters, sizeof record->counters, "8");
}

static void add_record(Tally *tally, LegacyProcess *process, const LegacySummaryRecord *record)
{
    SiteId site =
        legacy_site(tally->reader, process, record->function - process->header.load_bias, 0);
    FunctionTotals *function = tally_function(tally, site);
    function->calls += record->calls;
    function->incl_ns += record->inclusive;
    function->self_ns += record->self;
    tally->thread.events += 2 * record->calls;
    uint64_t histogram[TRACE_HISTOGRAM_BUCKETS];
    for (size_t i = 0; i < TRACE_HISTOGRAM_BUCKETS; i++)
        histogram[i] = record->histogram[i];
    tally_histogram(tally, function, histogram, record->min, record->max);
    tally_counters(tally, function, record->counters.calls, record->counters.inclusive,
                   record->counters.self);
}

bool legacy_summary_read(TraceReader *reader, TraceFile *file, Error *error)
{
    LegacyProcess *process = (LegacyProcess *)file->process;
    LegacySummaryHeader header = read_header(reader, file);
    size_t record_size = file->version == 1 ? SUMMARY_1_RECORD_SIZE : sizeof(LegacySummaryRecord);
    bool is_named = file->parsed.kind == TRACE_NAME_SUMMARY;
    ThreadId thread =
        legacy_thread(reader, process, is_named ? (uint32_t)file->parsed.sequence : header.tid);
    file->position = file->size;
    if (!batch_wants_thread(&reader->batch, thread))
        return true;

    Tally tally = {.reader = reader, .process = &process->base};
    tally.thread = (ThreadTotals){.thread = thread, .span_ns = header.span};
    for (uint64_t i = 0; i < header.records && !file->is_cut_off; i++) {
        LegacySummaryRecord record = {0};
        file->is_cut_off = input_read(&reader->folder, file, file->header_size + i * record_size,
                                      &record, record_size) < record_size;
        if (file->is_swapped)
            swap_record(&record);
        if (!file->is_cut_off && record.calls)
            add_record(&tally, process, &record);
    }
    tally_deliver(&tally);
    return reader_advance(reader, file->size - file->header_size, error);
}
