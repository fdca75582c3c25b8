/* The reader's frame: it looks over the folder, and hands each file to the decoder of its format.
 * What the formats share is in decode/; version 3 is in chunked/, and the older ones in legacy/. */
#include "engine/trace/reader.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/trace/catalog_modules.h"
#include "engine/trace/chunked/chunked.h"
#include "engine/trace/decode/overview.h"
#include "engine/trace/decode/processes.h"
#include "engine/trace/legacy/legacy.h"
#include "engine/trace/samples/sample_reader.h"

static bool may_change_in_place(const TraceFile *file)
{
    return file->parsed.kind == TRACE_NAME_SUMMARY || file->parsed.kind == TRACE_NAME_ANNEX ||
           (file->parsed.kind == TRACE_NAME_SEGMENT && file->parsed.tid == 0);
}

static bool is_still_there(TraceReader *reader, TraceFile *file)
{
    if (file->is_gone)
        return false;
    if (input_update(&reader->folder, file))
        return true;
    if (file->is_essential || legacy_lost_last_file(file))
        reader_note_change(reader, TRACE_REPLACED);
    return false;
}

static void examine(TraceReader *reader, TraceFile *file)
{
    if (!is_still_there(reader, file))
        return;
    switch (file->format) {
    case FORMAT_LEGACY_EVENTS:
    case FORMAT_LEGACY_SUMMARY:
        legacy_examine(reader, file);
        break;
    case FORMAT_CHUNKED:
        chunked_examine(reader, file);
        break;
    case FORMAT_ENDING:
        processes_read_ending(reader, file);
        break;
    case FORMAT_SWITCHES:
        reader->waits.were_recorded = true;
        if (file->size > file->examined_size)
            reader_note_change(reader, TRACE_GREW);
        break;
    case FORMAT_SAMPLES:
        sample_reader_examine(reader, file);
        break;
    case FORMAT_NAMES:
        if (file->size > file->examined_size && !reader->is_a_glance)
            stored_names_read(&catalog_modules(reader->catalog)->names, &reader->folder, file);
        break;
    case FORMAT_UNKNOWN:
        return;
    }
    file->examined_size = file->size;
}

/* The order leaves no race with a writer. Whether it runs is asked before its files are read, so
 * those of one that has ended are final. Its buffers are read before its segments are listed, so
 * every chunk that came before a buffer's is found. */
static bool scan(TraceReader *reader, Error *error)
{
    InputFolder *folder = &reader->folder;
    if (!input_discover(folder, error))
        return false;
    ARRAY_EACH(file, &folder->files)
        if ((*file)->parsed.kind == TRACE_NAME_NAMES)
            examine(reader, *file); /* before any binary is looked for */
    ARRAY_EACH(file, &folder->files)
        if ((*file)->parsed.kind == TRACE_NAME_SAMPLES ||
            (*file)->parsed.kind == TRACE_NAME_SAMPLED)
            examine(reader, *file); /* they know the programs that older files do not name */
    ARRAY_EACH(file, &folder->files)
        if (may_change_in_place(*file) && !(*file)->process && is_still_there(reader, *file) &&
            (*file)->format == FORMAT_CHUNKED)
            chunked_meet_writer(reader, *file);
    chunked_check_writers(reader);
    ARRAY_EACH(file, &folder->files)
        if (may_change_in_place(*file))
            examine(reader, *file);

    uint32_t files_known = (uint32_t)folder->files.count;
    bool listed = input_discover(folder, error);
    ARRAY_EACH(file, &folder->files) {
        if (!may_change_in_place(*file))
            examine(reader, *file);
        else if ((*file)->id >= files_known)
            (*file)->is_gone = true; /* too new for this scan: the next one finds it again */
    }
    input_rest(folder);
    reader->scanned_ns = clock_now_ns();

    sample_reader_add_processes(reader);
    processes_update(reader);
    legacy_update_info(reader);
    chunked_update_info(reader);
    sample_reader_find_threads(reader);
    overview_update(reader);
    samples_note_counted(&reader->sampled->samples, &reader->info);
    return listed;
}

static bool explain_no_trace(const TraceReader *reader, Error *error)
{
    const char *path = reader->folder.path;
    bool has_files = false, has_damage = false;
    ARRAY_EACH(file, &reader->folder.files) {
        has_files |= !trace_name_is_side_file(&(*file)->parsed) && !(*file)->is_gone;
        has_damage |= (*file)->problem || (*file)->is_cut_off;
    }
    if (!has_files) {
        error_set(error, ERROR_NOT_FOUND, "no trace files in %s%s", path,
                  path_exists(path) ? "" : ": there is no such folder");
        return error_hint(error, "record a trace with `callsight run -- PROGRAM`, or name the "
                                 "folder that holds one");
    }
    /* Files that are only unwritten may belong to a program that is just starting. */
    const StringList *warnings = &reader->info.warnings;
    error_set(error, has_damage ? ERROR_BAD_INPUT : ERROR_NOT_FOUND, "no readable trace in %s: %s",
              path, warnings->count ? warnings->items[0] : "its files describe no process");
    return error_hint(error, "copy the whole folder again, or record it afresh");
}

static bool check_snapshot(const TraceReader *reader, Error *error)
{
    uint32_t highest = 0;
    if (reader->snapshot == 0)
        return true;
    ARRAY_EACH(snapshot, &reader->info.snapshots) {
        if (snapshot->number == reader->snapshot)
            return true;
        highest = MAX(highest, snapshot->number);
    }
    error_set(error, ERROR_USAGE, "there is no snapshot %u in %s", reader->snapshot,
              reader->folder.path);
    if (highest == 0)
        return error_hint(error, "snapshots are recorded by `callsight run --ring MB`");
    return error_hint(error, "the last is number %u", highest);
}

