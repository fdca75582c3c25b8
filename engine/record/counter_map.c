#include "engine/record/counter_map.h"

#include "engine/base/files.h"
#include "engine/base/nearest.h"
#include "engine/base/private_files.h"
#include "engine/base/utf8.h"
#include "engine/config/selection_state.h"
#include "engine/scan/source_index.h"

#include <inttypes.h>

enum {
    MOST_NAMED_WITHOUT_HOOKS = 20
};

typedef struct {
    CounterMap *map;
    ARRAY(Binary *) binaries; /* the program, and then the libraries that have hooks */
    Selection *wanted;
    ARRAY(bool) has_matched; /* by rule of `wanted` */
    size_t without_hooks;
} Resolver;

bool config_mentions_counters(const Config *config)
{
    return config->event_count || config_has_rule(config, RULE_COUNTER_FUNC) ||
           config_has_rule(config, RULE_COUNTER_FILE);
}

/* counter-func and counter-file choose just as include-func and include do. */
static Selection *select_counted(const Config *config, const char *root, Error *error)
{
    Config counted;
    config_parse(&counted, config->path, text_string(&config->text), NULL);
    size_t kept = 0;
    ARRAY_EACH(rule, &counted.rules) {
        if (rule->kind == RULE_COUNTER_FUNC || rule->kind == RULE_COUNTER_FILE) {
            rule->kind = rule->kind == RULE_COUNTER_FUNC ? RULE_INCLUDE_FUNC : RULE_INCLUDE;
            counted.rules.items[kept++] = *rule;
        } else {
            free(rule->pattern.text);
            regex_free(rule->pattern.regex);
        }
    }
    counted.rules.count = kept;
    SourceIndex *index = source_index_read(
        root, (ScanOptions){.files_only = !config_follows_calls(&counted)}, error);
    Selection *selection = index ? selection_create(&counted, index) : NULL;
    source_index_free(index);
    config_free(&counted);
    return selection;
}

static void note_matches(Resolver *resolver, const Spellings *name, const char *file)
{
    const Selection *wanted = resolver->wanted;
    for (size_t i = 0; i < wanted->config.rules.count; i++) {
        const Rule *rule = &wanted->config.rules.items[i];
        if (rule->kind == RULE_INCLUDE
                ? file && pattern_matches_path(&rule->pattern, wanted->root, file)
                : rule_matches_name(rule, name))
            resolver->has_matched.items[i] = true;
    }
}

static void consider(Resolver *resolver, Binary *binary, const BinaryFunction *function)
{
    SourcePlace place;
    char *file = binary_function_source(binary, function->address, &place)
                     ? path_absolute(place.file)
                     : NULL;
    bool is_cold_part = strstr(function->symbol, ".cold");
    if (!is_cold_part &&
        selection_has_function(resolver->wanted, (FunctionPlace){function->symbol, file})) {
        Spellings name = spellings_of(function->symbol);
        note_matches(resolver, &name, file);
        if (binary_function_hook_calls(binary, function))
            ARRAY_PUSH(&resolver->map->functions,
                       (CountedFunction){function->address, string_copy(name.full),
                                         binary == resolver->binaries.items[0]
                                             ? NULL
                                             : string_copy(run_binary_name(binary))});
        else if (resolver->without_hooks++ < MOST_NAMED_WITHOUT_HOOKS)
            string_list_addf(&resolver->map->warnings,
                             "%s has no hooks, so it is not counted; select it and build again",
                             name.full);
        spellings_free(&name);
    }
    free(file);
}

static void warn_of_idle_rule(Resolver *resolver, const Rule *rule)
{
    Nearest nearest = {.word = rule->pattern.text};
    bool is_file = rule->kind == RULE_INCLUDE;
    ARRAY_EACH(binary, &resolver->binaries)
        for (size_t i = 0; !is_file && i < binary_function_count(*binary); i++)
            nearest_offer(&nearest, binary_function_at(*binary, i).symbol);
    char *hint = nearest.best ? string_format("did you mean '%s'?", nearest.best)
                              : string_copy(is_file ? "it needs debug info (-g)"
                                                    : "the compiler may have inlined it");
    string_list_addf(&resolver->map->warnings, "%s:%u: '%s %s' matches nothing in %s; %s",
                     resolver->wanted->config.path, rule->line,
                     rule_kind_name(is_file ? RULE_COUNTER_FILE : RULE_COUNTER_FUNC),
                     rule->pattern.text, binary_path(resolver->binaries.items[0]), hint);
    free(hint);
}

