#include "engine/config/survey.h"

#include "engine/base/files.h"
#include "engine/base/nearest.h"
#include "engine/config/edit.h"
#include "engine/config/selection_state.h"
#include "engine/scan/function_name.h"

enum {
    MOST_IDLE_RULES_NAMED = 20
};

static bool names_functions(const Config *config)
{
    ARRAY_EACH(rule, &config->rules)
        if (!rule_is_about_paths(rule->kind))
            return true;
    return false;
}

static bool matches_some_file(const Rule *rule, const SourceIndex *index)
{
    ARRAY_EACH(file, &index->files)
        if (pattern_matches_path(&rule->pattern, index->root, file->path))
            return true;
    if (rule->pattern.regex || rule->pattern.text[0] != '/')
        return false;
    char *fixed_part = string_copy_bytes(rule->pattern.text, strcspn(rule->pattern.text, "*?["));
    bool is_elsewhere = strlen(fixed_part) > 1 && path_exists(fixed_part); /* /usr/include */
    free(fixed_part);
    return is_elsewhere;
}

/* The sources spell no types or mangled names, so such a value is compared by its plain name. */
static bool matches_some_function(const Rule *rule, const SourceIndex *index)
{
    Spellings typed = spellings_of(rule->pattern.text);
    Rule plain_rule = *rule;
    plain_rule.pattern.text = typed.plain;
    bool matches = false;
    for (size_t i = 0; i < index->functions.count && !matches; i++) {
        char *name = (char *)index->functions.items[i].name;
        matches = rule_matches_name(&plain_rule, &(Spellings){name, name, name});
    }
    /* An exclusion may mean a library's inline function, which the sources only use. */
    bool excludes = rule->kind == RULE_EXCLUDE_FUNC || rule->kind == RULE_EXCLUDE_SYMBOL;
    for (size_t i = 0; excludes && i < index->uses.count && !matches; i++) {
        char *name = (char *)index->names.strings.items[index->uses.items[i].name];
        bool is_callable = index->uses.items[i].kind != USE_MENTION || strchr(name, ':');
        matches = is_callable && rule_matches_name(&plain_rule, &(Spellings){name, name, name});
    }
    spellings_free(&typed);
    return matches;
}

static void warn_of_rule(const Config *config, const Rule *rule, const SourceIndex *index,
                         StringList *warnings)
{
    bool is_path = rule_is_about_paths(rule->kind);
    Nearest nearest = {.word = rule->pattern.text};
    for (size_t i = 0; is_path && i < index->files.count; i++)
        nearest_offer(&nearest, index->files.items[i].shown);
    for (size_t i = 0; !is_path && i < index->functions.count; i++)
        nearest_offer(&nearest, index->functions.items[i].name);
    Text warning = {0};
    text_addf(&warning, "%s:%u: '%s %s' matches nothing: no such %s in the sources", config->path,
              rule->line, rule_kind_name(rule->kind), rule->pattern.text,
              is_path ? "file" : "function");
    if (nearest.best)
        text_addf(&warning, "; did you mean '%s'?", nearest.best);
    else if (strpbrk(rule->pattern.text, " ,") && !rule->pattern.regex)
        text_add(&warning, "; give each pattern a line of its own");
    string_list_take(warnings, text_take(&warning));
}

/* Adds "PATH:LINE: ..." for each rule that matches nothing in `index`. */
static void config_find_idle_rules(const Config *config, const SourceIndex *index,
                                   StringList *warnings)
{
    ConfigBlock tuned = config_tuned_block(config);
    size_t idle = 0;
    ARRAY_EACH(rule, &config->rules) {
        bool matches = rule_is_about_paths(rule->kind) ? matches_some_file(rule, index)
                                                       : matches_some_function(rule, index);
        /* What tune wrote comes from a run, which knows more functions than the sources show. */
        if (!matches && (rule->line < tuned.begin || rule->line > tuned.end) &&
            idle++ < MOST_IDLE_RULES_NAMED)
            warn_of_rule(config, rule, index, warnings);
    }
    if (idle > MOST_IDLE_RULES_NAMED)
        string_list_addf(warnings, "%s: in all, %zu rules match nothing", config->path, idle);
}

void selection_find_warnings(const Selection *selection, StringList *warnings)
{
    const Config *config = selection_config(selection);
    if (!config->rules.count)
        return;
    ScanOptions options = {.files_only = !names_functions(config)};
    SourceIndex *index = source_index_read(selection_root(selection), options, NULL);
    if (index)
        config_find_idle_rules(config, index, warnings);
    source_index_free(index);
}

static bool is_included_whole(const Selection *selection, const SourceFile *file)
{
    const Config *config = selection_config(selection);
    ARRAY_EACH(rule, &config->rules)
        if (rule->kind == RULE_INCLUDE &&
            pattern_matches_path(&rule->pattern, selection_root(selection), file->path))
            return true;
    return !config_has_rule(config, RULE_INCLUDE) && !config_has_rule(config, RULE_INCLUDE_FUNC);
}

static void choose_in_file(Survey *survey, const SourceFile *file)
{
    const Selection *selection = survey->selection;
    bool is_excluded = selection_excluding_rule(selection, (FunctionPlace){.file = file->path});
    FileChoice choice = {.is_excluded = is_excluded};
    for (uint32_t i = 0; i < file->function_count; i++) {
        FunctionPlace place = {survey->index->functions.items[file->first_function + i].name,
                               file->path};
        bool is_selected = !is_excluded && selection_has_function(selection, place);
        ARRAY_PUSH(&survey->functions, is_selected);
        choice.selected_functions += is_selected;
    }
    choice.is_instrumented =
        choice.selected_functions || (!is_excluded && is_included_whole(selection, file));
    ARRAY_PUSH(&survey->files, choice);
    survey->selected_functions += choice.selected_functions;
    survey->sources += !file->is_header;
    survey->instrumented_sources += !file->is_header && choice.is_instrumented;
}

static void clear_choices(Survey *survey)
{
    selection_free(survey->selection);
    ARRAY_FREE(&survey->files);
    ARRAY_FREE(&survey->functions);
    string_list_free(&survey->warnings);
    *survey = (Survey){.index = survey->index};
}

static void apply(Survey *survey, Config *config)
{
    clear_choices(survey);
    survey->selection = selection_create(config, survey->index);
    ARRAY_EACH(file, &survey->index->files)
        choose_in_file(survey, file);
    string_list_add_all(&survey->warnings, &survey->index->warnings);
    config_find_idle_rules(selection_config(survey->selection), survey->index, &survey->warnings);
}

bool survey_read(Survey *survey, const char *root, const char *config_path, ScanOptions options,
                 Error *error)
{
    *survey = (Survey){0};
    Config config;
    char *usual = path_join(strcmp(root, ".") == 0 ? "" : root, CONFIG_FILE_NAME);
    bool ok = config_path ? config_load(&config, config_path, error)
                          : config_load_if_present(&config, usual, error);
    options.files_only = options.files_only && !names_functions(&config);
    survey->index = ok ? source_index_read(root, options, error) : NULL;
    if (survey->index)
        apply(survey, &config);
    config_free(&config);
    free(usual);
    return survey->index != NULL;
}

bool survey_refresh(Survey *survey, Error *error)
{
    Config config;
    bool ok = config_load_if_present(&config, selection_config(survey->selection)->path, error);
    if (ok)
        apply(survey, &config);
    config_free(&config);
    return ok;
}

void survey_free(Survey *survey)
{
    clear_choices(survey);
    source_index_free(survey->index);
    survey->index = NULL;
}
