#include "engine/trace/decode/overview.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/base/utf8.h"
#include "engine/trace/decode/processes.h"
#include "engine/trace/samples/sample_reader.h"

enum {
    MAX_WARNINGS = 20,
    MAX_NOTICES = 1000,
    CAN_SHOW_CALLS = CAN_COUNT_CALLS | CAN_SHOW_PATHS | CAN_SHOW_TIMELINE
};

static unsigned capabilities_of(CaptureMode mode)
{
    switch (mode) {
    case MODE_SUMMARY:
        return CAN_COUNT_CALLS;
    case MODE_TREE:
        return CAN_COUNT_CALLS | CAN_SHOW_PATHS;
    case MODE_SAMPLED:
        return CAN_SHOW_PATHS | CAN_SHOW_TIMELINE;
    case MODE_STACKS:
        return CAN_SHOW_PATHS;
    default:
        return CAN_SHOW_CALLS;
    }
}

/* A mix of modes counts as the one that can show least. */
static void update_capture(TraceReader *reader)
{
    TraceInfo *info = &reader->info;
    CaptureMode earlier_mode = info->mode;
    unsigned least = ~0U;
    double hook_ns = 0, measured = 0;
    bool has_other_pids = false;
    info->dropped_events = 0;
    ARRAY_EACH(each, &reader->processes) {
        const Process *process = *each;
        if (!process_is_admitted(process))
            continue;
        if (capabilities_of(process->mode) < least) {
            least = capabilities_of(process->mode);
            info->mode = process->mode;
        }
        has_other_pids |= process_has_other_pids(process);
        info->hooks |= process->hooks;
        info->dropped_events += process->dropped_events;
        hook_ns += process->hook_ns;
        measured += process->hook_ns > 0;
    }
    info->hook_ns = measured > 0 ? hook_ns / measured : 0;
    info->capabilities = capabilities_of(info->mode);
    if (info->counter_count)
        info->capabilities |= CAN_SHOW_COUNTERS;
    if (reader->waits.were_recorded && !has_other_pids && (info->capabilities & CAN_SHOW_TIMELINE))
        info->capabilities |= CAN_SHOW_WAITING;
    if (reader->has_read && info->mode != earlier_mode)
        reader_note_change(reader, TRACE_REPLACED);
}

/* The runtime's remark on each of these ends in the variable and its value. */
static void note_narrowing(TraceInfo *info, const char *remark)
{
    static const char *const options[][2] = {{"recorded: TRACE_ONLY=", "--only"},
                                             {"recorded: TRACE_SKIP=", "--skip"},
                                             {"recorded: TRACE_THREADS=", "--threads"}};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *found = strstr(remark, options[i][0]);
        if (!found)
            continue;
        char *option = string_format("%s %s", options[i][1], found + strlen(options[i][0]));
        string_list_add_once(&info->narrowing, option);
        info->has_only |= string_equal(options[i][1], "--only");
        info->has_skip |= string_equal(options[i][1], "--skip");
        free(option);
    }
}

static void add_process_notices(TraceInfo *info, const Process *process)
{
    bool gaps_are_explained = process->mode == MODE_RING || process->dropped_events ||
                              notice_list_find(&process->notices, TRACE_NOTICE_WRAPPED);
    if (process->mode == MODE_RING && process->is_running && !info->snapshots.count &&
        info->notices.count < MAX_NOTICES)
        string_list_addf(&info->notices,
                         "no snapshot has been taken yet; `callsight snapshot %u` takes one",
                         process->pid);
    ARRAY_EACH(notice, &process->notices.notices) {
        if (notice->code == NOTICE_GAP && gaps_are_explained)
            continue;
        if (notice->code == TRACE_NOTICE_MEMORY_LIMIT &&
            !info->processes.items[process->index].ended_badly)
            continue;
        info->is_cut |= notice_cuts_trace(notice);
        if (notice->code >= TRACE_NOTICE_BUDGET && notice->code <= TRACE_NOTICE_WRAPPED)
            ARRAY_PUSH(&info->bounds, (TraceBound){process->index, notice->code, notice->value});
        if (notice->code == TRACE_NOTICE_TIMELINE_ENDED) {
            ARRAY_PUSH(&info->bounds, (TraceBound){process->index, TRACE_NOTICE_BUDGET, 0});
            if (notice->value != info->timeline_end_ns)
                continue;
        }
        char *sentence = info->notices.count < MAX_NOTICES ? notice_describe(notice) : NULL;
        if (!sentence)
            continue;
        if (info->processes.count > 1 && notice_cuts_trace(notice)) {
            char *bare = sentence;
            sentence = string_format("process %u: %s", process->pid, bare);
            free(bare);
        }
        note_narrowing(info, sentence);
        string_list_add_once(&info->notices, sentence);
        free(sentence);
    }
}

