/* Calls as version 2 event files, one for each thread. Only what is a call gets an enter record, so
 * that any reader of them finds the true counts. */
#include "engine/trace/legacy/convert/converter.h"
#include "engine/trace/legacy/counter_names.h"

#define FILE_NAME "trace.%u.%u.%u.bin"

typedef struct {
    Converter *converter;
    ConvertedThread *state;
    ThreadId id;
    uint32_t process, pid, tid;
} Target;

static void add_marker(const Target *target, uint64_t code, uint64_t subject, uint64_t payload)
{
    ARRAY_PUSH(&target->converter->records, (LegacyRecord){.subject = subject,
                                                           .code = code,
                                                           .payload = payload,
                                                           .tid = target->tid,
                                                           .kind = LEGACY_MARKER});
}

static void add_opening_markers(const Target *target)
{
    Converter *converter = target->converter;
    const TraceInfo *info = &converter->info;
    for (size_t slot = 0; slot < info->counter_count; slot++) {
        PerfEvent event = counter_from_name(info->counter_names[slot]);
        add_marker(target, MARKER_COUNTER_EVENT, id_pair((uint32_t)slot, event.type), event.config);
    }
    if (info->counter_count)
        add_marker(target, MARKER_COUNTER_READ_NS, 0, info->counter_read_ns);

    if (id_map_get(&converter->bounded_processes, target->process) != NO_ID)
        return;
    id_map_put(&converter->bounded_processes, target->process, 0);
    ARRAY_EACH(bound, &info->bounds)
        if (bound->process == target->process)
            add_marker(target, bound->code, info->origin_ns, bound->value);
}

/* After an exec, or when a thread id is used again, the next sequence number carries on. */
static void create_file(const Target *target)
{
    Converter *converter = target->converter;
    uint64_t ids = id_pair(target->pid, target->tid);
    uint32_t last = id_map_get(&converter->event_files, ids);
    uint32_t sequence = last == NO_ID ? 0 : last + 1;
    id_map_put(&converter->event_files, ids, sequence);
    target->state->has_file = true;
    target->state->sequence = sequence;

    LegacyEventHeader header = {
        converter_header(converter, TRACE_MAGIC_EVENTS, sizeof header, sizeof(LegacyRecord)),
        target->pid, sequence};
    converter_create_file(converter, FILE_NAME, target->pid, target->tid, sequence);
    converter_append(converter, &header, sizeof header);
    add_opening_markers(target);
}

static void open_file(const Target *target)
{
    Converter *converter = target->converter;
    if (!target->state->has_file) {
        create_file(target);
    } else if (converter->open_thread != target->id) {
        char *name = string_format(FILE_NAME, target->pid, target->tid, target->state->sequence);
        trace_output_close(&converter->output);
        trace_output_reopen(&converter->output, converter->claim.staging, name,
                            &converter->failure);
        free(name);
    }
    converter->open_thread = target->id;
}

static void add_call_record(const Target *target, const CallStep *step, LegacyKind kind)
{
    Converter *converter = target->converter;
    const Site *site = catalog_site(converter->catalog, step->id);
    bool knows_caller =
        site->call_module != NO_ID && site->call_module == converter->program && !site->is_inlined;
    uint64_t function = converter_address(converter, step->id);
    ARRAY_PUSH(&converter->records,
               (LegacyRecord){.time = converter->info.origin_ns + step->time,
                              .function = function,
                              .return_address = knows_caller ? site->return_address : 0,
                              .tid = target->tid,
                              .kind = (uint8_t)kind});
}

static void convert_begin(const Target *target, const CallStep *step)
{
    Converter *converter = target->converter;
    bool is_call = !(step->flags & (STEP_INHERITED | STEP_RESUMED));
    ARRAY_PUSH(&target->state->is_written, is_call);
    if (is_call) {
        add_call_record(target, step, LEGACY_ENTER);
        converter->result->calls++;
    } else {
        converter->losses |= step->flags & STEP_RESUMED ? LOST_COROUTINES : LOST_CALLERS;
    }
}

/* A call can be left open only if no other file carries on under the same ids. */
static bool stays_open(const Target *target, const CallStep *step)
{
    return (step->flags & STEP_STILL_OPEN) &&
           id_map_get(&target->converter->event_files, id_pair(target->pid, target->tid)) ==
               target->state->sequence;
}

static void convert_end(const Target *target, const CallStep *step)
{
    ConvertedThread *state = target->state;
    bool has_counters = state->has_counters;
    state->has_counters = false;
    if (!state->is_written.items[--state->is_written.count] || stays_open(target, step))
        return;
    if (step->flags & STEP_UNFINISHED)
        target->converter->losses |= LOST_UNWINDING;
    add_call_record(target, step, LEGACY_EXIT);
    if (has_counters) {
        LegacyRecord record = {.tid = target->tid, .kind = LEGACY_COUNTERS};
        memcpy(record.counters, state->counters, sizeof record.counters);
        ARRAY_PUSH(&target->converter->records, record);
    }
}

static void convert_mark(const Target *target, const Mark *mark)
{
    if (mark->kind == MARK_COUNTERS) {
        target->state->has_counters = true;
        memcpy(target->state->counters, mark->counters, sizeof mark->counters);
    } else if (mark->kind >= MARK_ZONE_VALUE) {
        target->converter->losses |= LOST_MARKS;
    }
}

void convert_steps(void *context, const StepBatch *batch)
{
    Converter *converter = context;
    if (converter->failure.kind != ERROR_NONE || !converter_knows_thread(converter, batch->thread))
        return;
    const TraceThread *thread = &converter->info.threads.items[batch->thread];
    Target target = {converter,
                     &converter->threads.items[batch->thread],
                     batch->thread,
                     thread->process,
                     converter->info.processes.items[thread->process].pid,
                     thread->tid};
    converter->records.count = 0;
    open_file(&target);
    for (const CallStep *step = batch->steps; step < batch->steps + batch->count; step++) {
        if (step->kind == STEP_BEGIN)
            convert_begin(&target, step);
        else if (step->kind == STEP_END)
            convert_end(&target, step);
        else
            convert_mark(&target, &batch->marks[step->id]);
    }
    converter_append(converter, converter->records.items,
                     converter->records.count * sizeof(LegacyRecord));
}
