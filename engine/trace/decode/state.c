#include "engine/trace/decode/state.h"

#include "engine/base/counter_event.h"

void reader_add_process(TraceReader *reader, Process *process, const TraceFile *file)
{
    process->index = process->program_module = NO_ID;
    process->modified_ns = file->modified_ns;
    process->program = process->command = "";
    for (size_t slot = 0; slot < MAX_COUNTERS; slot++)
        process->counter_slots[slot] = NO_ID;
    tick_clock_set_rate(&process->clock, 1, 1);
    ARRAY_PUSH(&reader->processes, process);
}

ThreadId reader_add_thread(TraceReader *reader, Process *process, uint32_t tid)
{
    if (reader->info.threads.count >= MAX_TRACE_THREADS) {
        notice_list_put(&process->notices, &(Notice){.code = NOTICE_TOO_MANY_THREADS});
        return NO_ID;
    }
    ARRAY_PUSH(&reader->info.threads,
               (TraceThread){.process = process->index, .tid = tid, .name = ""});
    reader_note_change(reader, TRACE_GREW);
    return (ThreadId)reader->info.threads.count - 1;
}

ModuleId reader_add_module(TraceReader *reader, const ModuleIdentity *identity)
{
    if (reader->is_a_glance)
        return NO_ID;
    ModuleId module;
    Error error = {0};
    if (catalog_add_module(reader->catalog, identity, &module, &error))
        return module;
    if (reader->failure.kind == ERROR_NONE)
        reader->failure = error;
    return NO_ID;
}

void reader_add_counter(TraceReader *reader, Process *process, uint64_t slot, const char *name)
{
    TraceInfo *info = &reader->info;
    if (slot >= MAX_COUNTERS)
        return;
    name = catalog_intern(reader->catalog, name, strlen(name));
    uint32_t shared = 0;
    while (shared < info->counter_count &&
           !perf_event_names_match(info->counter_names[shared], name))
        shared++;
    if (shared == MAX_COUNTERS) {
        notice_list_put(&process->notices, &(Notice){.code = NOTICE_EXTRA_COUNTER, .text = name});
        return;
    }
    if (shared == info->counter_count)
        info->counter_names[info->counter_count++] = name;
    process->counter_slots[slot] = shared;
}

void process_map_counters(const Process *process, const uint64_t *values, uint64_t *mapped)
{
    for (size_t slot = 0; slot < MAX_COUNTERS; slot++)
        if (process->counter_slots[slot] != NO_ID)
            mapped[process->counter_slots[slot]] += values[slot];
}

void reader_note_change(TraceReader *reader, TraceChange change)
{
    reader->change = MAX(reader->change, change);
}

bool reader_advance(TraceReader *reader, uint64_t bytes, Error *error)
{
    reader->bytes_done = MIN(reader->bytes_done + bytes, reader->bytes_due);
    return progress_report(reader->progress, reader->bytes_done, reader->bytes_due, error);
}
