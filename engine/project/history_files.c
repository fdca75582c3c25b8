#include "engine/project/history_files.h"

#include "engine/base/json_member.h"
#include "engine/base/private_files.h"

#include <inttypes.h>

enum {
    HISTORY_VERSION = 1,
    MAX_FILE_BYTES = 4 << 20
};

char *history_path(const char *project, const char *name)
{
    return string_format("%s/.callsight/%s", project, name);
}

char *history_run_path(const char *project, uint32_t number, const char *name)
{
    return string_format("%s/.callsight/runs/%" PRIu32 "%s%s", project, number, *name ? "/" : "",
                         name);
}

bool history_file_begin(OutputFile *file, JsonWriter *json, const char *project, const char *name,
                        Error *error)
{
    char *path = history_path(project, name), *folder = path_folder(path);
    bool ok = folder_create(folder, error) && private_file_open(file, path, error);
    free(folder);
    free(path);
    if (!ok)
        return false;
    *json = (JsonWriter){.out = file->stream, .indented_levels = 1};
    json_begin_object(json, NULL);
    json_integer(json, "version", HISTORY_VERSION);
    return true;
}

bool history_file_commit(OutputFile *file, JsonWriter *json, Error *error)
{
    json_end_object(json);
    return output_file_commit(file, error);
}

cJSON *history_file_read(const char *path, Error *error)
{
    Text text = {0};
    bool was_read = file_read(path, MAX_FILE_BYTES, &text, error);
    cJSON *object = was_read ? cJSON_ParseWithOpts(text_string(&text), NULL, true) : NULL;
    text_free(&text);
    uint64_t version = history_number_in(object, "version");
    if (version == HISTORY_VERSION)
        return object;
    cJSON_Delete(object);
    if (was_read) {
        error_set(error, ERROR_BAD_INPUT, "%s is %s", path,
                  version ? "from a later callsight" : "damaged");
        error_hint(error, "the next run replaces it");
    }
    return NULL;
}

uint64_t history_number_in(const cJSON *object, const char *name)
{
    double value = cJSON_GetNumberValue(member(object, name));
    return value >= 0 && value < 0x1p63 ? (uint64_t)value : 0;
}

const char *history_string_in(const cJSON *object, const char *name)
{
    const char *value = cJSON_GetStringValue(member(object, name));
    return value ? value : "";
}

StringList history_strings_in(const cJSON *object, const char *name)
{
    StringList list = {0};
    const cJSON *array = member(object, name), *item;
    cJSON_ArrayForEach(item, array)
    {
        if (cJSON_IsString(item))
            string_list_add(&list, item->valuestring);
    }
    return list;
}

bool history_flag_in(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(member(object, name));
}
