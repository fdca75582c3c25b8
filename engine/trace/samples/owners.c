/* Finds the trace's process and thread for each that was sampled. One that no hook told of is added
 * to the trace if it ran for long enough to matter, so that a wrapper script stays out. */
#include "engine/trace/samples/sample_reader.h"

/* The processes that hooks told of, as lists by pid. */
typedef struct {
    ARRAY(Process *) processes;
    ARRAY(uint32_t) next;
    IdMap first_by_pid;
} Hooked;

static Hooked list_hooked(const TraceReader *reader)
{
    Hooked hooked = {0};
    ARRAY_EACH(each, &reader->processes) {
        if (!(*each)->is_described || (*each)->is_only_sampled)
            continue;
        ARRAY_PUSH(&hooked.next, id_map_get(&hooked.first_by_pid, (*each)->pid));
        id_map_put(&hooked.first_by_pid, (*each)->pid, (uint32_t)hooked.processes.count);
        ARRAY_PUSH(&hooked.processes, *each);
    }
    return hooked;
}

static void hooked_free(Hooked *hooked)
{
    ARRAY_FREE(&hooked->processes);
    ARRAY_FREE(&hooked->next);
    id_map_free(&hooked->first_by_pid);
}

/* A pid may serve several programs in turn. */
static Process *hooked_process(const Hooked *hooked, const SampledProcess *sampled)
{
    for (uint32_t at = id_map_get(&hooked->first_by_pid, sampled->pid);
         at < hooked->processes.count; at = hooked->next.items[at]) {
        Process *process = hooked->processes.items[at];
        if (process->clock.start_ns >= sampled->start_ns &&
            process->clock.start_ns <= sampled->last_ns)
            return process;
    }
    return NULL;
}

static bool began_during(const SampleFile *file, const Process *process)
{
    return process->clock.start_ns >= file->start_ns &&
           (!file->end_ns || process->clock.start_ns <= file->end_ns);
}

/* False while the file can add nothing: it is a side file, and its run has no trace. */
static bool find_mode(const Hooked *hooked, const SampleFile *file, CaptureMode *mode)
{
    *mode = MODE_SAMPLED;
    ARRAY_EACH(process, &hooked->processes)
        if (began_during(file, *process))
            *mode = (*process)->mode;
    return *mode != MODE_SAMPLED || !trace_name_is_side_file(&file->file->parsed);
}

static void add_process(TraceReader *reader, SampledProcess *sampled, CaptureMode mode)
{
    Samples *samples = &reader->sampled->samples;
    Process *process = sampled->own = NEW(Process);
    reader_add_process(reader, process, reader->sampled->files.items[sampled->file].file);
    process->is_described = process->is_only_sampled = true;
    process->pid = sampled->pid;
    process->parent_pid = sampled->parent_pid;
    process->mode = mode;
    process->clock.start_ns = sampled->start_ns;
    process->program = samples->modules.items[sampled->module].path;
    process->command = *sampled->command ? sampled->command : process->program;
    process->program_module = samples_module(samples, sampled->module);
}

/* Only a sample tells of a process. A run that was too short for one is still a whole trace. */
static void add_unsampled_run(TraceReader *reader)
{
    SampleReader *own = reader->sampled;
    for (uint32_t i = 0; i < own->files.count && !reader->processes.count; i++) {
        const SampleFile *file = &own->files.items[i];
        if (!file->end_ns || trace_name_is_side_file(&file->file->parsed))
            continue;
        ARRAY_PUSH(&own->processes, (SampledProcess){.file = i,
                                                     .pid = (uint32_t)file->file->parsed.owner,
                                                     .start_ns = file->start_ns,
                                                     .command = ""});
        add_process(reader, ARRAY_LAST(&own->processes), MODE_SAMPLED);
    }
}

