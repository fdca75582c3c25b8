#include "engine/compile/flags.h"

#include "engine/base/files.h"
#include "engine/config/selection_state.h"
#include "engine/scan/function_name.h"

typedef struct {
    const Survey *survey;
    const Config *config;
    ExcludeLists *lists;
    Text kept_files, kept_functions; /* as GCC may spell them, each after a line end */
} Planner;

/* The line of `kept` that `entry` would silence, or NULL. The caller frees it. */
static char *find_victim(const Text *kept, const char *entry)
{
    const char *at = strstr(text_string(kept), entry);
    if (!at)
        return NULL;
    while (at > kept->data && at[-1] != '\n')
        at--;
    return string_copy_bytes(at, strcspn(at, "\n"));
}

static bool is_covered(const StringList *entries, const char *spelling)
{
    ARRAY_EACH(entry, entries)
        if (strstr(spelling, *entry))
            return true;
    return false;
}

static bool add_if_safe(StringList *entries, const Text *kept, const char *entry)
{
    if (strpbrk(entry, "\r\n") || string_ends_with(entry, "\\") || strstr(text_string(kept), entry))
        return false;
    string_list_add(entries, entry);
    return true;
}

/* A header's functions count as selected in any source that an `include` names. */
static bool is_silenced(const Planner *planner, size_t file)
{
    const FileChoice *choice = &planner->survey->files.items[file];
    if (planner->survey->index->files.items[file].is_header &&
        config_has_rule(planner->config, RULE_INCLUDE))
        return choice->is_excluded;
    return !choice->is_instrumented;
}

static bool is_function_kept(const Planner *planner, size_t id)
{
    const SourceFunction *function = &planner->survey->index->functions.items[id];
    const SourceFile *file = &planner->survey->index->files.items[function->file];
    if (!file->is_header || !config_has_rule(planner->config, RULE_INCLUDE))
        return planner->survey->functions.items[id];
    return !selection_excluding_rule(planner->survey->selection,
                                     (FunctionPlace){function->name, file->path});
}

/* GCC sees "Queue<int>::pop", of which only ">::pop" is certain. NULL for other functions. */
static char *template_spelling(const SourceFunction *function)
{
    const char *last = plain_name_last_part(function->name);
    return function->is_template && last != function->name ? string_format(">::%s", last) : NULL;
}

static void list_what_is_kept(Planner *planner)
{
    const SourceIndex *index = planner->survey->index;
    for (size_t id = 0; id < index->files.count; id++) {
        const SourceFile *file = &index->files.items[id];
        if (!is_silenced(planner, id) && (!file->is_header || file->function_count))
            text_addf(&planner->kept_files, "\n%s", file->given ? file->given : file->path);
    }
    for (size_t id = 0; id < index->functions.count; id++) {
        if (!is_function_kept(planner, id))
            continue;
        char *as_template = template_spelling(&index->functions.items[id]);
        text_addf(&planner->kept_functions, "\n%s\n%s", index->functions.items[id].name,
                  as_template ? as_template : "");
        free(as_template);
    }
}

/* A folder, or a header that the scan cannot see, goes in as it was typed. */
static void add_path_rule(Planner *planner, const Rule *rule)
{
    const char *text = rule->pattern.text;
    text += strspn(text, "*");
    size_t length = strcspn(text, "*?[");
    bool is_starred_folder =
        length > 1 && text[length - 1] == '/' && text[length + strspn(text + length, "*")] == '\0';
    if (rule->pattern.regex || length == 0 || (text[length] && !is_starred_folder))
        return;
    ARRAY_EACH(file, &planner->survey->index->files)
        if (string_ends_with(file->path, text))
            return;
    bool lacks_slash =
        !is_starred_folder && (!strchr(path_base_name(text), '.') || path_is_folder(text));
    char *entry = string_format("%.*s%s", (int)length, text, lacks_slash ? "/" : "");
    add_if_safe(&planner->lists->files, &planner->kept_files, entry);
    free(entry);
}

/* False if the file's name is part of one that is kept. */
static bool silence_file(Planner *planner, const SourceFile *file)
{
    StringList *entries = &planner->lists->files;
    const char *spelling = file->given ? file->given : file->shown;
    if (is_covered(entries, spelling))
        return true;
    bool is_silent = add_if_safe(entries, &planner->kept_files, spelling);
    if (!file->given && (file->is_header || !is_silent)) {
        /* The compiler may reach it by another way, such as "../include/x.h". */
        char *tail = string_format("/%s", path_base_name(spelling));
        if (!is_covered(entries, tail))
            add_if_safe(entries, &planner->kept_files, tail);
        free(tail);
    }
    return is_silent;
}

