/* Decides on files and functions. selection_store.c opens, caches and saves a selection. */
#include "engine/config/selection_state.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/scan/call_graph.h"
#include "engine/scan/function_name.h"
#include "engine/scan/source_files.h"

bool config_follows_calls(const Config *config)
{
    ARRAY_EACH(rule, &config->rules)
        if (rule->kind == RULE_INCLUDE_FUNC && rule->depth > 0)
            return true;
    return false;
}

static void add_reached(Selection *selection, const SourceIndex *index, const SourceFunction *found)
{
    const SourceFile *file = &index->files.items[found->file];
    if (!found->is_static || file->is_header) {
        string_pool_add(&selection->reached, found->name);
        return;
    }
    char *key = string_format("%s\t%s", found->name, file->shown);
    string_pool_add(&selection->reached, key);
    string_pool_id(&selection->reached, key, strlen(found->name) + 1);
    free(key);
}

Selection *selection_create(Config *config, const SourceIndex *index)
{
    Selection *selection = NEW(Selection);
    *selection = (Selection){*config, string_copy(index->root)};
    *config = (Config){0};
    if (!config_follows_calls(&selection->config))
        return selection;
    CallGraph *graph = call_graph_create(index);
    ReachedList reached = {0};
    ARRAY_EACH(rule, &selection->config.rules) {
        if (rule->kind != RULE_INCLUDE_FUNC || rule->depth == 0)
            continue;
        call_graph_reach(graph, &rule->pattern, rule->depth, &reached);
        ARRAY_EACH(function, &reached)
            add_reached(selection, index, function->source);
    }
    ARRAY_FREE(&reached);
    call_graph_free(graph);
    return selection;
}

void selection_free(Selection *selection)
{
    if (!selection)
        return;
    config_free(&selection->config);
    string_pool_free(&selection->reached);
    free(selection->root);
    free(selection);
}

const Config *selection_config(const Selection *selection)
{
    return &selection->config;
}

const char *selection_root(const Selection *selection)
{
    return selection->root;
}

static bool is_about_hooks(const Rule *rule)
{
    return rule->kind != RULE_COUNTER_FUNC && rule->kind != RULE_COUNTER_FILE &&
           rule->kind != RULE_TIME && rule->kind != RULE_ARGS;
}

bool selection_is_everything(const Selection *selection)
{
    ARRAY_EACH(rule, &selection->config.rules)
        if (is_about_hooks(rule))
            return false;
    return true;
}

StringList selection_lines(const Selection *selection)
{
    StringList lines = {0};
    ARRAY_EACH(rule, &selection->config.rules) {
        if (!is_about_hooks(rule))
            continue;
        char *line = rule->pattern.regex
                         ? string_format("%s %s", rule_kind_name(rule->kind), rule->pattern.text)
                         : config_line_for(rule->kind, rule->pattern.text);
        if (rule->kind == RULE_INCLUDE_FUNC && rule->depth != WHOLE_SUBTREE)
            string_list_addf(&lines, "%s %u", line, rule->depth);
        else
            string_list_add(&lines, line);
        free(line);
    }
    string_list_sort(&lines);
    return lines;
}

/* A sum, so that the order does not matter. */
uint64_t selection_digest(const Selection *selection)
{
    uint64_t digest = HASH_SEED;
    ARRAY_EACH(rule, &selection->config.rules) {
        uint64_t shape = id_pair(rule->depth, 2 * rule->kind + (rule->pattern.regex != NULL));
        if (is_about_hooks(rule))
            digest += hash_string(hash_number(shape + 1), rule->pattern.text);
    }
    ARRAY_EACH(key, &selection->reached.strings)
        digest += hash_string(HASH_SEED, *key);
    return digest;
}

Spellings spellings_of(const char *symbol_or_name)
{
    char *full = function_full_name(symbol_or_name);
    return (Spellings){symbol_or_name, full, function_plain_name(full)};
}

void spellings_free(Spellings *spellings)
{
    free(spellings->full);
    free(spellings->plain);
}