void sample_reader_add_processes(TraceReader *reader)
{
    SampleReader *own = reader->sampled;
    if (!own->files.count)
        return;
    Hooked hooked = list_hooked(reader);
    for (uint32_t i = 0; i < own->files.count; i++) {
        const SampleFile *file = &own->files.items[i];
        CaptureMode mode;
        bool may_add = find_mode(&hooked, file, &mode);
        ARRAY_EACH(index, &file->processes) {
            SampledProcess *sampled = &own->processes.items[*index];
            bool is_hooked = hooked_process(&hooked, sampled);
            bool matters = mode == MODE_SAMPLED || (sampled->total_ns >= WORTH_ADDING_NS &&
                                                    !(own->samples.flags & SAMPLES_ONLY_IN_CALLS));
            if (sampled->own && (is_hooked || sampled->own->mode != mode))
                reader_note_change(reader, TRACE_REPLACED);
            if (!sampled->own && !is_hooked && may_add && matters)
                add_process(reader, sampled, mode);
            /* A glance asks whether a daemon still records, which our own writing does not tell. */
            if (sampled->own)
                sampled->own->is_running = file->is_being_written && !reader->is_a_glance;
        }
    }
    hooked_free(&hooked);
    add_unsampled_run(reader);
}

static bool were_all_sampled(const SampleReader *own, const Hooked *hooked)
{
    ARRAY_EACH(process, &hooked->processes) {
        bool was_sampled = false;
        ARRAY_EACH(file, &own->files)
            was_sampled |= began_during(file, *process) && !file->file->problem &&
                           (file->end_ns || file->is_being_written);
        if (!was_sampled || process_has_other_pids(*process))
            return false;
    }
    return own->samples.periods.count > 0;
}

/* Of two threads with one tid, the later is taken: a hook may tell of one that we have added. */
static void find_thread(TraceReader *reader, SampleSeries *series, Process *process,
                        const IdMap *thread_by_tid)
{
    const Samples *samples = &reader->sampled->samples;
    ThreadId known = id_map_get(thread_by_tid, id_pair(process->index, series->tid));
    bool matters = samples->are_trace || (series->total_ns >= WORTH_ADDING_NS &&
                                          !(samples->flags & SAMPLES_ONLY_IN_CALLS));
    if (known == NO_ID && matters) {
        series->thread = reader_add_thread(reader, process, series->tid);
        series->made_thread = series->thread != NO_ID;
    } else if (known != series->thread) {
        series->thread = known;
        series->made_thread = false;
    }
    if (series->made_thread)
        reader->info.threads.items[series->thread].name = series->name;
}

void sample_reader_find_threads(TraceReader *reader)
{
    SampleReader *own = reader->sampled;
    Samples *samples = &own->samples;
    if (!own->files.count)
        return;
    Hooked hooked = list_hooked(reader);
    samples->origin_ns = reader->info.origin_ns;
    samples->cover_trace = were_all_sampled(own, &hooked);
    ARRAY_EACH(sampled, &own->processes)
        samples->are_trace |=
            sampled->own && sampled->own->mode == MODE_SAMPLED && process_is_admitted(sampled->own);
    IdMap thread_by_tid = {0};
    for (ThreadId id = 0; id < reader->info.threads.count; id++) {
        const TraceThread *thread = &reader->info.threads.items[id];
        id_map_put(&thread_by_tid, id_pair(thread->process, thread->tid), id);
    }
    for (uint32_t i = 0; i < samples->series.count; i++) {
        SampleSeries *series = &samples->series.items[i];
        const SampledProcess *sampled = &own->processes.items[series->process];
        Process *process = sampled->own ? sampled->own : hooked_process(&hooked, sampled);
        if (process && process_is_admitted(process) && !process->is_left_out)
            find_thread(reader, series, process, &thread_by_tid);
        if (series->thread != NO_ID)
            id_map_put(&samples->series_of_thread, series->thread, i);
    }
    id_map_free(&thread_by_tid);
    hooked_free(&hooked);
}