static void add_mix_notices(TraceReader *reader)
{
    TraceInfo *info = &reader->info;
    const char *shown = capture_mode_name(info->mode), *program = "";
    StringList added = {0}, left_out = {0};
    ARRAY_EACH(each, &reader->processes)
        if ((*each)->is_described && (*each)->mode != info->mode)
            string_list_add_once((*each)->is_left_out ? &left_out : &added,
                                 capture_mode_name((*each)->mode));
    ARRAY_EACH(mode, &added)
        string_list_addf(&info->notices,
                         "this folder mixes %s and %s captures: their figures are added up, and "
                         "only what both hold is shown; give each run its own --dir",
                         *mode, shown);
    ARRAY_EACH(mode, &left_out)
        string_list_addf(&info->notices,
                         "an older %s capture in this folder is left out, since it cannot be "
                         "added to the %s one; give each run its own --dir",
                         *mode, shown);
    bool is_recorded = info->mode != MODE_SAMPLED && info->mode != MODE_STACKS;
    size_t runs = processes_count_runs(reader, &program);
    if (runs > 1 && added.count == 0 && is_recorded && *program)
        string_list_addf(&info->notices,
                         "this folder holds %zu runs of %s, and their figures are added up; "
                         "`callsight run` without --keep starts afresh",
                         runs, path_base_name(program));
    string_list_free(&added);
    string_list_free(&left_out);
}

/* Each machine's clock counts from its own start, so those that began apart cannot be compared. */
static void add_clock_notice(TraceReader *reader)
{
    const uint64_t drift_ns = 5 * NS_PER_S;
    uint64_t earliest = UINT64_MAX, latest = 0;
    ARRAY_EACH(each, &reader->processes)
        if (process_is_admitted(*each) && (*each)->boot_ns) {
            earliest = MIN(earliest, (*each)->boot_ns);
            latest = MAX(latest, (*each)->boot_ns);
        }
    if (subtract_or_zero(latest, earliest) > drift_ns)
        string_list_add(&reader->info.notices,
                        "these processes' clocks began at different times, as on several machines, "
                        "so spans and the timeline mix them; give each machine its own folder");
}

static uint64_t find_timeline_end(const TraceReader *reader)
{
    uint64_t earliest = 0;
    ARRAY_EACH(each, &reader->processes) {
        const Notice *end = notice_list_find(&(*each)->notices, TRACE_NOTICE_TIMELINE_ENDED);
        if (end && process_is_admitted(*each) && (!earliest || end->value < earliest))
            earliest = end->value;
    }
    return earliest;
}

/* The program's own files hold each event at once, but callsight stores the rest in batches. */
static bool was_recorder_killed(const TraceReader *reader)
{
    ARRAY_EACH(file, &reader->sampled->files) {
        bool has_ended = file->end_ns || file->is_being_written || !file->start_ns;
        ARRAY_EACH(ending, &reader->endings)
            has_ended |= ending->pid == file->file->parsed.owner;
        if (!has_ended)
            return true;
    }
    return reader->waits.lost_recorder;
}

static void update_notices(TraceReader *reader)
{
    TraceInfo *info = &reader->info;
    string_list_free(&info->notices);
    string_list_free(&info->narrowing);
    info->has_only = info->has_skip = false;
    info->bounds.count = 0;
    info->timeline_end_ns = find_timeline_end(reader);
    ARRAY_EACH(each, &reader->processes)
        if (process_is_admitted(*each))
            add_process_notices(info, *each);
    if (info->mode == MODE_SAMPLED)
        string_list_add_all(&info->notices, &reader->sampled->missing);
    add_mix_notices(reader);
    add_clock_notice(reader);
    if (was_recorder_killed(reader)) {
        info->is_cut = true;
        string_list_addf(&info->notices,
                         "callsight was killed while it recorded, so the run is cut and its last "
                         "%s; to end a run early, use --timeout or Ctrl-C",
                         reader->waits.lost_recorder
                             ? "context switches and samples are missing: there, named waits count "
                               "as blocked and all else as CPU time"
                             : "samples are missing");
    }
    if (reader->waits.are_cut)
        string_list_addf(&info->notices,
                         "context switches are incomplete from %s on, so some later waiting counts "
                         "as running; record a shorter run",
                         format_duration(reader->waits.cut_time).text);
}

/* While anything runs, a file that is incomplete is most likely being written. */
static const char *trouble_with(const TraceFile *file, bool anything_runs)
{
    if (file->problem)
        return file->problem;
    if (anything_runs || file->was_being_written)
        return NULL;
    if (file->format == FORMAT_UNKNOWN)
        return file->size ? "was skipped: its header is cut off or blank"
                          : "was skipped: it is empty";
    if (file->process && !file->process->is_described)
        return "was skipped: the file that describes its process is missing or damaged";
    return file->is_cut_off ? "is cut off, and was read as far as it goes" : NULL;
}

static void update_warnings(TraceReader *reader)
{
    TraceInfo *info = &reader->info;
    bool anything_runs = false;
    ARRAY_EACH(process, &info->processes)
        anything_runs |= process->is_running;
    string_list_free(&info->warnings);
    info->bytes = 0;
    size_t troubled = 0;
    ARRAY_EACH(each, &reader->folder.files) {
        const TraceFile *file = *each;
        if (file->is_gone)
            continue;
        info->bytes += file->size;
        const char *trouble = trouble_with(file, anything_runs);
        info->is_cut |= trouble && !trace_name_is_side_file(&file->parsed);
        if (!trouble || ++troubled > MAX_WARNINGS)
            continue;
        Text warning = {0};
        text_add_printable(&warning, file->name, strlen(file->name));
        text_addf(&warning, " %s", trouble);
        string_list_take(&info->warnings, text_take(&warning));
    }
    if (troubled > MAX_WARNINGS)
        string_list_addf(&info->warnings, "%zu more files are damaged or were skipped",
                         troubled - MAX_WARNINGS);
}

void overview_update(TraceReader *reader)
{
    reader->info.is_cut = false;
    update_capture(reader);
    update_notices(reader);
    update_warnings(reader);
}