static bool is_exactly(const char *text, const Spellings *name)
{
    size_t length = strlen(text);
    bool is_symbol = strncmp(name->symbol, text, length) == 0 &&
                     (name->symbol[length] == '\0' || name->symbol[length] == '.');
    /* A lambda's plain name is that of the function around it, which is another function. */
    return is_symbol || strcmp(text, name->full) == 0 ||
           (strcmp(text, name->plain) == 0 && !strstr(name->full, "::{lambda"));
}

/* People write "step()" for a C function, whose name has no parameters. */
static bool names_c_function_with_brackets(const Rule *rule, const Spellings *name)
{
    if (!string_ends_with(rule->pattern.text, "()") || strchr(name->full, '('))
        return false;
    char *written = string_format("%s()", name->plain);
    bool matches = rule->kind == RULE_EXCLUDE_SYMBOL
                       ? string_equal(written, rule->pattern.text)
                       : string_ends_with(written, rule->pattern.text);
    free(written);
    return matches;
}

bool rule_matches_name(const Rule *rule, const Spellings *name)
{
    const Pattern *pattern = &rule->pattern;
    if (pattern->regex || rule->kind == RULE_INCLUDE_FUNC || rule->kind == RULE_COUNTER_FUNC ||
        rule->kind == RULE_TIME)
        return pattern_names_function(pattern, name->plain);
    if (names_c_function_with_brackets(rule, name))
        return true;
    if (rule->kind == RULE_EXCLUDE_SYMBOL)
        return is_exactly(pattern->text, name);
    /* Only a text that looks like more than a name is sought among the types. */
    return strstr(name->plain, pattern->text) ||
           (strpbrk(pattern->text, "(<{") && strstr(name->full, pattern->text));
}

/* Its colon is not one of "::", nor that of "[abi:cxx11]". */
size_t args_function_length(const char *request)
{
    const char *at = request;
    for (int depth = 0; *at && (*at != ':' || at[1] == ':' || depth);
         at += string_starts_with(at, "::") ? 2 : 1)
        depth += (*at == '[') - (*at == ']');
    return (size_t)(at - request);
}

static bool rule_times_function(const Rule *rule, const Spellings *name)
{
    if (rule->kind != RULE_ARGS)
        return rule->kind == RULE_TIME && rule_matches_name(rule, name);
    char *function =
        string_copy_bytes(rule->pattern.text, args_function_length(rule->pattern.text));
    bool is_named = pattern_names_function(&(Pattern){.text = function}, name->plain);
    free(function);
    return is_named;
}

static bool names_function(const Config *config, const char *symbol_or_name, bool only_by_args)
{
    Spellings name = spellings_of(symbol_or_name);
    bool is_named = false;
    ARRAY_EACH(rule, &config->rules)
        is_named = is_named ||
                   ((!only_by_args || rule->kind == RULE_ARGS) && rule_times_function(rule, &name));
    spellings_free(&name);
    return is_named;
}

bool config_times_function(const Config *config, const char *symbol_or_name)
{
    return names_function(config, symbol_or_name, false);
}

bool config_records_arguments(const Config *config, const char *symbol_or_name)
{
    return names_function(config, symbol_or_name, true);
}

static const Rule *find_path_rule(const Selection *selection, RuleKind kind, const char *path)
{
    if (!path || !config_has_rule(&selection->config, kind))
        return NULL;
    char *absolute = path_absolute(path);
    const Rule *found = NULL;
    ARRAY_EACH(rule, &selection->config.rules)
        if (!found && rule->kind == kind &&
            pattern_matches_path(&rule->pattern, selection->root, absolute))
            found = rule;
    free(absolute);
    return found;
}

static bool has_includes(const Selection *selection)
{
    return config_has_rule(&selection->config, RULE_INCLUDE) ||
           config_has_rule(&selection->config, RULE_INCLUDE_FUNC);
}

/* A source that no `include` names may still use an inline function of a header that one does. */
static bool may_include_part(const Selection *selection)
{
    ARRAY_EACH(rule, &selection->config.rules)
        if (rule->kind == RULE_INCLUDE_FUNC ||
            (rule->kind == RULE_INCLUDE && !path_is_source(rule->pattern.text)))
            return true;
    return false;
}

