#include "engine/trace/decode/processes.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/trace/decode/bytes.h"

#include <inttypes.h>
#include <signal.h>

enum {
    CRASH_IS_SHOWN = 0 /* in place of its signal, once it is the ending of a listed process */
};

void processes_read_ending(TraceReader *reader, TraceFile *file)
{
    EndingRecord ending;
    if (file->position > file->header_size)
        return;
    file->is_cut_off =
        input_read(&reader->folder, file, file->position, &ending, sizeof ending) < sizeof ending;
    if (file->is_cut_off)
        return;
    if (file->is_swapped)
        swap_fields(&ending, sizeof ending, "8 4");
    file->position += sizeof ending;
    ARRAY_PUSH(&reader->endings, ending);
    reader_note_change(reader, TRACE_GREW);
}

/* Modes whose figures can be added up are of one family. */
static CaptureMode family_of(const Process *process)
{
    bool has_calls = process->mode != MODE_SAMPLED && process->mode != MODE_STACKS;
    return has_calls ? MODE_EVENTS : process->mode;
}

static void choose_family_and_origin(TraceReader *reader)
{
    const Process *newest = NULL;
    ARRAY_EACH(each, &reader->processes)
        if ((*each)->is_described && (!newest || (*each)->modified_ns > newest->modified_ns))
            newest = *each;
    if (!newest)
        return;
    uint64_t origin_ns = UINT64_MAX;
    ARRAY_EACH(each, &reader->processes) {
        Process *process = *each;
        process->is_left_out = process->is_described && family_of(process) != family_of(newest);
        if (process->is_left_out && process_is_admitted(process))
            reader_note_change(reader, TRACE_REPLACED);
        if (process->is_described && !process->is_left_out)
            origin_ns = MIN(origin_ns, process->clock.start_ns);
    }
    if (!reader->has_read)
        reader->info.origin_ns = origin_ns;
    else if (origin_ns < reader->info.origin_ns)
        reader_note_change(reader, TRACE_REPLACED);
}

static Figure signal_name(uint32_t number)
{
#define NAME(signal) [signal] = #signal
    static const char *const names[] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP),
        NAME(SIGABRT), NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1),
        NAME(SIGSEGV), NAME(SIGUSR2), NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM),
        NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGPROF), NAME(SIGSYS),  NAME(SIGVTALRM)};
#undef NAME
    Figure name;
    if (number < COUNT_OF(names) && names[number])
        snprintf(name.text, sizeof name.text, "%s", names[number]);
    else
        snprintf(name.text, sizeof name.text, "signal %u", number);
    return name;
}

static void describe_ending(TraceReader *reader, TraceProcess *shown, const EndingRecord *ending)
{
    Text text = {0};
    if (ending->signal)
        text_addf(&text, "was killed by %s", signal_name(ending->signal).text);
    else if (ending->status == ENDING_STATUS_UNSEEN)
        text_add(&text, "was stopped");
    else
        text_addf(&text, "exited with status %u", ending->status);
    if (ending->cause == ENDED_BY_TIMEOUT)
        text_add(&text, " at the timeout");
    else if (ending->cause == ENDED_BY_USER)
        text_add(&text, " when the run was interrupted");
    shown->ending = catalog_intern(reader->catalog, text.data, text.length);
    shown->ended_badly = ending->signal || ending->status;
    text_free(&text);
}

static const EndingRecord *ending_seen_by_parent(const TraceReader *reader, const Process *process)
{
    ARRAY_EACH(ending, &reader->endings)
        if (ending->pid == process->pid && ending->end_ns >= process->clock.start_ns)
            return ending;
    return NULL;
}

/* The signals of the crashes that traced parents saw, by the pair of parent and child. */
static IdMap list_crashes(const TraceReader *reader)
{
    IdMap crashes = {0};
    ARRAY_EACH(each, &reader->processes)
        ARRAY_EACH(notice, &(*each)->notices.notices)
            if (notice->code == TRACE_NOTICE_CHILD_CRASHED && notice->value < NSIG)
                id_map_put(&crashes, id_pair((*each)->pid, notice->subject),
                           (uint32_t)notice->value);
    return crashes;
}

