/* A run is the folder .callsight/runs/NUMBER. Making the folder claims the number, so two runs at
 * once never share one, and its run.json, written last, says that the report is whole. */
#include "engine/project/history.h"

#include "engine/base/private_files.h"
#include "engine/base/units.h"
#include "engine/project/history_files.h"
#include "engine/query/diff/conditions.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#define LABEL_FILE "label.json"

typedef ARRAY(uint32_t) RunNumbers;

bool history_is_kept(const char *project)
{
    char *folder = history_path(project, "");
    bool is_kept = path_is_folder(folder);
    free(folder);
    return is_kept;
}

static int compare_descending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)b, *(const uint32_t *)a);
}

static RunNumbers numbers_newest_first(const char *project)
{
    char *runs = history_path(project, "runs");
    StringList names = {0};
    folder_list(runs, &names, NULL);
    RunNumbers numbers = {0};
    ARRAY_EACH(name, &names) {
        uint64_t number;
        if (parse_count(*name, &number) && number < INT32_MAX)
            ARRAY_PUSH(&numbers, (uint32_t)number);
    }
    ARRAY_SORT(&numbers, compare_descending);
    string_list_free(&names);
    free(runs);
    return numbers;
}

static bool claim_number(const char *project, uint32_t *number, Error *error)
{
    RunNumbers numbers = numbers_newest_first(project);
    *number = numbers.count ? numbers.items[0] : 0;
    ARRAY_FREE(&numbers);
    char *runs = history_path(project, "runs");
    bool ok = private_folder_create(runs, error), is_claimed = false;
    free(runs);
    while (ok && !is_claimed) {
        char *folder = history_run_path(project, ++*number, "");
        is_claimed = mkdir(folder, S_IRWXU) == 0;
        ok = is_claimed || errno == EEXIST || error_from_errno(error, "cannot create %s", folder);
        free(folder);
    }
    return ok;
}

static bool write_report(const char *path, const ExportRequest *report, Error *error)
{
    ExportRequest whole = *report;
    whole.top = 0;
    whole.order = BY_SELF;
    whole.filter = NULL;
    OutputFile file;
    if (!private_file_open(&file, path, error))
        return false;
    if (export_write(exporter_find("json"), &whole, file.stream, error))
        return output_file_commit(&file, error);
    output_file_discard(&file);
    return false;
}

static bool begin_run_file(OutputFile *file, JsonWriter *json, const char *project, uint32_t number,
                           const char *name, Error *error)
{
    char *path = string_format("runs/%" PRIu32 "/%s", number, name);
    bool ok = history_file_begin(file, json, project, path, error);
    free(path);
    return ok;
}

static void write_outcome(JsonWriter *json, const RunPlan *plan, const JobResult *result)
{
    char *command = run_plan_command_line(plan), *ending = run_describe_ending(result);
    json_string(json, "command", command);
    json_string(json, "ending", ending);
    json_integer(json, "status", (uint64_t)run_exit_status(result));
    json_integer(json, "wall_ns", subtract_or_zero(result->end_ns, result->start_ns));
    free(command);
    free(ending);
}

static void write_outcome_of_trace(JsonWriter *json, const Profile *profile)
{
    const TraceProcess *first = profile->info.processes.items;
    json_string(json, "command", profile->info.processes.count ? first->command : "");
    json_string(json, "ending", profile->info.processes.count ? first->ending : "");
    Conditions conditions = conditions_of_profile(profile);
    json_integer(json, "status", (uint64_t)conditions.status);
    conditions_free(&conditions);
    json_integer(json, "wall_ns", profile->last_ns - profile->first_ns);
}

static bool write_entry(const char *project, uint32_t number, const RunPlan *plan,
                        const JobResult *result, const ExportRequest *report, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!begin_run_file(&file, &json, project, number, "run.json", error))
        return false;
    json_integer(&json, "time", (uint64_t)time(NULL));
    if (plan)
        write_outcome(&json, plan, result);
    else
        write_outcome_of_trace(&json, report->profile);
    json_integer(&json, "calls", report->profile->calls);
    json_integer(&json, "repeats", MAX(report->run_count, 1));
    /* As text, since readers of JSON round numbers above 2^53. */
    char *origin = string_format("%" PRIu64, report->profile->info.origin_ns);
    json_string(&json, "origin_ns", origin);
    free(origin);
    return history_file_commit(&file, &json, error);
}

bool history_label_run(const char *project, uint32_t number, const char *name, bool is_pinned,
                       Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!begin_run_file(&file, &json, project, number, LABEL_FILE, error))
        return false;
    json_string(&json, "name", name);
    json_bool(&json, "pinned", is_pinned);
    return history_file_commit(&file, &json, error);
}