static bool directive_names_source(const char *directive)
{
    const char *start = directive + strcspn(directive, "\"<\n");
    if (*start != '"' && *start != '<')
        return false;
    char *name = string_copy_bytes(start + 1, strcspn(start + 1, "\">\n"));
    bool is_source = path_is_source(name);
    free(name);
    return is_source;
}

/* Unity builds #include other sources, and amalgamations name them by #line. A generated source
 * that is not at this path may do either. */
static bool may_hold_other_sources(const char *source)
{
    Text text = {0};
    bool may = !file_read(source, SIZE_MAX / 2, &text, NULL);
    for (const char *at = text_string(&text); !may && (at = strchr(at, '#')); at++)
        may = directive_names_source(at);
    text_free(&text);
    return may;
}

UnitChoice selection_of_unit(const Selection *selection, const char *source)
{
    if (find_path_rule(selection, RULE_EXCLUDE, source))
        return UNIT_NONE;
    if (has_includes(selection) && !find_path_rule(selection, RULE_INCLUDE, source))
        return may_include_part(selection) || may_hold_other_sources(source) ? UNIT_SOME
                                                                             : UNIT_NONE;
    const Config *config = &selection->config;
    bool has_excludes = config_has_rule(config, RULE_EXCLUDE) ||
                        config_has_rule(config, RULE_EXCLUDE_FUNC) ||
                        config_has_rule(config, RULE_EXCLUDE_SYMBOL);
    return has_excludes ? UNIT_SOME : UNIT_ALL;
}

static const Rule *find_exclusion(const Selection *selection, FunctionPlace function,
                                  const Spellings *name)
{
    const Rule *found = find_path_rule(selection, RULE_EXCLUDE, function.file);
    if (!found)
        found = find_path_rule(selection, RULE_EXCLUDE, function.unit);
    ARRAY_EACH(rule, &selection->config.rules)
        if (!found && name &&
            (rule->kind == RULE_EXCLUDE_FUNC || rule->kind == RULE_EXCLUDE_SYMBOL) &&
            rule_matches_name(rule, name))
            found = rule;
    return found;
}

const Rule *selection_excluding_rule(const Selection *selection, FunctionPlace function)
{
    if (!function.name)
        return find_exclusion(selection, function, NULL);
    Spellings name = spellings_of(function.name);
    const Rule *rule = find_exclusion(selection, function, &name);
    spellings_free(&name);
    return rule;
}

static bool has_key(const Selection *selection, const char *key)
{
    return string_pool_find(&selection->reached, key, strlen(key)) != NO_ID;
}

static bool is_reached(const Selection *selection, const char *plain, const char *file)
{
    /* After `using namespace`, a source defines "Queue::pop" for "ns::Queue::pop". */
    const char *last = plain_name_last_part(plain);
    for (const char *tail = plain; tail == plain || tail < last; tail = strstr(tail, "::") + 2) {
        if (has_key(selection, tail))
            return true;
        if (tail == last)
            break;
    }
    char *absolute = file ? path_absolute(file) : NULL;
    char *key = string_format("%s\t%s", plain, file ? path_below(selection->root, absolute) : "");
    bool is_static_one = has_key(selection, key);
    free(key);
    free(absolute);
    return is_static_one;
}

static bool is_included(const Selection *selection, FunctionPlace function, const Spellings *name)
{
    if (!has_includes(selection) || find_path_rule(selection, RULE_INCLUDE, function.file) ||
        find_path_rule(selection, RULE_INCLUDE, function.unit))
        return true;
    ARRAY_EACH(rule, &selection->config.rules)
        if (rule->kind == RULE_INCLUDE_FUNC && rule_matches_name(rule, name))
            return true;
    return is_reached(selection, name->plain, function.file ? function.file : function.unit);
}

bool selection_has_function(const Selection *selection, FunctionPlace function)
{
    if (selection_is_everything(selection))
        return true;
    Spellings name = spellings_of(function.name);
    bool is_selected =
        !find_exclusion(selection, function, &name) && is_included(selection, function, &name);
    spellings_free(&name);
    return is_selected;
}