static void update_process(TraceReader *reader, Process *process, bool is_last_image,
                           IdMap *crashes)
{
    TraceProcess *shown = &reader->info.processes.items[process->index];
    *shown = (TraceProcess){.pid = process->pid,
                            .program = process->program,
                            .command = process->command,
                            .program_module = process->program_module,
                            .ending = "",
                            .is_running = process->is_running,
                            .is_only_sampled = process->is_only_sampled};
    process->clock.start_time = time_since(reader->info.origin_ns, process->clock.start_ns);
    if (process->is_running)
        return;

    const EndingRecord *seen = is_last_image ? ending_seen_by_parent(reader, process) : NULL;
    process->has_timed_out = seen && seen->cause == ENDED_BY_TIMEOUT;
    if (process->end_ticks)
        process->end_time = tick_clock_time(&process->clock, process->end_ticks);
    else if (seen)
        process->end_time = time_since(reader->info.origin_ns, seen->end_ns);

    uint64_t family = id_pair(process->parent_pid, process->pid);
    uint32_t crash = id_map_get(crashes, family);
    if (crash != NO_ID && crash != CRASH_IS_SHOWN && is_last_image &&
        process->ending != TRACE_ENDING_EXEC) {
        describe_ending(reader, shown, &(EndingRecord){.signal = crash});
        id_map_put(crashes, family, CRASH_IS_SHOWN);
    } else if (seen && (seen->status != ENDING_STATUS_UNSEEN || !process->end_ticks))
        describe_ending(reader, shown, seen);
    else if (process->ending == TRACE_ENDING_EXIT)
        describe_ending(reader, shown, &(EndingRecord){.status = (uint8_t)process->status});
    else if (process->ending == TRACE_ENDING_SIGNAL)
        describe_ending(reader, shown, &(EndingRecord){.signal = (uint32_t)process->status});
    else if (process->ending == TRACE_ENDING_DETACHED)
        shown->ending = "ran on after the recording";
    else if (process->ending == TRACE_ENDING_EXEC ||
             (!is_last_image && *process->program && !process_has_other_pids(process)))
        shown->ending = "called exec";
    else if (process->ending == TRACE_ENDING_GONE)
        shown->ending = "was killed, crashed or called _exit";
}

static void describe_unlisted_crashes(TraceInfo *info, const Process *parent, const IdMap *crashes)
{
    const char *name = *parent->program ? path_base_name(parent->program) : "the program";
    ARRAY_EACH(notice, &parent->notices.notices) {
        bool is_of_shell = notice->code == TRACE_NOTICE_SHELL_CRASH;
        StringList *list = is_of_shell ? &info->shell_crashes : &info->child_crashes;
        if ((!is_of_shell && notice->code != TRACE_NOTICE_CHILD_CRASHED) || notice->value >= NSIG)
            continue;
        uint32_t number = (uint32_t)notice->value;
        if (is_of_shell)
            string_list_addf(list, "a command that %s ran gave status %u, a shell's sign of %s",
                             name, 128 + number, signal_name(number).text);
        else if (!notice->subject)
            string_list_addf(list, "a command that %s ran was killed by %s", name,
                             signal_name(number).text);
        else if (id_map_get(crashes, id_pair(parent->pid, notice->subject)) != CRASH_IS_SHOWN)
            string_list_addf(list, "a child (pid %u) of %s was killed by %s", notice->subject, name,
                             signal_name(number).text);
    }
}

/* What is known of processes that are listed only if they ran for long enough to be sampled. */
static void update_unlisted(TraceReader *reader, const IdMap *crashes)
{
    TraceInfo *info = &reader->info;
    IdMap hooked = {0};
    string_list_free(&info->child_crashes);
    string_list_free(&info->shell_crashes);
    ARRAY_EACH(each, &reader->processes) {
        if (!process_is_admitted(*each) || (*each)->is_only_sampled)
            continue;
        id_map_put(&hooked, (*each)->pid, 0);
        describe_unlisted_crashes(info, *each, crashes);
    }
    TraceProcess wrapper = {0};
    ARRAY_EACH(ending, &reader->endings)
        if (hooked.count && !wrapper.ended_badly && ending->status != ENDING_STATUS_UNSEEN &&
            id_map_get(&hooked, ending->pid) == NO_ID)
            describe_ending(reader, &wrapper, ending);
    info->wrapper_ending = wrapper.ending;
    id_map_free(&hooked);
}

static int compare_starts(const void *left, const void *right)
{
    const Process *a = *(Process *const *)left, *b = *(Process *const *)right;
    if (a->clock.start_ns != b->clock.start_ns)
        return COMPARE(a->clock.start_ns, b->clock.start_ns);
    return COMPARE(a->pid, b->pid);
}

