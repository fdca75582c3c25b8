/* What the user typed: the command and its options, and the answers at prompts. */
#include "engine/project/history.h"
#include "engine/project/history_files.h"

#define PLAN_FILE "run.json"
#define ANSWERS_FILE "prompts.json"

static void write_capture(JsonWriter *json, const Capture *capture)
{
    StringList variables = {0};
    capture_add_variables(capture, &variables);
    json_strings(json, "settings", &variables);
    string_list_free(&variables);
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++) {
        const CaptureRow *row = &capture_rows[setting];
        if (row->type == VALUE_FLAG)
            json_bool(json, row->key, capture_has(capture, setting));
        else if (row->key)
            json_strings(json, row->key, capture_list(capture, setting));
    }
}

bool history_remember_plan(const char *project, const RunPlan *plan, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!history_file_begin(&file, &json, project, PLAN_FILE, error))
        return false;
    json_strings(&json, "command", &plan->command);
    write_capture(&json, &plan->capture);
    json_integer(&json, "timeout_ns", plan->timeout_ns);
    json_bool(&json, "needs_terminal", plan->needs_terminal);
    return history_file_commit(&file, &json, error);
}

static StringList strings_in(const cJSON *object, const char *name)
{
    StringList list = {0};
    const cJSON *array = cJSON_GetObjectItemCaseSensitive(object, name), *item;
    cJSON_ArrayForEach(item, array)
    {
        if (cJSON_IsString(item))
            string_list_add(&list, item->valuestring);
    }
    return list;
}

/* The file may have come with a checkout, so it sets no variable but those of the table. */
static void read_capture(const cJSON *object, Capture *capture)
{
    StringList variables = strings_in(object, "settings");
    ARRAY_EACH(variable, &variables)
        capture_set_variable(capture, *variable);
    string_list_free(&variables);
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++) {
        const CaptureRow *row = &capture_rows[setting];
        if (!row->key)
            continue;
        if (row->type == VALUE_FLAG && cJSON_IsTrue(cJSON_GetObjectItem(object, row->key)))
            capture_set(capture, setting, NULL, NULL);
        StringList words = strings_in(object, row->key);
        ARRAY_EACH(word, &words)
            capture_set(capture, setting, *word, NULL);
        string_list_free(&words);
    }
}

bool history_recall_plan(const char *project, RunPlan *plan, Error *error)
{
    char *path = history_path(project, PLAN_FILE);
    cJSON *object = history_file_read(path, error);
    free(path);
    if (!object)
        return false;
    plan->command = strings_in(object, "command");
    read_capture(object, &plan->capture);
    plan->timeout_ns = history_number_in(object, "timeout_ns");
    plan->needs_terminal = cJSON_IsTrue(cJSON_GetObjectItem(object, "needs_terminal"));
    cJSON_Delete(object);
    return true;
}

void history_remember_answers(const char *project, const StringList *answers)
{
    OutputFile file;
    JsonWriter json;
    if (!history_is_kept(project) || !history_file_begin(&file, &json, project, ANSWERS_FILE, NULL))
        return;
    json_strings(&json, "answers", answers);
    history_file_commit(&file, &json, NULL);
}

void history_recall_answers(const char *project, StringList *answers)
{
    char *path = history_path(project, ANSWERS_FILE);
    cJSON *object = history_file_read(path, NULL);
    *answers = strings_in(object, "answers");
    cJSON_Delete(object);
    free(path);
}
