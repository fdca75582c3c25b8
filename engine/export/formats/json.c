/* The report for scripts and for `diff`. Fields may be added, never renamed. */
#include "engine/base/version.h"
#include "engine/export/export.h"
#include "engine/export/heap_report.h"
#include "engine/export/json_rows.h"
#include "engine/export/marks_summary.h"
#include "engine/export/waits_summary.h"
#include "engine/query/diff/paths.h"
#include "engine/query/findings.h"

#include <math.h>

enum {
    REPORT_FORMAT = 1
};

static void write_extent(JsonWriter *json, const Profile *profile)
{
    json_milliseconds(json, "span_ms", profile->last_ns - profile->first_ns);
    json_milliseconds(json, "traced_ms", profile->traced_ns);
    if (profile_has_measure(profile, MEASURE_CPU))
        json_milliseconds(json, "cpu_ms", profile_total(profile, MEASURE_CPU));
    json_bool(json, "truncated", profile->info.is_cut);
}

static void write_totals(JsonWriter *json, const Profile *profile)
{
    const TraceInfo *info = &profile->info;
    json_integer(json, "events", profile->events);
    json_integer(json, "threads", profile->threads.count);
    json_integer(json, "functions", profile->function_count);
    write_extent(json, profile);
    json_integer(json, "unmatched_exits", profile->unmatched_exits);
    json_integer(json, "unclosed_enters", profile->open_calls);
    json_integer(json, "unfinished", profile->unfinished);
    json_integer(json, "dropped_events", info->dropped_events);
    json_string(json, "mode", capture_mode_name(info->mode));
    json_bool(json, "sampled", info->mode == MODE_SAMPLED);
    if (info->mode == MODE_SAMPLED || profile->samples)
        json_integer(json, "samples", profile->samples);
    json_bool(json, "waiting_estimated", profile->waiting_is_estimated);
    json_string(json, "hooks", hook_kinds_name(info->hooks));
    json_number(json, "hook_ns", round(info->hook_ns));
    json_bool(json, "overhead_subtracted", profile->overhead_subtracted);
    json_begin_array(json, "counter_events");
    for (size_t i = 0; i < info->counter_count; i++)
        json_string(json, NULL, info->counter_names[i]);
    json_end_array(json);
    json_integer(json, "counter_read_ns", info->counter_read_ns);
}

static void write_selection(JsonWriter *json, const TraceInfo *info)
{
    json_begin_object(json, "selection");
    if (info->knows_config)
        json_strings(json, "config", &info->config_rules);
    else
        json_string(json, "config", NULL);
    json_strings(json, "options", &info->narrowing);
    json_end_object(json);
}

static void write_processes(JsonWriter *json, const Profile *profile)
{
    json_begin_array(json, "pids");
    for (size_t i = 0; i < profile->threads.count; i++) /* which are sorted by pid */
        if (i == 0 || profile->threads.items[i].pid != profile->threads.items[i - 1].pid)
            json_integer(json, NULL, profile->threads.items[i].pid);
    json_end_array(json);
    json_begin_array(json, "processes");
    ARRAY_EACH(process, &profile->info.processes) {
        json_begin_object(json, NULL);
        json_integer(json, "pid", process->pid);
        json_string(json, "program", process->program);
        json_string(json, "command", process->command);
        json_string(json, "ending", process->ending);
        json_bool(json, "running", process->is_running);
        if (process->is_only_sampled)
            json_bool(json, "only_sampled", true);
        json_end_object(json);
    }
    json_end_array(json);
    if (profile->info.wrapper_ending)
        json_string(json, "wrapper_ending", profile->info.wrapper_ending);
    if (profile->info.child_crashes.count)
        json_strings(json, "child_crashes", &profile->info.child_crashes);
    if (profile->info.shell_crashes.count)
        json_strings(json, "shell_crashes", &profile->info.shell_crashes);
}

