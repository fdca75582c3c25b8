#include "engine/trace/legacy/legacy.h"

#include "engine/base/hash.h"
#include "engine/trace/legacy/counter_names.h"
#include "engine/trace/legacy/process.h"
#include "engine/trace/legacy/program.h"

struct LegacyReader {
    ARRAY(LegacyProcess *) processes;
    IdMap by_identity;
};

LegacyReader *legacy_create(void)
{
    return NEW(LegacyReader);
}

void legacy_free(LegacyReader *legacy)
{
    ARRAY_EACH(each, &legacy->processes) {
        LegacyProcess *process = *each;
        id_map_free(&process->threads);
        id_map_free(&process->sites);
        id_map_free(&process->distant_sites);
        id_map_free(&process->last_sequence);
        id_map_free(&process->lost_events);
        ARRAY_FREE(&process->lost_counts);
        free(process);
    }
    ARRAY_FREE(&legacy->processes);
    id_map_free(&legacy->by_identity);
    free(legacy);
}

static LegacyProcess *add_process(TraceReader *reader, const TraceFile *file,
                                  const LegacyHeader *header, uint32_t pid)
{
    LegacyProcess *process = NEW(LegacyProcess);
    Process *base = &process->base;
    reader_add_process(reader, base, file);
    ARRAY_PUSH(&reader->legacy->processes, process);
    process->header = *header;
    base->program_module = legacy_program_add_module(reader, pid, header->t0_ns);
    base->is_described = true;
    base->pid = pid;
    base->mode = file->format == FORMAT_LEGACY_SUMMARY ? MODE_SUMMARY : MODE_EVENTS;
    base->hooks = HOOKS_SOURCE;
    base->hook_ns = (double)header->hook_ns;
    base->clock.start_ticks = base->clock.start_ns = header->t0_ns;
    if (header->opening.flags & TRACE_FILE_TICKS) {
        base->clock.start_ticks = header->t0_ticks;
        tick_clock_set_rate(&base->clock, header->tick_hz, NS_PER_S);
    }
    return process;
}

LegacyProcess *legacy_process(TraceReader *reader, TraceFile *file, const LegacyHeader *header,
                              uint32_t pid)
{
    LegacyReader *legacy = reader->legacy;
    const uint64_t marks[] = {file->format, file->parsed.kind, file->parsed.owner, header->t0_ns,
                              header->load_bias};
    uint64_t identity = hash_bytes(HASH_SEED, marks, sizeof marks);
    uint32_t index = id_map_get(&legacy->by_identity, identity);
    if (index == NO_ID)
        id_map_put(&legacy->by_identity, identity, (uint32_t)legacy->processes.count);
    LegacyProcess *process =
        index == NO_ID ? add_process(reader, file, header, pid) : legacy->processes.items[index];
    process->file_count++;
    file->process = &process->base;
    return process;
}

ThreadId legacy_thread(TraceReader *reader, LegacyProcess *process, uint32_t tid)
{
    ThreadId thread = id_map_get(&process->threads, tid);
    if (thread != NO_ID)
        return thread;
    thread = reader_add_thread(reader, &process->base, tid);
    if (thread != NO_ID)
        id_map_put(&process->threads, tid, thread);
    return thread;
}

SiteId legacy_site(TraceReader *reader, LegacyProcess *process, uint64_t function,
                   uint64_t return_address)
{
    /* The files name no libraries, so an address that far from the program has no line. */
    bool is_distant = function > UINT32_MAX;
    if (is_distant || return_address > UINT32_MAX)
        return_address = 0;
    IdMap *sites = is_distant ? &process->distant_sites : &process->sites;
    uint64_t key = is_distant ? function : id_pair((uint32_t)function, (uint32_t)return_address);
    SiteId site = id_map_get(sites, key);
    if (site == NO_ID) {
        ModuleId program = process->base.program_module;
        site = catalog_code_site(reader->catalog, program, function,
                                 return_address ? program : NO_ID, return_address);
        id_map_put(sites, key, site);
    }
    return site;
}

void legacy_add_counter(TraceReader *reader, LegacyProcess *process, uint64_t slot, uint32_t type,
                        uint64_t config)
{
    reader_add_counter(reader, &process->base, slot, counter_from_numbers(type, config).name);
}

static bool is_legacy(const TraceFile *file)
{
    return file->format == FORMAT_LEGACY_EVENTS || file->format == FORMAT_LEGACY_SUMMARY;
}

static bool is_readable(const TraceFile *file)
{
    return is_legacy(file) && !file->is_gone && file->process && process_is_admitted(file->process);
}

void legacy_examine(TraceReader *reader, TraceFile *file)
{
    if (file->size == file->examined_size)
        return;
    reader_note_change(reader, TRACE_GREW);
    if (file->format == FORMAT_LEGACY_EVENTS)
        legacy_events_examine(reader, file);
    else
        legacy_summary_examine(reader, file);
}

bool legacy_lost_last_file(const TraceFile *file)
{
    return is_legacy(file) && file->process && --((LegacyProcess *)file->process)->file_count == 0;
}

void legacy_update_info(TraceReader *reader)
{
    ARRAY_EACH(each, &reader->folder.files) {
        const TraceFile *file = *each;
        const TraceName *name = &file->parsed;
        if (is_readable(file) && name->kind != TRACE_NAME_STREAM)
            legacy_thread(
                reader, (LegacyProcess *)file->process,
                (uint32_t)(name->kind == TRACE_NAME_SEGMENT ? name->tid : name->sequence));
    }
}

uint64_t legacy_bytes_due(const TraceReader *reader)
{
    uint64_t bytes = 0;
    ARRAY_EACH(file, &reader->folder.files)
        if (is_readable(*file))
            bytes += subtract_or_zero((*file)->size, (*file)->position);
    return bytes;
}

bool legacy_read(TraceReader *reader, Error *error)
{
    ARRAY_EACH(each, &reader->folder.files) {
        TraceFile *file = *each;
        if (!is_readable(file) || file->position >= file->size)
            continue;
        if (!(file->format == FORMAT_LEGACY_EVENTS ? legacy_events_read(reader, file, error)
                                                   : legacy_summary_read(reader, file, error)))
            return false;
    }
    return true;
}
