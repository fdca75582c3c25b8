#include "engine/config/edit.h"

#include "engine/base/text_file.h"
#include "engine/config/text.h"

/* That of the file's first line. */
static const char *line_end_of(const Config *config)
{
    const char *end = strpbrk(text_string(&config->text), "\r\n");
    return !end || *end == '\n' ? "\n" : end[strspn(end, "\r")] == '\n' ? "\r\n" : "\r";
}

static void add_line(Text *text, const Config *config, const char *line)
{
    if (*text_lines(text_string(text)).next && !strchr("\r\n", text->data[text->length - 1]))
        text_add(text, line_end_of(config));
    text_addf(text, "%s%s", line, line_end_of(config));
}

/* Never writes a text that would not load again. Frees `edited`. */
static bool save(const Config *config, Text *edited, Error *error)
{
    const char *text = text_string(edited);
    bool ok = true;
    if (strcmp(text, text_string(&config->text)) != 0) {
        Config check;
        ok = config_parse(&check, config->path, text, error) &&
             text_file_save(config->path, edited, error);
        config_free(&check);
    }
    text_free(edited);
    return ok;
}

static bool rule_says(const Rule *rule, RuleKind kind, const char *value)
{
    if (rule->kind != kind)
        return false;
    if (rule->pattern.regex || !rule_is_about_paths(kind))
        return strcmp(rule->pattern.text, value) == 0;
    char *tidy = path_pattern_tidy(value);
    bool is_same = strcmp(rule->pattern.text, tidy) == 0;
    free(tidy);
    return is_same;
}

bool config_says(const Config *config, RuleKind kind, const char *value)
{
    ARRAY_EACH(rule, &config->rules)
        if (rule_says(rule, kind, value))
            return true;
    return false;
}

static bool add_rule(const char *path, RuleKind kind, const char *value, const char *depth,
                     Error *error)
{
    Config config;
    bool ok = config_load_if_present(&config, path, error);
    if (ok && !config_says(&config, kind, value)) {
        Text edited = {0};
        char *start = config_line_for(kind, value), *line = string_format("%s%s", start, depth);
        text_add(&edited, text_string(&config.text));
        add_line(&edited, &config, line);
        free(line);
        free(start);
        ok = save(&config, &edited, error);
    }
    config_free(&config);
    return ok;
}

bool config_add_rule(const char *path, RuleKind kind, const char *value, Error *error)
{
    return add_rule(path, kind, value, "", error);
}

static bool counts_event(const Config *config, const char *event)
{
    for (size_t i = 0; i < config->event_count; i++)
        if (perf_event_names_match(config->events[i].name, event))
            return true;
    return false;
}

bool config_count_event(const char *path, const char *event, const char *function, Error *error)
{
    Config config;
    bool ok = config_load_if_present(&config, path, error);
    if (ok && !counts_event(&config, event)) {
        Text edited = {0};
        char *line = string_format("counter %s", event);
        text_add(&edited, text_string(&config.text));
        add_line(&edited, &config, line);
        free(line);
        ok = save(&config, &edited, error);
    }
    config_free(&config);
    return ok && config_add_rule(path, RULE_COUNTER_FUNC, function, error);
}

bool config_add_function_alone(const char *path, const char *name, Error *error)
{
    return add_rule(path, RULE_INCLUDE_FUNC, name, " 0", error);
}

/* Copies a config line by line, so that whatever an edit does not touch stays byte for byte. */
typedef struct {
    const Config *config;
    TextLine line;
    const Rule *rule; /* of that line, or NULL */
    size_t rules_passed;
    Text edited;
} Rewrite;

static Rewrite rewrite_start(const Config *config)
{
    const char *text = text_string(&config->text);
    Rewrite rewrite = {config, text_lines(text)};
    text_add_bytes(&rewrite.edited, text, (size_t)(rewrite.line.next - text));
    return rewrite;
}

static bool rewrite_next(Rewrite *rewrite)
{
    if (!text_next_line(&rewrite->line))
        return false;
    const Config *config = rewrite->config;
    bool has_rule = rewrite->rules_passed < config->rules.count &&
                    config->rules.items[rewrite->rules_passed].line == rewrite->line.number;
    rewrite->rule = has_rule ? &config->rules.items[rewrite->rules_passed++] : NULL;
    return true;
}

static void keep_from(Rewrite *rewrite, const char *start)
{
    text_add_bytes(&rewrite->edited, start, (size_t)(rewrite->line.next - start));
}