static bool check_config(const Config *config, Error *error)
{
    if (!config->event_count) {
        error_set(error, ERROR_BAD_INPUT, "%s names no counter event", config->path);
        return error_hint(error, "add a line such as 'counter instructions,page-faults'");
    }
    if (!config_has_rule(config, RULE_COUNTER_FUNC) &&
        !config_has_rule(config, RULE_COUNTER_FILE)) {
        error_set(error, ERROR_BAD_INPUT, "%s names no function to count", config->path);
        return error_hint(error, "add 'counter-func NAME' or 'counter-file PATTERN'");
    }
    return true;
}

/* Behind a wrapper such as `env` or `taskset`, the program is a later word of the command. */
static bool choose_binaries(Resolver *resolver, const RunBinaries *binaries, Error *error)
{
    Binary *program = NULL;
    ARRAY_EACH(binary, &binaries->all)
        if (!program && binary_is_program(*binary) && binary_hook_calls(*binary))
            program = *binary;
    Binary *named = binaries->exe ? binaries->exe : binaries->program;
    ARRAY_PUSH(&resolver->binaries, program ? program : named);
    ARRAY_EACH(binary, &binaries->all)
        if (!binary_is_program(*binary) && binary_hook_calls(*binary))
            ARRAY_PUSH(&resolver->binaries, *binary);
    if (program || binaries->exe || (named && resolver->binaries.count > 1))
        return true;
    error_set(error, ERROR_NOT_FOUND, "the command names no program that has hooks");
    return error_hint(error, "name it with --exe");
}

bool counter_map_resolve(CounterMap *map, const Config *config, const char *root,
                         const RunBinaries *binaries, Error *error)
{
    *map = (CounterMap){.event_count = config->event_count,
                        .has_min = config->has_counter_min,
                        .min_ns = config->counter_min_ns};
    memcpy(map->events, config->events, sizeof map->events);
    Resolver resolver = {map};
    if (!check_config(config, error) || !choose_binaries(&resolver, binaries, error) ||
        !(resolver.wanted = select_counted(config, root, error))) {
        ARRAY_FREE(&resolver.binaries);
        return false;
    }
    map->build_id = string_copy(binary_build_id(resolver.binaries.items[0]));
    map->exe = path_absolute(binary_path(resolver.binaries.items[0]));
    const Config *rules = &resolver.wanted->config;
    ARRAY_EXTEND(&resolver.has_matched, rules->rules.count);
    ARRAY_EACH(binary, &resolver.binaries) {
        for (size_t i = 0; i < binary_function_count(*binary); i++) {
            BinaryFunction function = binary_function_at(*binary, i);
            consider(&resolver, *binary, &function);
        }
    }
    if (resolver.without_hooks > MOST_NAMED_WITHOUT_HOOKS)
        string_list_addf(&map->warnings, "%zu more functions have no hooks",
                         resolver.without_hooks - MOST_NAMED_WITHOUT_HOOKS);
    for (size_t i = 0; i < rules->rules.count; i++)
        if (!resolver.has_matched.items[i])
            warn_of_idle_rule(&resolver, &rules->rules.items[i]);
    ARRAY_FREE(&resolver.has_matched);
    ARRAY_FREE(&resolver.binaries);
    selection_free(resolver.wanted);
    return true;
}

static void add_printable_line(Text *text, const char *rest)
{
    text_add_printable(text, rest, strlen(rest));
    text_add_char(text, '\n');
}

bool counter_map_write(const CounterMap *map, const char *path, Error *error)
{
    Text text = {0};
    text_addf(&text, "CALLSIGHT-COUNTERS 1\nbuild-id %s\nexe ",
              map->build_id[0] ? map->build_id : "-");
    add_printable_line(&text, map->exe);
    if (map->has_min)
        text_addf(&text, "min %" PRIu64 "\n", map->min_ns);
    else
        text_add(&text, "min auto\n");
    for (const PerfEvent *event = map->events; event < map->events + map->event_count; event++)
        text_addf(&text, "event %s %u %" PRIu64 "\n", event->name, event->type, event->config);
    ARRAY_EACH(function, &map->functions) {
        if (function->library)
            text_addf(&text, "in %s\t", function->library);
        text_addf(&text, "%016" PRIx64 " ", function->address);
        add_printable_line(&text, function->name);
    }
    char *folder = path_folder(path);
    /* The name in a trace folder is ours; any other is the user's choice. */
    bool is_ours = string_equal(path_base_name(path), COUNTER_MAP_NAME);
    bool ok = folder_create(folder, error) &&
              (is_ours ? private_file_write : file_write)(path, text.data, text.length, error);
    free(folder);
    text_free(&text);
    return ok;
}

void counter_map_free(CounterMap *map)
{
    ARRAY_EACH(function, &map->functions) {
        free(function->name);
        free(function->library);
    }
    ARRAY_FREE(&map->functions);
    string_list_free(&map->warnings);
    free(map->build_id);
    free(map->exe);
}