static void write_thread(JsonWriter *json, const Profile *profile, const ThreadStats *thread)
{
    json_begin_object(json, NULL);
    json_integer(json, "tid", thread->tid);
    json_integer(json, "pid", thread->pid);
    json_string(json, "name", thread->name);
    json_integer(json, "events", thread->events);
    json_milliseconds(json, "span_ms", thread->last_ns - thread->first_ns);
    json_milliseconds(json, "traced_ms", thread->traced_ns);
    if (profile->info.capabilities & CAN_SHOW_WAITING) {
        json_milliseconds(json, "blocked_ms", thread->amounts.of[MEASURE_BLOCKED]);
        json_milliseconds(json, "preempted_ms", thread->amounts.of[MEASURE_PREEMPTED]);
    }
    json_begin_array(json, "open_stack");
    ARRAY_EACH(function, &thread->open_stack)
        json_string(json, NULL, profile_function(profile, *function)->identity->name);
    json_end_array(json);
    json_end_object(json);
}

static void write_snapshots(JsonWriter *json, const TraceInfo *info)
{
    json_begin_array(json, "snapshots");
    ARRAY_EACH(snapshot, &info->snapshots) {
        json_begin_object(json, NULL);
        json_integer(json, "number", snapshot->number);
        json_string(json, "reason", snapshot->reason);
        json_milliseconds(json, "from_ms", snapshot->from_ns);
        json_milliseconds(json, "to_ms", snapshot->to_ns);
        json_milliseconds(json, "trigger_ms", snapshot->trigger_ns);
        json_milliseconds(json, "duration_ms", snapshot->duration_ns);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_findings(JsonWriter *json, const ExportRequest *request)
{
    FindingList findings = query_findings(request->profile, request->filter);
    json_begin_array(json, "findings");
    ARRAY_EACH(finding, &findings) {
        if (finding_is_notice(finding))
            continue;
        const FunctionStats *stats = profile_function(request->profile, finding->function);
        char *sentence = finding_full_sentence(request->profile, finding);
        json_begin_object(json, NULL);
        json_string(json, "kind", finding_kind_name(finding->kind));
        if (stats)
            json_string(json, "function", stats->identity->name);
        json_string(json, "text", sentence);
        json_end_object(json);
        free(sentence);
    }
    json_end_array(json);
    findings_free(&findings);
}

static void write_runs(JsonWriter *json, const ExportRequest *request)
{
    json_begin_array(json, "runs");
    for (size_t i = 0; i < request->run_count; i++) {
        json_begin_object(json, NULL);
        write_extent(json, request->runs[i]);
        write_processes(json, request->runs[i]);
        json_write_rows(json, request->runs[i], &(FunctionQuery){.filter = request->filter});
        json_end_object(json);
    }
    json_end_array(json);
}

static bool write_json(const ExportRequest *request, FILE *out, Error *error)
{
    (void)error;
    const Profile *profile = request->profile;
    JsonWriter json = {.out = out, .indented_levels = 4};
    json_begin_object(&json, NULL);
    write_totals(&json, profile);
    write_selection(&json, &profile->info);
    StringList notices = {0};
    query_notices(profile, &notices);
    json_strings(&json, "notices", &notices);
    string_list_free(&notices);
    json_strings(&json, "warnings", &profile->info.warnings);
    json_strings(&json, "app_info", &profile->info.app_info);
    write_findings(&json, request);
    write_processes(&json, profile);
    if (profile->info.snapshots.count)
        write_snapshots(&json, &profile->info);

    FunctionQuery rows = {request->order, false, request->filter, request->top};
    size_t written = json_write_rows(&json, profile, &rows);
    json_integer(&json, "rows_omitted", profile->function_count - written);
    json_begin_array(&json, "per_thread");
    ARRAY_EACH(thread, &profile->threads)
        write_thread(&json, profile, thread);
    json_end_array(&json);
    waits_write_json(&json, profile, request->top);
    heaps_write_json(request, &json);
    marks_write_json(&json, &profile->marks, &profile->info, request->top);
    report_paths_write(&json, profile, request->filter);
    if (request->run_count > 1)
        write_runs(&json, request);
    json_string(&json, "tool", "callsight");
    json_string(&json, "version", CALLSIGHT_VERSION);
    json_integer(&json, "report_format", REPORT_FORMAT);
    json_end_object(&json);
    return true;
}

const Exporter exporter_json = {
    .name = "json",
    .summary = "Every figure, for scripts and for `diff`",
    .shows_notices = true,
    .measure_use = MEASURE_RANKS_ROWS,
    .write = write_json,
};
