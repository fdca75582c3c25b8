#include "engine/query/diff/paths.h"

#include "engine/base/utf8.h"
#include "engine/query/shares.h"
#include "engine/query/tree.h"

enum {
    SMALLEST_PART = 1000,
    MAX_DEPTH = 200,
    MAX_PATHS = SMALLEST_PART * MAX_DEPTH
};

char *report_self_key(const TraceInfo *info, Measure measure)
{
    return measure < MEASURE_COUNTER ? string_copy(measure_spec(measure)->self_key)
                                     : string_format("%s_self", measure_name(info, measure));
}

double report_amount(Measure measure, uint64_t amount)
{
    return measure_is_time(measure) ? ns_to_ms(amount) : (double)amount;
}

static uint32_t name_id(ReportPaths *paths, const char *name)
{
    Text printable = {0};
    text_add_printable(&printable, name, strlen(name));
    uint32_t id = string_pool_id(&paths->names, text_string(&printable), printable.length);
    text_free(&printable);
    return id;
}

static void add_paths(ReportPaths *paths, const Profile *profile, Measure measure, Regex *filter)
{
    if (!(profile->info.capabilities & CAN_SHOW_PATHS) ||
        !profile_require_path_measure(profile, measure, NULL))
        return;
    CallTree tree = query_tree(
        profile, &(TreeQuery){.fold_recursion = true, .filter = filter, .measure = measure});
    uint64_t least = MAX(tree.items[0].total / SMALLEST_PART, 1);
    bool is_kept = true;
    for (uint32_t at = 0; (at = tree_next(&tree, at, 0, is_kept)) != NO_ID;) {
        const TreeNode *node = &tree.items[at];
        is_kept = node->total >= least && node->depth <= MAX_DEPTH;
        if (!is_kept)
            continue;
        uint32_t name = name_id(paths, profile_function(profile, node->function)->identity->name);
        ARRAY_PUSH(&paths->list,
                   (ReportPath){node->depth, name, report_amount(measure, node->total),
                                report_amount(measure, node->self)});
    }
    ARRAY_FREE(&tree);
}

ReportPaths report_paths_of_profile(const Profile *profile, Measure measure, Regex *filter)
{
    ReportPaths paths = {0};
    add_paths(&paths, profile, measure, filter);
    return paths;
}

static void write_list(JsonWriter *json, const char *key, const ReportPaths *paths)
{
    json_begin_array(json, key);
    ARRAY_EACH(path, &paths->list) {
        json_begin_array(json, NULL);
        json_integer(json, NULL, path->depth);
        json_integer(json, NULL, path->name);
        json_number(json, NULL, path->total);
        json_number(json, NULL, path->self);
        json_end_array(json);
    }
    json_end_array(json);
}

void report_paths_write(JsonWriter *json, const Profile *profile, Regex *filter)
{
    int indented_levels = json->indented_levels;
    json_begin_object(json, "paths");
    json->indented_levels = json->depth + 1;
    ReportPaths paths = {0};
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        paths.list.count = 0;
        bool is_compared = measure != MEASURE_SAMPLES && measure != MEASURE_HOOKS;
        if (is_compared && profile_has_measure(profile, measure))
            add_paths(&paths, profile, measure, filter);
        if (!paths.list.count)
            continue;
        char *key = report_self_key(&profile->info, measure);
        write_list(json, key, &paths);
        free(key);
    }
    json_begin_array(json, "functions");
    ARRAY_EACH(name, &paths.names.strings)
        json_string(json, NULL, *name);
    json_end_array(json);
    report_paths_free(&paths);
    json_end_object(json);
    json->indented_levels = indented_levels;
}

/* -1 for anything but a sound number. */
static double number_at(const cJSON *array, int index)
{
    double value = cJSON_GetNumberValue(cJSON_GetArrayItem(array, index));
    return value >= 0 && value < 1e100 ? value : -1;
}

ReportPaths report_paths_of_json(const cJSON *member, const char *key)
{
    ReportPaths paths = {0};
    ARRAY(uint32_t) names = {0};
    const cJSON *functions = cJSON_GetObjectItemCaseSensitive(member, "functions");
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(member, key), *item;
    cJSON_ArrayForEach(item, functions)
    {
        uint32_t name = name_id(&paths, cJSON_IsString(item) ? item->valuestring : "");
        ARRAY_PUSH(&names, name);
    }
    double deepest = 1;
    cJSON_ArrayForEach(item, list)
    {
        double depth = number_at(item, 0), name = number_at(item, 1);
        if (depth < 1 || depth > MIN(deepest, MAX_DEPTH) || name < 0 ||
            name >= (double)names.count || number_at(item, 2) < 0 || number_at(item, 3) < 0 ||
            paths.list.count == MAX_PATHS) {
            paths.list.count = 0;
            break;
        }
        ARRAY_PUSH(&paths.list, (ReportPath){(uint32_t)depth, names.items[(size_t)name],
                                             number_at(item, 2), number_at(item, 3)});
        deepest = ARRAY_LAST(&paths.list)->depth + 1;
    }
    ARRAY_FREE(&names);
    return paths;
}

void report_paths_free(ReportPaths *paths)
{
    ARRAY_FREE(&paths->list);
    string_pool_free(&paths->names);
}
