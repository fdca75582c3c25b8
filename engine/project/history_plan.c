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

static bool write_plan(const char *project, const RunPlan *plan, bool is_from_shell, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!history_file_begin(&file, &json, project, PLAN_FILE, error))
        return false;
    json_strings(&json, "command", &plan->command);
    json_strings(&json, "environment", &plan->environment);
    write_capture(&json, &plan->capture);
    json_integer(&json, "timeout_ns", plan->timeout_ns);
    json_bool(&json, "needs_terminal", plan->needs_terminal);
    json_string(&json, "exe", plan->exe);
    json_integer(&json, "repeats", plan->repeats);
    json_bool(&json, "as_built", plan->is_as_built);
    json_bool(&json, "sampled", plan->is_sampled);
    json_integer(&json, "frequency", plan->frequency);
    json_bool(&json, "from_shell", is_from_shell);
    return history_file_commit(&file, &json, error);
}

bool history_remember_plan(const char *project, const RunPlan *plan, Error *error)
{
    return write_plan(project, plan, false, error);
}

bool history_suggest_plan(const char *project, const RunPlan *plan, Error *error)
{
    char *path = history_path(project, PLAN_FILE);
    cJSON *known = history_file_read(path, NULL);
    bool is_the_browsers = known && !history_flag_in(known, "from_shell");
    cJSON_Delete(known);
    free(path);
    return is_the_browsers || write_plan(project, plan, true, error);
}

/* The file may have come with a checkout, so it sets no variable out of sight. */
static void read_capture(const cJSON *object, Capture *capture)
{
    StringList variables = history_strings_in(object, "settings");
    ARRAY_EACH(variable, &variables)
        capture_set_variable(capture, *variable);
    string_list_free(&variables);
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++) {
        const CaptureRow *row = &capture_rows[setting];
        if (!row->key)
            continue;
        if (row->type == VALUE_FLAG && history_flag_in(object, row->key))
            capture_set(capture, setting, NULL, NULL);
        StringList words = history_strings_in(object, row->key);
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
    plan->command = history_strings_in(object, "command");
    read_capture(object, &plan->capture);
    plan->timeout_ns = history_number_in(object, "timeout_ns");
    plan->needs_terminal = history_flag_in(object, "needs_terminal");
    plan->environment = history_strings_in(object, "environment");
    const char *exe = history_string_in(object, "exe");
    plan->exe = *exe ? string_copy(exe) : NULL;
    plan->repeats = (uint32_t)MIN(history_number_in(object, "repeats"), MAX_REPEATS);
    plan->is_as_built = history_flag_in(object, "as_built");
    plan->is_sampled = history_flag_in(object, "sampled");
    plan->frequency = history_number_in(object, "frequency");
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
    *answers = history_strings_in(object, "answers");
    cJSON_Delete(object);
    free(path);
}