static cJSON *read_run_file(const char *project, uint32_t number, const char *name)
{
    char *path = history_run_path(project, number, name);
    cJSON *object = history_file_read(path, NULL);
    free(path);
    return object;
}

bool history_forget_run(const char *project, uint32_t number, Error *error)
{
    char *runs = history_path(project, "runs"), *folder = history_run_path(project, number, "");
    bool ok = private_folder_create(runs, error) && path_remove_tree(folder, error);
    free(folder);
    free(runs);
    return ok;
}

static void trim(const char *project)
{
    RunNumbers numbers = numbers_newest_first(project);
    for (size_t i = HISTORY_LENGTH; i < numbers.count; i++) {
        cJSON *label = read_run_file(project, numbers.items[i], LABEL_FILE);
        if (!history_flag_in(label, "pinned"))
            history_forget_run(project, numbers.items[i], NULL);
        cJSON_Delete(label);
    }
    ARRAY_FREE(&numbers);
    history_trim_traces(project);
}

static bool add_report(const char *project, const RunPlan *plan, const JobResult *result,
                       const ExportRequest *report, uint32_t *number, Error *error)
{
    if (!claim_number(project, number, error))
        return false;
    char *report_path = history_run_path(project, *number, "report.json");
    bool ok = write_report(report_path, report, error) &&
              write_entry(project, *number, plan, result, report, error);
    free(report_path);
    if (!ok)
        history_forget_run(project, *number, NULL);
    return ok;
}

/* Its number, or 0. */
static uint32_t find_run_without_trace(const char *project, const Profile *profile)
{
    History history = history_list(project);
    const HistoryEntry *run = history_find(&history, profile);
    uint32_t number = run && !run->trace_folder ? run->number : 0;
    history_free(&history);
    return number;
}

bool history_add(const char *project, const RunPlan *plan, const JobResult *result,
                 const ExportRequest *report, Error *error)
{
    uint32_t number = plan ? 0 : find_run_without_trace(project, report->profile);
    if (!number && !add_report(project, plan, result, report, &number, error))
        return false;
    bool ok = history_keep_trace(project, number, report->replay->source.folder, error);
    trim(project);
    return ok;
}

static void add_entry(History *history, const char *project, uint32_t number)
{
    cJSON *object = read_run_file(project, number, "run.json");
    if (!object)
        return;
    cJSON *label = read_run_file(project, number, LABEL_FILE);
    char *trace = history_run_path(project, number, HISTORY_TRACE_FOLDER);
    HistoryEntry entry = {
        .number = number,
        .time = (int64_t)history_number_in(object, "time"),
        .command = string_copy(history_string_in(object, "command")),
        .ending = string_copy(history_string_in(object, "ending")),
        .status = (int)(history_number_in(object, "status") & 0xff),
        .wall_ns = history_number_in(object, "wall_ns"),
        .calls = history_number_in(object, "calls"),
        .report_path = history_run_path(project, number, "report.json"),
        .trace_folder = path_is_folder(trace) ? string_copy(trace) : NULL,
        .repeats = (uint32_t)MAX(MIN(history_number_in(object, "repeats"), MAX_REPEATS), 1),
        .name = string_copy(history_string_in(label, "name")),
        .is_pinned = history_flag_in(label, "pinned")};
    parse_count(history_string_in(object, "origin_ns"), &entry.origin_ns);
    ARRAY_PUSH(history, entry);
    free(trace);
    cJSON_Delete(label);
    cJSON_Delete(object);
}

History history_list(const char *project)
{
    History history = {0};
    RunNumbers numbers = numbers_newest_first(project);
    ARRAY_EACH(number, &numbers)
        add_entry(&history, project, *number);
    ARRAY_FREE(&numbers);
    return history;
}

void history_free(History *history)
{
    ARRAY_EACH(entry, history) {
        free(entry->command);
        free(entry->ending);
        free(entry->report_path);
        free(entry->trace_folder);
        free(entry->name);
    }
    ARRAY_FREE(history);
}

/* Imported traces all begin at time 0. */
const HistoryEntry *history_find(const History *history, const Profile *profile)
{
    ARRAY_EACH(run, history)
        if (run->origin_ns == profile->info.origin_ns &&
            (run->origin_ns || (profile->calls && run->calls == profile->calls)))
            return run;
    return NULL;
}

bool history_run_failed(const HistoryEntry *run)
{
    return run->status || string_starts_with(run->ending, "was killed");
}

char *history_run_title(const HistoryEntry *run)
{
    return string_format("run %" PRIu32 "%s%s", run->number, *run->name ? " " : "", run->name);
}
