/* Totals as version 2 summary files, one for each thread. */
#include "engine/trace/legacy/convert/converter.h"
#include "engine/trace/legacy/counter_names.h"
#include "engine/trace/stored_buckets.h"

/* No sequence number tells apart two threads with the same ids, so the later takes a free tid. */
static uint32_t take_tid(Converter *converter, uint32_t pid, uint32_t tid)
{
    while (id_map_get(&converter->summary_files, id_pair(pid, tid)) != NO_ID)
        tid++;
    id_map_put(&converter->summary_files, id_pair(pid, tid), 0);
    return tid;
}

static void write_header(Converter *converter, const ThreadTotals *totals)
{
    const TraceInfo *info = &converter->info;
    const TraceThread *thread = &info->threads.items[totals->thread];
    LegacySummaryHeader header = {
        converter_header(converter, TRACE_MAGIC_SUMMARY, sizeof header,
                         sizeof(LegacySummaryRecord)),
        .pid = info->processes.items[thread->process].pid,
        .span = totals->span_ns,
        .counter_count = (uint32_t)info->counter_count,
        .read_ns = info->counter_read_ns,
    };
    header.tid = take_tid(converter, header.pid, thread->tid);
    for (size_t i = 0; i < totals->function_count; i++)
        header.records += totals->functions[i].calls > 0;
    for (size_t slot = 0; slot < info->counter_count; slot++) {
        PerfEvent event = counter_from_name(info->counter_names[slot]);
        header.counter_types[slot] = event.type;
        header.counter_configs[slot] = event.config;
    }
    converter_create_file(converter, "trace.summary.%u.%u.bin", header.pid, header.tid);
    converter_append(converter, &header, sizeof header);
}

static void write_record(Converter *converter, const FunctionTotals *function)
{
    LegacySummaryRecord record = {.function = converter_address(converter, function->site),
                                  .calls = function->calls,
                                  .inclusive = function->incl_ns,
                                  .self = function->self_ns,
                                  .min = function->min_ns,
                                  .max = function->max_ns,
                                  .counters = {.calls = function->counters.calls}};
    for (size_t i = 0; i < function->bucket_count; i++) {
        const DurationBucket *bucket = &function->buckets[i];
        uint32_t *count = &record.histogram[stored_bucket_of(
            bucket->low_ns + (bucket->high_ns - bucket->low_ns) / 2)];
        *count = (uint32_t)MIN(*count + bucket->count, (uint64_t)UINT32_MAX);
    }
    memcpy(record.counters.inclusive, function->counters.total, sizeof record.counters.inclusive);
    memcpy(record.counters.self, function->counters.self, sizeof record.counters.self);
    converter_append(converter, &record, sizeof record);
}

void convert_totals(void *context, const ThreadTotals *totals)
{
    Converter *converter = context;
    if (!converter_knows_thread(converter, totals->thread))
        return;
    if (totals->from_ns) {
        converter->losses |= LOST_LATER_TOTALS;
        return;
    }
    write_header(converter, totals);
    for (size_t i = 0; i < totals->function_count; i++) {
        const FunctionTotals *function = &totals->functions[i];
        if (function->calls)
            write_record(converter, function);
        converter->result->calls += function->calls;
        converter->losses |= (function->calls ? 0 : LOST_CALLERS) |
                             (function->unfinished ? LOST_OPEN_CALLS : 0) |
                             (function->value_count ? LOST_MARKS : 0);
    }
    converter->losses |=
        (totals->path_count ? LOST_PATHS : 0) | (totals->series_count ? LOST_MARKS : 0);
}
