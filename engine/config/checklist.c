#include "engine/config/checklist.h"

#include "engine/config/edit.h"

static size_t count_matching_files(const SourceIndex *index, const Pattern *pattern)
{
    size_t count = 0;
    ARRAY_EACH(file, &index->files)
        count += pattern_matches_path(pattern, index->root, file->path);
    return count;
}

/* "main.c" would also mean "test/main.c"; "/main.c" does not. */
static bool add_file_rule(const Survey *survey, RuleKind kind, const SourceFile *file, Error *error)
{
    bool is_ambiguous = count_matching_files(survey->index, &(Pattern){(char *)file->shown}) > 1;
    char *value =
        string_format("%s%s", is_ambiguous && file->shown[0] != '/' ? "/" : "", file->shown);
    bool ok = config_add_rule(selection_config(survey->selection)->path, kind, value, error);
    free(value);
    return ok;
}

static bool refuse_wider_rule(const Config *config, const Rule *rule, const char *what,
                              Error *error)
{
    error_set(error, ERROR_USAGE, "%s is excluded by '%s %s' (%s:%u), which covers more", what,
              rule_kind_name(rule->kind), rule->pattern.text, config->path, rule->line);
    return error_hint(error, "remove or narrow that line");
}

bool checklist_toggle_file(const Survey *survey, uint32_t id, Error *error)
{
    const Config *config = selection_config(survey->selection);
    const SourceFile *file = &survey->index->files.items[id];
    if (survey->files.items[id].is_instrumented)
        return add_file_rule(survey, RULE_EXCLUDE, file, error);
    const Rule *rule =
        selection_excluding_rule(survey->selection, (FunctionPlace){.file = file->path});
    if (!rule)
        return add_file_rule(survey, RULE_INCLUDE, file, error);
    if (count_matching_files(survey->index, &rule->pattern) > 1)
        return refuse_wider_rule(config, rule, file->shown, error);
    return config_remove_rule(config->path, rule->kind, rule->pattern.text, error);
}

bool checklist_toggle_function(const Survey *survey, uint32_t id, Error *error)
{
    const Config *config = selection_config(survey->selection);
    const SourceFunction *function = &survey->index->functions.items[id];
    if (survey->functions.items[id])
        return config_add_rule(config->path, RULE_EXCLUDE_SYMBOL, function->name, error);
    FunctionPlace place = {function->name, survey->index->files.items[function->file].path};
    const Rule *rule = selection_excluding_rule(survey->selection, place);
    if (!rule)
        return config_add_function_alone(config->path, function->name, error);
    if (rule->kind != RULE_EXCLUDE_SYMBOL || rule->pattern.regex)
        return refuse_wider_rule(config, rule, function->name, error);
    return config_remove_rule(config->path, rule->kind, rule->pattern.text, error);
}

bool checklist_toggle_rule(const char *config_path, RuleKind kind, const char *name, bool *is_added,
                           Error *error)
{
    Config config;
    bool ok = config_load_if_present(&config, config_path, error);
    *is_added = !config_says(&config, kind, name);
    config_free(&config);
    return ok && (*is_added ? config_add_rule : config_remove_rule)(config_path, kind, name, error);
}
