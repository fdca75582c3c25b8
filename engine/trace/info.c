#include "engine/trace/info.h"

#define COPY_ARRAY(copy, array)                                                                    \
    ((copy)->items = memory_copy((array)->items, (array)->count * sizeof *(array)->items),         \
     (copy)->capacity = (array)->count)

void trace_info_copy(TraceInfo *copy, const TraceInfo *info)
{
    *copy = *info;
    COPY_ARRAY(&copy->processes, &info->processes);
    COPY_ARRAY(&copy->threads, &info->threads);
    COPY_ARRAY(&copy->snapshots, &info->snapshots);
    COPY_ARRAY(&copy->bounds, &info->bounds);
    COPY_ARRAY(&copy->counted, &info->counted);
    COPY_ARRAY(&copy->always_timed, &info->always_timed);
    COPY_ARRAY(&copy->last_locks, &info->last_locks);
    copy->notices = string_list_copy(&info->notices);
    copy->warnings = string_list_copy(&info->warnings);
    copy->app_info = string_list_copy(&info->app_info);
    copy->child_crashes = string_list_copy(&info->child_crashes);
    copy->shell_crashes = string_list_copy(&info->shell_crashes);
    copy->narrowing = string_list_copy(&info->narrowing);
    copy->config_rules = string_list_copy(&info->config_rules);
}

void trace_info_free(TraceInfo *info)
{
    ARRAY_FREE(&info->processes);
    ARRAY_FREE(&info->threads);
    ARRAY_FREE(&info->snapshots);
    ARRAY_FREE(&info->bounds);
    ARRAY_FREE(&info->counted);
    ARRAY_FREE(&info->always_timed);
    ARRAY_FREE(&info->last_locks);
    string_list_free(&info->notices);
    string_list_free(&info->warnings);
    string_list_free(&info->app_info);
    string_list_free(&info->child_crashes);
    string_list_free(&info->shell_crashes);
    string_list_free(&info->narrowing);
    string_list_free(&info->config_rules);
}

const char *capture_mode_name(CaptureMode mode)
{
    static const char *const names[] = {
        [MODE_EVENTS] = "events", [MODE_SUMMARY] = "summary", [MODE_TREE] = "tree",
        [MODE_RING] = "ring",     [MODE_SAMPLED] = "sampled", [MODE_BRANCHES] = "branches",
        [MODE_STACKS] = "stacks"};
    return names[mode];
}

const char *hook_kinds_name(unsigned hooks)
{
    static const char *const names[] = {
        "",        "source",         "binary",         "source+binary",
        "patched", "source+patched", "binary+patched", "source+binary+patched"};
    return names[hooks & ALL_HOOK_KINDS];
}

static const char *describe_capture(CaptureMode mode)
{
    switch (mode) {
    case MODE_SUMMARY:
        return "a summary capture keeps only totals per function";
    case MODE_TREE:
        return "a tree capture keeps only totals per call path";
    case MODE_SAMPLED:
        return "a sampled profile holds only stacks seen at intervals";
    case MODE_STACKS:
        return "imported stacks hold only a weight per call path";
    default:
        return "this capture is incomplete";
    }
}

/* Where they were asked for and failed, a notice has the cause. */
static bool explain_missing_counters(const TraceInfo *info, Error *error)
{
    error_set(error, ERROR_UNSUPPORTED, "no counters were recorded in this run");
    ARRAY_EACH(notice, &info->notices)
        if (string_starts_with(*notice, "the counter "))
            return error_hint(error, "%s", *notice);
    return error_hint(error, "add `counter page-faults` (or `counter cycles,instructions`) and "
                             "`counter-func NAME` to trace.config, then build and run");
}

bool trace_info_require(const TraceInfo *info, unsigned capabilities, Error *error)
{
    unsigned missing = capabilities & ~info->capabilities;
    const char *capture = describe_capture(info->mode);
    if (missing & CAN_COUNT_CALLS) {
        error_set(error, ERROR_UNSUPPORTED, "%s, so it has no single calls or counts", capture);
        return error_hint(error, "use `callsight build`, then `callsight run`, for exact calls");
    }
    if (missing & CAN_SHOW_TIMELINE) {
        error_set(error, ERROR_UNSUPPORTED, "%s, so it has no timeline", capture);
        return error_hint(error, "record with `callsight run --mode events`");
    }
    if (missing & CAN_SHOW_PATHS) {
        error_set(error, ERROR_UNSUPPORTED, "%s, so it has no call paths", capture);
        return error_hint(error, "record with `callsight run --mode tree` or `--mode events`");
    }
    if (missing & CAN_SHOW_COUNTERS)
        return explain_missing_counters(info, error);
    if (missing & CAN_SHOW_WAITING) {
        error_set(error, ERROR_UNSUPPORTED, "no context switches were recorded in this run");
        return error_hint(error, "record with `callsight run --mode events`, on a kernel whose "
                                 "perf_event_paranoid is 2 or less");
    }
    return true;
}