/* NULL if the line has none. */
static const char *comment_of(const TextLine *line)
{
    ConfigLine parts;
    config_line_split(line->start, line->length, &parts, NULL);
    config_line_free(&parts);
    return parts.comment < line->length ? line->start + parts.comment : NULL;
}

bool config_remove_rule(const char *path, RuleKind kind, const char *value, Error *error)
{
    Config config;
    bool ok = config_load_if_present(&config, path, error);
    if (ok) {
        Rewrite rewrite = rewrite_start(&config);
        while (rewrite_next(&rewrite)) {
            bool goes = rewrite.rule && rule_says(rewrite.rule, kind, value);
            const char *kept = goes ? comment_of(&rewrite.line) : rewrite.line.start;
            if (kept)
                keep_from(&rewrite, kept);
        }
        ok = save(&config, &rewrite.edited, error);
    }
    config_free(&config);
    return ok;
}

#define BLOCK_BEGIN "# BEGIN callsight tune"
#define BLOCK_END "# END callsight tune"
#define TUNED_MARK "# tune"

static bool is_marker(const TextLine *line, const char *marker)
{
    const char *at = line->start + strspn(line->start, " \t");
    return string_starts_with(at, marker) && strchr(" \t\r\n", at[strlen(marker)]);
}

/* The number of its first line after `after`, or 0. */
static uint32_t find_marker(const Config *config, const char *marker, uint32_t after)
{
    for (TextLine line = text_lines(text_string(&config->text)); text_next_line(&line);)
        if (line.number > after && is_marker(&line, marker))
            return line.number;
    return 0;
}

ConfigBlock config_tuned_block(const Config *config)
{
    uint32_t begin = find_marker(config, BLOCK_BEGIN, 0);
    return (ConfigBlock){begin, begin ? find_marker(config, BLOCK_END, begin) : 0};
}

static bool is_outdated(const Rewrite *rewrite, const TunedRules *tuned)
{
    const Rule *rule = rewrite->rule;
    const char *comment =
        rule && rule->kind == RULE_EXCLUDE_SYMBOL ? comment_of(&rewrite->line) : NULL;
    return comment && string_starts_with(comment, TUNED_MARK) &&
           strchr("\r\n", comment[strlen(TUNED_MARK)]) &&
           string_pool_find(&tuned->kept, rule->pattern.text, strlen(rule->pattern.text)) != NO_ID;
}

static void add_tuned_rules(Rewrite *rewrite, const TunedRules *tuned)
{
    ARRAY_EACH(name, &tuned->excluded) {
        if (config_says(rewrite->config, RULE_EXCLUDE_SYMBOL, *name))
            continue;
        char *rule = config_line_for(RULE_EXCLUDE_SYMBOL, *name);
        char *line = string_format("%s  " TUNED_MARK, rule);
        add_line(&rewrite->edited, rewrite->config, line);
        free(line);
        free(rule);
    }
}

static bool update_block(const Config *config, const TunedRules *tuned, Error *error)
{
    ConfigBlock found = config_tuned_block(config);
    uint32_t begin = found.begin, end = found.end;
    if (begin && !end) {
        error_set(error, ERROR_BAD_INPUT, "%s:%u: this block has no end", config->path, begin);
        return error_hint(error, "add '" BLOCK_END "' after its last line");
    }
    Rewrite rewrite = rewrite_start(config);
    Text *edited = &rewrite.edited;
    size_t before_block = 0;
    while (rewrite_next(&rewrite) && rewrite.line.number != end) {
        before_block = rewrite.line.number == begin ? edited->length : before_block;
        if (!begin || rewrite.line.number < begin || !is_outdated(&rewrite, tuned))
            keep_from(&rewrite, rewrite.line.start);
    }
    if (!begin) {
        before_block = edited->length;
        add_line(edited, config, BLOCK_BEGIN);
    }
    add_tuned_rules(&rewrite, tuned);
    /* A block that holds nothing goes, unless the user wrote something after a marker. */
    const char *block = edited->data + before_block;
    block += strspn(block, "\r\n");
    size_t opening = strlen(BLOCK_BEGIN);
    if (!block[opening + strspn(block + opening, "\r\n")] &&
        (!end || rewrite.line.length == strlen(BLOCK_END)))
        text_truncate(edited, before_block);
    else if (end)
        keep_from(&rewrite, rewrite.line.start);
    else
        add_line(edited, config, BLOCK_END);
    text_add(edited, rewrite.line.next);
    return save(config, edited, error);
}

bool config_update_tuned(const char *path, const TunedRules *tuned, Error *error)
{
    Config config;
    bool ok = config_load_if_present(&config, path, error) && update_block(&config, tuned, error);
    config_free(&config);
    return ok;
}
