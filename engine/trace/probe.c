#include "engine/trace/probe.h"

#include "engine/base/files.h"
#include "engine/trace/folder.h"
#include "engine/trace/reader.h"
#include "engine/trace/samples/samples.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static void look_at_events(void *found, const EventBatch *batch)
{
    for (const TraceEvent *event = batch->events; event < batch->events + batch->count; event++) {
        bool is_mark = event->kind == EVENT_MARK && batch->marks[event->id].kind != MARK_BLOCKED &&
                       batch->marks[event->id].kind != MARK_PREEMPTED;
        *(bool *)found |= is_mark || event->kind == EVENT_ENTER || event->kind == EVENT_INHERIT;
    }
}

static void look_at_totals(void *found, const ThreadTotals *totals)
{
    *(bool *)found |= totals->function_count || totals->series_count;
}

static bool is_still_looking(void *found, uint64_t done, uint64_t total)
{
    (void)done;
    (void)total;
    return !*(bool *)found;
}

static bool has_forbidden_file(const char *folder)
{
    StringList names = {0};
    bool has_one = false;
    trace_folder_list(folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = path_join(folder, *name);
        has_one |= access(path, R_OK) != 0 && errno == EACCES;
        free(path);
    }
    string_list_free(&names);
    return has_one;
}

static TraceReader *open_reader(const char *folder, Catalog *catalog)
{
    return trace_reader_open(&(TraceSource){folder, .is_a_glance = true}, catalog, NULL);
}

TraceGlance trace_glance(const char *folder)
{
    Catalog *catalog = catalog_create(NULL);
    TraceReader *reader = open_reader(folder, catalog);
    bool found = false;
    TraceGlance glance = {0};
    if (reader) {
        TraceConsumer consumer = {&found, .events = look_at_events, .totals = look_at_totals};
        trace_reader_read(reader, &consumer, &(Progress){is_still_looking, &found}, NULL);
        const TraceInfo *info = trace_reader_info(reader);
        const Samples *samples = trace_reader_samples(reader);
        /* Without hooks, the runtime came only to take samples. */
        found |= info->counted.count || (!info->hooks && samples && samples->total_ns);
        found = found || (!info->hooks && trace_reader_heaps(reader)->sums.count);
        if (!found && info->is_cut && info->notices.count)
            error_set(&glance.obstacle, ERROR_SYSTEM, "%s", info->notices.items[0]);
        glance.has_compiled_hooks = info->hooks & (HOOKS_SOURCE | HOOKS_BINARY);
        ARRAY_EACH(process, &info->processes)
            if (*process->program)
                string_list_add_once(&glance.programs, process->program);
    }
    trace_reader_close(reader);
    catalog_free(catalog);
    glance.has_content = found || has_forbidden_file(folder);
    return glance;
}

bool trace_has_content(const char *folder, Error *obstacle)
{
    TraceGlance glance = trace_glance(folder);
    string_list_free(&glance.programs);
    if (obstacle)
        *obstacle = glance.obstacle;
    return glance.has_content;
}

/* It spares reading the index of a large trace that ended long ago. */
static bool names_a_live_process(const char *folder)
{
    StringList names = {0};
    bool names_one = false;
    trace_folder_list(folder, &names, NULL);
    ARRAY_EACH(each, &names) {
        TraceName name;
        if (trace_name_parse(*each, &name) && name.owner && name.owner <= INT32_MAX)
            names_one |= kill((pid_t)name.owner, 0) == 0 || errno == EPERM;
    }
    string_list_free(&names);
    return names_one;
}

ProcessIds trace_recording_processes(const char *folder)
{
    if (!names_a_live_process(folder))
        return (ProcessIds){0};
    Catalog *catalog = catalog_create(NULL);
    TraceReader *reader = open_reader(folder, catalog);
    ProcessIds pids = {0};
    if (reader)
        ARRAY_EACH(process, &trace_reader_info(reader)->processes)
            if (process->is_running)
                ARRAY_PUSH(&pids, process->pid);
    trace_reader_close(reader);
    catalog_free(catalog);
    return pids;
}

bool trace_is_being_recorded(const char *folder)
{
    ProcessIds pids = trace_recording_processes(folder);
    bool is_recorded = pids.count;
    ARRAY_FREE(&pids);
    return is_recorded;
}
