/* Checks that the conversion can be made, replays the trace into it, and says what was lost. */
#include "engine/base/files.h"
#include "engine/calls/replay.h"
#include "engine/trace/folder.h"
#include "engine/trace/legacy/convert/converter.h"

#include <inttypes.h>
#include <sys/stat.h>

static bool is_same_folder(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool check_destination(const ConvertOptions *options, Error *error)
{
    const char *folder = options->destination;
    if (is_same_folder(folder, options->source.folder)) {
        error_set(error, ERROR_USAGE, "%s is the trace that is being converted", folder);
        return error_hint(error, "give --out another folder");
    }
    char *names = path_join(folder, CONVERTED_NAMES_FILE);
    bool is_free = options->replace || path_exists(names) || !trace_folder_has_trace(folder);
    free(names);
    if (is_free)
        return true;
    error_set(error, ERROR_USAGE, "%s already holds a trace", folder);
    return error_hint(error, "give --out another folder, or --force to replace that trace");
}

static bool wants_no_thread(void *context, ThreadId thread)
{
    (void)context;
    (void)thread;
    return false;
}

/* The sink needs every thread's ids, and some threads and bounds show only in a pass. */
static bool survey(Converter *converter, const TraceSource *source, Error *error)
{
    TraceReader *reader = trace_reader_open(source, converter->catalog, error);
    TraceConsumer consumer = {.wants_thread = wants_no_thread};
    bool ok = reader && trace_reader_read(reader, &consumer, NULL, error);
    if (ok)
        trace_info_copy(&converter->info, trace_reader_info(reader));
    trace_reader_close(reader);
    return ok;
}

static bool check_source(const TraceInfo *info, Error *error)
{
    ARRAY_EACH(process, &info->processes) {
        if (process->is_running) {
            error_set(error, ERROR_USAGE, "process %u is still recording", process->pid);
            return error_hint(error, "convert its trace once it has ended");
        }
    }
    return trace_info_require(info, CAN_COUNT_CALLS, error);
}

static void choose_program(Converter *converter)
{
    const TraceProcess *first = &converter->info.processes.items[0];
    converter->program = first->program_module;
    converter->result->program = first->program;
}

static void write_names(Converter *converter)
{
    Text text = {0};
    text_add(&text, "# address, name and location of each function that is not the program's\n");
    for (size_t i = 0; i < converter->foreign.count; i++) {
        FunctionId id = converter->foreign.items[i];
        const Function *function = catalog_function(converter->catalog, id);
        text_addf(&text, "%016" PRIx64 "\t%s\t%s\n",
                  converter_address(converter, id_map_get(&converter->foreign_seen, id)),
                  function->name, function->location);
    }
    converter_create_file(converter, CONVERTED_NAMES_FILE);
    converter_append(converter, text.data, text.length);
    converter->result->files--;
    text_free(&text);
}

static void list_lost_facts(const TraceInfo *info, StringList *losses)
{
    bool has_binaries = false, has_endings = false, has_thread_names = false;
    ARRAY_EACH(process, &info->processes) {
        has_binaries |= *process->program != 0;
        has_endings |= *process->ending != 0;
    }
    ARRAY_EACH(thread, &info->threads)
        has_thread_names |= *thread->name != 0;
    if (has_binaries)
        string_list_add(losses, "the paths and build ids of the binaries, and the command line");
    if (info->hooks & (HOOKS_BINARY | HOOKS_PATCHED))
        string_list_add(losses, "that the hooks were placed after inlining");
    if (has_thread_names)
        string_list_add(losses, "thread names");
    if (has_endings)
        string_list_add(losses, "how the program ended");
    if (info->capabilities & CAN_SHOW_WAITING)
        string_list_add(losses, "waiting time");
    if (info->snapshots.count)
        string_list_add(losses, "the bounds and triggers of snapshots");
    bool keeps_bounds = info->capabilities & CAN_SHOW_TIMELINE;
    if (info->notices.count > (keeps_bounds ? info->bounds.count : 0))
        string_list_add(losses, "some of the notices, which `callsight analyze` shows");
}

static void list_losses(const Converter *converter, StringList *losses)
{
    static const struct {
        Loss loss;
        const char *phrase;
    } phrases[] = {
        {LOST_CALLERS, "callers that were entered before the record began: they are left out"},
        {LOST_COROUTINES, "coroutines: a call ends where it is first suspended"},
        {LOST_UNWINDING, "calls left by a jump, an exception or exec: they seem to return there"},
        {LOST_OPEN_CALLS, "which calls never returned: they count as finished"},
        {LOST_PATHS, "call paths: only the totals of each function are kept"},
        {LOST_LATER_TOTALS, "the calls after the end of the timeline, which were only added up"},
        {LOST_MARKS, "frames, plots, messages, and the values and text of zones"},
    };
    list_lost_facts(&converter->info, losses);
    if (converter->foreign.count)
        string_list_addf(losses,
                         "the names of zones and of functions outside the program: %zu have "
                         "made-up addresses, listed in " CONVERTED_NAMES_FILE,
                         converter->foreign.count);
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (converter->losses & phrases[i].loss)
            string_list_add(losses, phrases[i].phrase);
}

static bool write_files(Converter *converter, const ConvertOptions *options,
                        const Progress *progress, Error *error)
{
    choose_program(converter);
    ARRAY_EXTEND(&converter->threads, converter->info.threads.count);
    Replay *replay =
        replay_open(&(ReplayOptions){.source = options->source}, converter->catalog, error);
    if (!replay)
        return false;
    replay_add_sink(replay, (CallSink){converter, convert_steps, convert_totals});
    bool ok = replay_advance(replay, progress, error);
    if (ok)
        replay_finish(replay);
    string_list_add_all(&converter->result->warnings, &replay_info(replay)->warnings);
    replay_close(replay);

    if (ok && converter->result->files == 0)
        return error_set(error, ERROR_NOT_FOUND, "the trace in %s holds no calls",
                         options->source.folder);
    write_names(converter);
    if (ok && converter->failure.kind != ERROR_NONE && error)
        *error = converter->failure;
    return ok && converter->failure.kind == ERROR_NONE;
}

static void converter_free(Converter *converter)
{
    trace_output_close(&converter->output);
    trace_claim_close(&converter->claim);
    ARRAY_EACH(thread, &converter->threads)
        ARRAY_FREE(&thread->is_written);
    ARRAY_FREE(&converter->threads);
    ARRAY_FREE(&converter->foreign);
    ARRAY_FREE(&converter->records);
    id_map_free(&converter->foreign_seen);
    id_map_free(&converter->event_files);
    id_map_free(&converter->summary_files);
    id_map_free(&converter->bounded_processes);
    trace_info_free(&converter->info);
}

bool convert_to_version_2(const ConvertOptions *options, Catalog *catalog, const Progress *progress,
                          Conversion *result, Error *error)
{
    *result = (Conversion){.program = ""};
    Converter converter = {.catalog = catalog, .result = result, .open_thread = NO_ID};
    trace_claim_recover(options->source.folder);
    trace_claim_recover(options->destination);
    bool ok = survey(&converter, &options->source, error) && check_source(&converter.info, error) &&
              check_destination(options, error) &&
              trace_claim_open(&converter.claim, options->destination, CLAIM_STAGE, error) &&
              write_files(&converter, options, progress, error) &&
              trace_claim_commit(&converter.claim, error);
    if (ok)
        list_losses(&converter, &result->losses);
    converter_free(&converter);
    return ok;
}

void conversion_free(Conversion *result)
{
    string_list_free(&result->losses);
    string_list_free(&result->warnings);
}
