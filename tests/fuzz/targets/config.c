/* trace.config: read, matched against functions, and edited. */
#include "engine/config/edit.h"
#include "engine/config/selection.h"
#include "engine/scan/source_index.h"
#include "tests/fuzz/fuzz.h"

static const FunctionPlace places[] = {
    {"main", "/project/src/main.c", NULL},
    {"_ZN2ns5QueueIiE3popEv", "/project/include/queue.h", "/project/src/net/a.cpp"},
    {"ns::Map<a, b<c>>::operator()(int) const", NULL, "/usr/include/c++/12/map"},
    {"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "/project/a/a/a/a/a/a/a/a/a/a/a/a.c"},
};

/* The line that is written for a rule must say that rule. */
static void write_and_read_again(const Rule *rule)
{
    char *line = config_line_for(rule->kind, rule->pattern.text);
    Config again = {0};
    Error error = {0};
    if (fuzz_verdict(config_parse(&again, CONFIG_FILE_NAME, line, &error), &error))
        PROMISE(again.rules.count == 1 && again.rules.items[0].kind == rule->kind);
    config_free(&again);
    free(line);
}

static void select_with(Config *config)
{
    char root[] = "/project";
    Selection *selection = selection_create(config, &(SourceIndex){.root = root});
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        selection_has_function(selection, places[i]);
        selection_of_unit(selection, places[i].unit ? places[i].unit : places[i].file);
    }
    selection_digest(selection);
    selection_free(selection);
}

/* A file that was good stays good. */
static void edit(void)
{
    Error error = {0};
    TunedRules tuned = {0};
    string_list_add(&tuned.excluded, "hot");
    fuzz_verdict(config_add_rule(CONFIG_FILE_NAME, RULE_EXCLUDE, "a b", &error), &error);
    fuzz_verdict(config_update_tuned(CONFIG_FILE_NAME, &tuned, &error), &error);
    fuzz_verdict(config_remove_rule(CONFIG_FILE_NAME, RULE_EXCLUDE, "a b", &error), &error);
    string_list_free(&tuned.excluded);
    Config edited = {0};
    PROMISE(config_load(&edited, CONFIG_FILE_NAME, NULL));
    config_free(&edited);
}

bool fuzz_config(const char *data, size_t size)
{
    fuzz_save(CONFIG_FILE_NAME, data, size);
    Config config = {0};
    Error error = {0};
    bool accepted = fuzz_verdict(config_load(&config, CONFIG_FILE_NAME, &error), &error);
    if (accepted) {
        ARRAY_EACH(rule, &config.rules)
            write_and_read_again(rule);
        select_with(&config);
        edit();
    }
    config_free(&config);
    return accepted;
}
