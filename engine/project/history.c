/* A run is the folder .callsight/runs/NUMBER. Making the folder claims the number, so two runs at
 * once never share one, and its run.json, written last, says that the report is whole. */
#include "engine/project/history.h"

#include "engine/base/private_files.h"
#include "engine/base/units.h"
#include "engine/project/history_files.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

typedef ARRAY(uint32_t) RunNumbers;

bool history_is_kept(const char *project)
{
    char *folder = history_path(project, "");
    bool is_kept = path_is_folder(folder);
    free(folder);
    return is_kept;
}

static char *run_path(const char *project, uint32_t number, const char *name)
{
    char *runs = history_path(project, "runs");
    char *path = string_format("%s/%" PRIu32 "%s%s", runs, number, *name ? "/" : "", name);
    free(runs);
    return path;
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
        char *folder = run_path(project, ++*number, "");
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

static bool write_entry(const char *project, const char *name, const RunPlan *plan,
                        const JobResult *result, const Profile *profile, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!history_file_begin(&file, &json, project, name, error))
        return false;
    char *command = run_plan_command_line(plan), *ending = run_describe_ending(result);
    /* As text, since readers of JSON round numbers above 2^53. */
    char *origin = string_format("%" PRIu64, profile->info.origin_ns);
    json_integer(&json, "time", (uint64_t)time(NULL));
    json_string(&json, "command", command);
    json_string(&json, "ending", ending);
    json_integer(&json, "status", (uint64_t)run_exit_status(result));
    json_integer(&json, "wall_ns", subtract_or_zero(result->end_ns, result->start_ns));
    json_integer(&json, "calls", profile->calls);
    json_string(&json, "origin_ns", origin);
    free(command);
    free(ending);
    free(origin);
    return history_file_commit(&file, &json, error);
}

static void forget(const char *project, uint32_t number)
{
    char *folder = run_path(project, number, "");
    path_remove_tree(folder, NULL);
    free(folder);
}

bool history_add(const char *project, const RunPlan *plan, const JobResult *result,
                 const ExportRequest *report, uint32_t *number, Error *error)
{
    uint32_t claimed;
    if (!claim_number(project, &claimed, error))
        return false;
    char *report_path = run_path(project, claimed, "report.json");
    char *entry = string_format("runs/%" PRIu32 "/run.json", claimed);
    bool ok = write_report(report_path, report, error) &&
              write_entry(project, entry, plan, result, report->profile, error);
    free(report_path);
    free(entry);
    if (!ok) {
        forget(project, claimed);
        return false;
    }
    RunNumbers numbers = numbers_newest_first(project);
    for (size_t i = HISTORY_LENGTH; i < numbers.count; i++)
        forget(project, numbers.items[i]);
    ARRAY_FREE(&numbers);
    if (number)
        *number = claimed;
    return true;
}

static void add_entry(History *history, const char *project, uint32_t number)
{
    char *path = run_path(project, number, "run.json");
    cJSON *object = history_file_read(path, NULL);
    free(path);
    if (!object)
        return;
    HistoryEntry entry = {.number = number,
                          .time = (int64_t)history_number_in(object, "time"),
                          .command = string_copy(history_string_in(object, "command")),
                          .ending = string_copy(history_string_in(object, "ending")),
                          .status = (int)(history_number_in(object, "status") & 0xff),
                          .wall_ns = history_number_in(object, "wall_ns"),
                          .calls = history_number_in(object, "calls"),
                          .report_path = run_path(project, number, "report.json")};
    parse_count(history_string_in(object, "origin_ns"), &entry.origin_ns);
    ARRAY_PUSH(history, entry);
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
    }
    ARRAY_FREE(history);
}
