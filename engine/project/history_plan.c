/* .callsight/run.json: the last command and its options. */
#include "engine/project/history.h"
#include "engine/project/history_files.h"

#define PLAN_FILE "run.json"

bool history_remember_plan(const char *project, const RunPlan *plan, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!history_file_begin(&file, &json, project, PLAN_FILE, error))
        return false;
    json_strings(&json, "command", &plan->command);
    json_strings(&json, "settings", &plan->settings);
    json_strings(&json, "only", &plan->only);
    json_strings(&json, "skip", &plan->skip);
    json_strings(&json, "triggers", &plan->triggers);
    json_strings(&json, "slower_than", &plan->slower_than);
    json_integer(&json, "timeout_ns", plan->timeout_ns);
    json_bool(&json, "needs_terminal", plan->needs_terminal);
    json_bool(&json, "without_waits", plan->without_waits);
    return history_file_commit(&file, &json, error);
}

/* Takes the strings that start with `prefix`. */
static void read_list(const cJSON *object, const char *name, const char *prefix, StringList *list)
{
    const cJSON *array = cJSON_GetObjectItemCaseSensitive(object, name), *item;
    cJSON_ArrayForEach(item, array)
    {
        if (cJSON_IsString(item) && string_starts_with(item->valuestring, prefix))
            string_list_add(list, item->valuestring);
    }
}

bool history_recall_plan(const char *project, RunPlan *plan, Error *error)
{
    char *path = history_path(project, PLAN_FILE);
    cJSON *object = history_file_read(path, error);
    free(path);
    if (!object)
        return false;
    read_list(object, "command", "", &plan->command);
    /* The file may have come with a checkout: what it runs must show in the command. */
    read_list(object, "settings", "TRACE_", &plan->settings);
    read_list(object, "only", "", &plan->only);
    read_list(object, "skip", "", &plan->skip);
    read_list(object, "triggers", "", &plan->triggers);
    read_list(object, "slower_than", "", &plan->slower_than);
    plan->timeout_ns = history_number_in(object, "timeout_ns");
    plan->needs_terminal = cJSON_IsTrue(cJSON_GetObjectItem(object, "needs_terminal"));
    plan->without_waits = cJSON_IsTrue(cJSON_GetObjectItem(object, "without_waits"));
    cJSON_Delete(object);
    return true;
}