static bool check_failure(const TraceReader *reader, Error *error)
{
    if (reader->failure.kind != ERROR_NONE && error)
        *error = reader->failure;
    return reader->failure.kind == ERROR_NONE;
}

static bool check_is_folder(const char *path, Error *error)
{
    if (!path_exists(path) || path_is_folder(path))
        return true;
    TraceName name;
    error_set(error, ERROR_BAD_INPUT, "%s is a file, not a trace folder", path);
    if (trace_name_parse(path_base_name(path), &name))
        return error_hint(error, "name the folder that holds it");
    return error_hint(error, "`callsight import` makes a trace folder from other tools' files");
}

TraceReader *trace_reader_open(const TraceSource *source, Catalog *catalog, Error *error)
{
    if (!check_is_folder(source->folder, error))
        return NULL;
    TraceReader *reader = NEW(TraceReader);
    reader->folder.path = string_copy(source->folder);
    reader->snapshot = reader->info.only_snapshot = source->snapshot;
    reader->is_a_glance = source->is_a_glance;
    reader->catalog = catalog;
    reader->batch.info = &reader->info;
    reader->batch.waits = &reader->waits;
    reader->legacy = legacy_create();
    reader->chunked = chunked_create();
    reader->sampled = sample_reader_create(catalog, source->is_a_glance);
    if (scan(reader, error) && check_failure(reader, error) &&
        (reader->info.processes.count || explain_no_trace(reader, error)) &&
        check_snapshot(reader, error)) {
        reader->change = TRACE_UNCHANGED;
        return reader;
    }
    trace_reader_close(reader);
    return NULL;
}

void trace_reader_close(TraceReader *reader)
{
    if (!reader)
        return;
    ARRAY_EACH(process, &reader->processes)
        notice_list_free(&(*process)->notices);
    legacy_free(reader->legacy);
    chunked_free(reader->chunked);
    sample_reader_free(reader->sampled);
    ARRAY_FREE(&reader->processes);
    ARRAY_FREE(&reader->endings);
    ARRAY_FREE(&reader->batch.threads);
    waits_free(&reader->waits);
    trace_info_free(&reader->info);
    input_free(&reader->folder);
    free(reader);
}

static void deliver_last_waits(TraceReader *reader, bool of_running)
{
    const TraceInfo *info = &reader->info;
    for (ThreadId id = 0; reader->waits.lists.count && id < info->threads.count; id++) {
        const TraceThread *thread = &info->threads.items[id];
        if (info->processes.items[thread->process].is_running == of_running &&
            batch_wants_thread(&reader->batch, id))
            batch_finish_thread(&reader->batch, id, thread->end_ns);
    }
}

bool trace_reader_read(TraceReader *reader, const TraceConsumer *consumer, const Progress *progress,
                       Error *error)
{
    if (!check_failure(reader, error))
        return false;
    bool had_lost_recorder = reader->waits.lost_recorder;
    /* Painted samples hold CPU time alone. */
    if (!reader->is_a_glance && !reader->sampled->samples.are_trace &&
        waits_load(&reader->waits, &reader->folder, reader->info.origin_ns, reader->scanned_ns) &&
        reader->has_read)
        reader->has_late_waits = true;
    reader->has_late_waits |= reader->has_read && reader->waits.lost_recorder != had_lost_recorder;
    reader->has_read = true;
    reader->batch.consumer = consumer;
    reader->progress = progress;
    reader->bytes_done = 0;
    reader->bytes_due = legacy_bytes_due(reader) + chunked_bytes_due(reader);

    bool finished = legacy_read(reader, error) && chunked_read(reader, error);
    batch_flush(&reader->batch);
    if (finished)
        sample_reader_paint(reader);
    reader->sampled->samples.waits_are_cut = reader->waits.are_cut;
    input_rest(&reader->folder);
    chunked_update_info(reader);
    if (finished)
        deliver_last_waits(reader, false);
    overview_update(reader);
    return finished && check_failure(reader, error);
}

void trace_reader_finish(TraceReader *reader, const TraceConsumer *consumer)
{
    reader->batch.consumer = consumer;
    deliver_last_waits(reader, true);
}

/* If the recorder fell behind, a wait came after the events around it and was lost to a follower.
 * Once the run is over, reading afresh puts that right. */
static bool should_place_waits_afresh(const TraceReader *reader)
{
    ARRAY_EACH(process, &reader->info.processes)
        if (process->is_running)
            return false;
    return reader->has_late_waits;
}

TraceChange trace_reader_refresh(TraceReader *reader)
{
    if (reader->change != TRACE_REPLACED &&
        (!scan(reader, NULL) || should_place_waits_afresh(reader)))
        reader->change = TRACE_REPLACED;
    TraceChange change = reader->change;
    if (change == TRACE_GREW)
        reader->change = TRACE_UNCHANGED;
    return change;
}

const TraceInfo *trace_reader_info(const TraceReader *reader)
{
    return &reader->info;
}

Samples *trace_reader_samples(const TraceReader *reader)
{
    return reader->sampled->files.count ? &reader->sampled->samples : NULL;
}

Heaps *trace_reader_heaps(TraceReader *reader)
{
    return chunked_heaps(reader);
}