void processes_update(TraceReader *reader)
{
    choose_family_and_origin(reader);
    ARRAY_SORT(&reader->processes, compare_starts);
    IdMap last_image = {0}, crashes = list_crashes(reader);
    ARRAY_EACH(each, &reader->processes) {
        Process *process = *each;
        if (process->is_described && !process->is_left_out && !process_is_admitted(process)) {
            process->index = (uint32_t)reader->info.processes.count;
            ARRAY_PUSH(&reader->info.processes, (TraceProcess){0});
            reader_note_change(reader, TRACE_GREW);
        }
        if (process_is_admitted(process))
            id_map_put(&last_image, process->pid, process->index);
    }
    ARRAY_EACH(each, &reader->processes)
        if (process_is_admitted(*each))
            update_process(reader, *each, id_map_get(&last_image, (*each)->pid) == (*each)->index,
                           &crashes);
    update_unlisted(reader, &crashes);
    id_map_free(&crashes);
    id_map_free(&last_image);
}

/* What a script starts one after the other is one run, if `callsight run` saw the script end. */
static uint64_t end_of_run(const TraceReader *reader, const Process *process)
{
    uint64_t end_ns = UINT64_MAX;
    ARRAY_EACH(ending, &reader->endings)
        if (ending->end_ns >= process->clock.start_ns)
            end_ns = MIN(end_ns, ending->end_ns);
    return end_ns == UINT64_MAX ? 0 : time_since(reader->info.origin_ns, end_ns);
}

size_t processes_count_runs(const TraceReader *reader, const char **program)
{
    IdMap pids = {0}, runs_by_program = {0};
    uint64_t busy_until = 0;
    size_t most = 0;
    ARRAY_EACH(each, &reader->processes) {
        const Process *process = *each;
        if (!process_is_admitted(process))
            continue;
        bool descends = process->is_forked || process_has_other_pids(process) ||
                        id_map_get(&pids, process->parent_pid) != NO_ID ||
                        id_map_get(&pids, process->pid) != NO_ID;
        if (!descends && process->clock.start_time >= busy_until) {
            uint64_t key = hash_string(HASH_SEED, process->program);
            uint32_t earlier = id_map_get(&runs_by_program, key);
            uint32_t runs = earlier == NO_ID ? 1 : earlier + 1;
            id_map_put(&runs_by_program, key, runs);
            if (runs > most) {
                most = runs;
                *program = process->program;
            }
        }
        id_map_put(&pids, process->pid, 0);
        uint64_t alive = tick_clock_time(&process->clock, process->latest_ticks);
        alive = MAX(alive, MAX(process->end_time, process->last_event_time));
        alive = MAX(alive, end_of_run(reader, process));
        busy_until = process->is_running ? UINT64_MAX : MAX(busy_until, alive);
    }
    id_map_free(&pids);
    id_map_free(&runs_by_program);
    return most;
}

typedef enum {
    MAPS_UNREADABLE,
    MAPS_LACK_FILE,
    MAPS_HOLD_FILE
} MapsAnswer;

static MapsAnswer search_maps(const char *tasks, const char *task, const char *name)
{
    char *path = string_format("%s/%s/maps", tasks, task), *wanted = string_format("/%s\n", name);
    FILE *maps = fopen(path, "re");
    MapsAnswer answer = MAPS_UNREADABLE;
    char *line = NULL;
    size_t capacity = 0;
    while (maps && answer != MAPS_HOLD_FILE && getline(&line, &capacity, maps) > 0)
        answer = string_ends_with(line, wanted) ? MAPS_HOLD_FILE : MAPS_LACK_FILE;
    if (maps)
        fclose(maps);
    free(line);
    free(wanted);
    free(path);
    return answer;
}

bool process_maps_file(uint32_t pid, const char *name)
{
    char *tasks = string_format("/proc/%u/task", pid);
    StringList names = {0};
    MapsAnswer answer = MAPS_UNREADABLE;
    /* The main thread's maps are empty once it has ended, though other threads may run on. */
    folder_list(tasks, &names, NULL);
    for (size_t i = 0; i < names.count && answer == MAPS_UNREADABLE; i++)
        answer = search_maps(tasks, names.items[i], name);
    string_list_free(&names);
    free(tasks);
    return answer == MAPS_HOLD_FILE;
}

bool stream_is_connected(const TraceReader *reader, const TraceFile *file)
{
    char *first = string_format("trace.stream.%" PRIu64 ".0.bin", file->parsed.owner);
    bool is_connected = input_has_writer(&reader->folder, first);
    free(first);
    return is_connected;
}
