/* Ring mode: the triggers as addresses, and the snapshot before the program is stopped. */
#include "engine/record/run/ring.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/record/run/step.h"
#include "engine/scan/function_name.h"
#include "engine/trace/decode/processes.h"
#include "engine/trace/folder.h"
#include "engine/trace/write/ring_copy.h"

#include <inttypes.h>

static bool has_ring(const Run *run)
{
    return capture_mode(&run->capture) == MODE_RING;
}

static void add_hooked_functions(Binary *binary, StringList *names)
{
    for (size_t i = 0, count = binary_function_count(binary); i < count; i++) {
        BinaryFunction function = binary_function_at(binary, i);
        if (!binary_function_hook_calls(binary, &function))
            continue;
        char *shown = symbol_display_name(function.symbol);
        string_list_take(names, function_plain_name(shown));
        free(shown);
    }
}

void run_list_hooked_functions(const StringList *command, StringList *names)
{
    RunBinaries binaries = {0};
    StringList all = {0};
    run_binaries_find(&binaries, command, NULL);
    ARRAY_EACH(binary, &binaries.all)
        add_hooked_functions(*binary, &all);
    string_list_sort(&all);
    ARRAY_EACH(name, &all)
        if (name == all.items || strcmp(name[-1], *name) != 0)
            string_list_add(names, *name);
    string_list_free(&all);
    run_binaries_free(&binaries);
}

/* "." is magic-trace's word for its own function. */
static const char *spelled_out(const char *name)
{
    return strcmp(name, ".") == 0 ? "magic_trace_stop_indicator" : name;
}

static bool set_triggers(Run *run, Error *error)
{
    StringList names = {0};
    Text setting = {0};
    ARRAY_EACH(name, capture_list(&run->capture, CAPTURE_TRIGGERS))
        string_list_add(&names, spelled_out(*name));
    bool ok = run_add_addresses(run, &names, &setting, error);
    if (ok && names.count)
        string_list_addf(&run->environment, "TRACE_TRIGGER=%s", text_string(&setting));
    text_free(&setting);
    string_list_free(&names);
    return ok;
}

/* The last "=" counts, since operator== has its own. */
static bool add_time_limit(Run *run, const char *limit, Text *setting, Error *error)
{
    const char *equals = strrchr(limit, '=');
    uint64_t ns;
    if (!equals || equals == limit || !parse_duration(equals + 1, &ns)) {
        error_set(error, ERROR_USAGE, "--slower-than takes FUNC=DURATION, not '%s'", limit);
        return error_hint(error, "for example, handle_request=20ms");
    }
    StringList names = {0};
    string_list_take(&names, string_copy_bytes(limit, (size_t)(equals - limit)));
    text_add(setting, setting->length ? "/" : "");
    bool ok = run_add_addresses(run, &names, setting, error);
    text_addf(setting, "=%" PRIu64 "ns", ns);
    string_list_free(&names);
    return ok;
}

static bool set_time_limits(Run *run, Error *error)
{
    const StringList *limits = capture_list(&run->capture, CAPTURE_SLOWER_THAN);
    if (limits->count > MAX_TIME_LIMITS) {
        error_set(error, ERROR_USAGE, "--slower-than may be given %d times", MAX_TIME_LIMITS);
        return error_hint(error, "a glob names several functions at once");
    }
    Text setting = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < limits->count; i++)
        ok = add_time_limit(run, limits->items[i], &setting, error);
    if (ok && limits->count)
        string_list_addf(&run->environment, "TRACE_SLOWER_THAN=%s", text_string(&setting));
    text_free(&setting);
    return ok;
}

typedef struct {
    bool was_stopped;
    bool had_snapshot; /* before the one that a stop saves */
} RingState;

static bool has_triggers(const Run *run)
{
    return has_ring(run) && (capture_has(&run->capture, CAPTURE_TRIGGERS) ||
                             capture_has(&run->capture, CAPTURE_SLOWER_THAN));
}

static bool has_snapshot(const Run *run)
{
    StringList names = {0};
    TraceName name;
    bool has_one = false;
    trace_folder_list(run->folder, &names, NULL);
    ARRAY_EACH(each, &names)
        has_one |= trace_name_parse(*each, &name) && name.kind == TRACE_NAME_SNAPSHOT;
    string_list_free(&names);
    return has_one;
}

static bool prepare(Run *run, void **state, Error *error)
{
    *state = NEW(RingState);
    return !has_ring(run) || (set_triggers(run, error) && set_time_limits(run, error));
}

static void created(Run *run, void **state, pid_t pid)
{
    (void)state;
    if (has_ring(run) && !has_triggers(run))
        run_note(run, "`callsight snapshot %d` saves the ring, as does stopping the run", (int)pid);
}

static bool has_file(const StringList *names, TraceNameKind kind, uint64_t pid, uint64_t sequence)
{
    TraceName name;
    ARRAY_EACH(each, names)
        if (trace_name_parse(*each, &name) && name.kind == kind && name.owner == pid &&
            name.sequence >= sequence)
            return true;
    return false;
}

/* Ctrl-C reaches the program too, which may be dead by now. */
static bool needs_snapshot(const StringList *names, const char *file, pid_t pid, JobStop reason)
{
    TraceName name;
    if (!trace_name_parse(file, &name) || name.kind != TRACE_NAME_SEGMENT || name.tid != 0)
        return false;
    if (reason != JOB_CANCELLED && has_file(names, TRACE_NAME_SNAPSHOT, name.owner, 0))
        return false;
    return process_maps_file((uint32_t)name.owner, file) ||
           (reason == JOB_CANCELLED && name.owner == (uint64_t)pid &&
            !has_file(names, TRACE_NAME_SEGMENT, name.owner, name.sequence + 1));
}

/* What the program does on its way out would push the moment of interest out of the ring. */
static void stopping(Run *run, void *state, pid_t pid, JobStop reason)
{
    if (!has_ring(run))
        return;
    *(RingState *)state = (RingState){true, has_snapshot(run)};
    StringList names = {0};
    trace_folder_list(run->folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = path_join(run->folder, *name);
        uint32_t number;
        Error error;
        TraceName parsed;
        if (trace_name_parse(*name, &parsed) && needs_snapshot(&names, *name, pid, reason) &&
            !ring_copy(path, (uint32_t)parsed.owner,
                       reason == JOB_CANCELLED ? TRACE_TRIGGER_INTERRUPT : TRACE_TRIGGER_END,
                       &number, &error) &&
            error.kind != ERROR_UNSUPPORTED)
            run_note(run, "no snapshot was saved before the stop: %s", error.message);
        free(path);
    }
    string_list_free(&names);
}

static void finish(Run *run, void *state, const JobResult *result)
{
    const RingState *ring = state;
    if (result && has_triggers(run) &&
        !(ring->was_stopped ? ring->had_snapshot : has_snapshot(run)))
        run_note(run, "no trigger fired, so the end of the run was saved");
    free(state);
}

const RunStep run_step_ring = {
    .prepare = prepare, .created = created, .stopping = stopping, .finish = finish};