static void silence_name(Planner *planner, const char *name, const char *entry)
{
    StringList *entries = &planner->lists->functions;
    if (is_covered(entries, entry) || add_if_safe(entries, &planner->kept_functions, entry))
        return;
    char *victim = find_victim(&planner->kept_functions, entry);
    char *sentence = string_format("'%s' keeps its hooks: as a substring it collides with '%s'",
                                   name, victim ? victim : entry);
    string_list_add_once(&planner->lists->collisions, sentence);
    free(sentence);
    free(victim);
}

static void silence_functions_in(Planner *planner, const SourceFile *file)
{
    for (uint32_t id = file->first_function; id < file->first_function + file->function_count;
         id++) {
        const SourceFunction *function = &planner->survey->index->functions.items[id];
        if (is_function_kept(planner, id) || is_covered(&planner->lists->functions, function->name))
            continue;
        silence_name(planner, function->name, function->name);
        char *as_template = template_spelling(function);
        if (as_template)
            silence_name(planner, function->name, as_template);
        free(as_template);
    }
}

static void add_plain_function_rules(const Config *config, StringList *entries)
{
    StringPool distinct = {0};
    ARRAY_EACH(rule, &config->rules)
        if (rule->kind == RULE_EXCLUDE_FUNC && !rule->pattern.regex)
            string_pool_add(&distinct, rule->pattern.text);
    ARRAY_EACH(text, &distinct.strings)
        string_list_add(entries, *text);
    string_pool_free(&distinct);
}

/* The sources may not show the function, or not tell it from its overloads. */
static void add_symbol_rule(Planner *planner, const Rule *rule)
{
    Spellings name = spellings_of(rule->pattern.text);
    silence_name(planner, rule->pattern.text, name.plain);
    spellings_free(&name);
}

void exclude_lists_make(ExcludeLists *lists, const Survey *survey)
{
    *lists = (ExcludeLists){0};
    Planner planner = {survey, selection_config(survey->selection), lists};
    list_what_is_kept(&planner);
    add_plain_function_rules(planner.config, &lists->functions);
    ARRAY_EACH(rule, &planner.config->rules) {
        if (rule->kind == RULE_EXCLUDE)
            add_path_rule(&planner, rule);
        else if (rule->kind == RULE_EXCLUDE_SYMBOL && !rule->pattern.regex)
            add_symbol_rule(&planner, rule);
    }
    if (config_has_rule(planner.config, RULE_INCLUDE_FUNC) &&
        !config_has_rule(planner.config, RULE_INCLUDE))
        add_if_safe(&lists->files, &planner.kept_files, "/usr/include/");
    for (size_t id = 0; id < survey->index->files.count; id++) {
        const SourceFile *file = &survey->index->files.items[id];
        bool has_nothing =
            file->is_header && !file->function_count && !survey->files.items[id].is_excluded;
        if (!has_nothing && !(is_silenced(&planner, id) && silence_file(&planner, file)))
            silence_functions_in(&planner, file);
    }
    text_free(&planner.kept_files);
    text_free(&planner.kept_functions);
}

void exclude_lists_free(ExcludeLists *lists)
{
    string_list_free(&lists->files);
    string_list_free(&lists->functions);
    string_list_free(&lists->collisions);
}

bool exclude_lists_are_needed(const ExcludeLists *lists)
{
    return lists->files.count || lists->functions.count || lists->collisions.count;
}

static void find_naked_in(const SourceFile *file, StringList *warnings)
{
    Text text = {0};
    file_read(file->path, SIZE_MAX / 2, &text, NULL);
    char *rest = strstr(text_string(&text), "naked") ? text.data : NULL;
    for (unsigned number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        if (strstr(line, "naked") && (strstr(line, "__attribute") || strstr(line, "[[")) &&
            !strstr(line, "no_instrument_function"))
            string_list_addf(warnings,
                             "%s:%u: hooks can destroy the arguments of a naked function; give it "
                             "the attribute no_instrument_function too, or use `callsight build`",
                             file->shown, number);
    }
    text_free(&text);
}

void exclude_lists_find_naked(const Survey *survey, StringList *warnings)
{
    for (size_t id = 0; id < survey->index->files.count; id++)
        if (!survey->files.items[id].is_excluded)
            find_naked_in(&survey->index->files.items[id], warnings);
}

static void add_list_flag(StringList *words, const char *kind, const StringList *entries)
{
    if (!entries->count)
        return;
    Text flag = {0};
    text_addf(&flag, "-finstrument-functions-exclude-%s-list=", kind);
    ARRAY_EACH(entry, entries) {
        text_add(&flag, entry == entries->items ? "" : ",");
        for (const char *at = *entry; *at; at++)
            text_addf(&flag, "%s%c", *at == ',' ? "\\" : "", *at);
    }
    string_list_take(words, text_take(&flag));
}

void exclude_lists_add_flags(const ExcludeLists *lists, StringList *words)
{
    string_list_add(words, "-finstrument-functions");
    add_list_flag(words, "file", &lists->files);
    add_list_flag(words, "function", &lists->functions);
}
