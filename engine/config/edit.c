#include "engine/config/edit.h"

#include "engine/base/files.h"
#include "engine/config/text.h"

static const char *line_end_of(const Config *config)
{
    return strstr(text_string(&config->text), "\r\n") ? "\r\n" : "\n";
}

static void add_line(Text *text, const Config *config, const char *line)
{
    if (text->length && !strchr("\r\n", text->data[text->length - 1]))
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
             file_write(config->path, text, edited->length, error);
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

static bool add_rule(const char *path, RuleKind kind, const char *value, const char *depth,
                     Error *error)
{
    Config config;
    bool ok = config_load_if_present(&config, path, error), is_there = false;
    ARRAY_EACH(rule, &config.rules)
        is_there = is_there || rule_says(rule, kind, value);
    if (ok && !is_there) {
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

bool config_add_function_alone(const char *path, const char *name, Error *error)
{
    return add_rule(path, RULE_INCLUDE_FUNC, name, " 0", error);
}

static void add_comment_of(Text *edited, const char *at, size_t length, const char *next)
{
    ConfigLine line;
    config_line_split(at, length, &line, NULL);
    if (line.comment < length)
        text_add_bytes(edited, at + line.comment, (size_t)(next - at) - line.comment);
    config_line_free(&line);
}

bool config_remove_rule(const char *path, RuleKind kind, const char *value, Error *error)
{
    Config config;
    if (!config_load_if_present(&config, path, error)) {
        config_free(&config);
        return false;
    }
    Text edited = {0};
    size_t next_rule = 0;
    uint32_t number = 1;
    for (const char *at = text_string(&config.text), *next; *at; at = next, number++) {
        size_t length = config_text_line(at, &next);
        bool has_rule =
            next_rule < config.rules.count && config.rules.items[next_rule].line == number;
        if (has_rule && rule_says(&config.rules.items[next_rule], kind, value))
            add_comment_of(&edited, at, length, next);
        else
            text_add_bytes(&edited, at, (size_t)(next - at));
        next_rule += has_rule;
    }
    bool ok = save(&config, &edited, error);
    config_free(&config);
    return ok;
}

static char *marker_line(const char *edge, const char *name)
{
    return string_format("# %s callsight %s", edge, name);
}

static uint32_t find_marker(const Config *config, const char *edge, const char *name,
                            uint32_t after)
{
    char *marker = marker_line(edge, name);
    uint32_t number = 1, found = 0;
    for (const char *at = text_string(&config->text), *next; *at && !found; at = next, number++) {
        config_text_line(at, &next);
        at += string_starts_with(at, "\xef\xbb\xbf") ? 3 : 0;
        at += strspn(at, " \t");
        if (number > after && string_starts_with(at, marker) &&
            strchr(" \t\r\n", at[strlen(marker)]))
            found = number;
    }
    free(marker);
    return found;
}

ConfigBlock config_find_block(const Config *config, const char *name)
{
    uint32_t begin = find_marker(config, "BEGIN", name, 0);
    return (ConfigBlock){begin, begin ? find_marker(config, "END", name, begin) : 0};
}

static void add_block(Text *edited, const Config *config, const char *name, const StringList *lines)
{
    if (!lines || !lines->count)
        return;
    char *begin = marker_line("BEGIN", name), *end = marker_line("END", name);
    add_line(edited, config, begin);
    ARRAY_EACH(line, lines)
        add_line(edited, config, *line);
    add_line(edited, config, end);
    free(begin);
    free(end);
}

static bool replace_block(const Config *config, const char *name, const StringList *lines,
                          Error *error)
{
    ConfigBlock block = config_find_block(config, name);
    if (block.begin && !block.end) {
        error_set(error, ERROR_BAD_INPUT, "%s:%u: this block has no end", config->path,
                  block.begin);
        return error_hint(error, "add '# END callsight %s' after its last line", name);
    }
    Text edited = {0};
    uint32_t number = 1;
    for (const char *at = text_string(&config->text), *next; *at; at = next, number++) {
        config_text_line(at, &next);
        if (number == block.begin)
            add_block(&edited, config, name, lines);
        if (number < block.begin || number > block.end)
            text_add_bytes(&edited, at, (size_t)(next - at));
    }
    if (!block.begin)
        add_block(&edited, config, name, lines);
    return save(config, &edited, error);
}

bool config_replace_block(const char *path, const char *name, const StringList *lines, Error *error)
{
    Config config;
    bool ok =
        config_load_if_present(&config, path, error) && replace_block(&config, name, lines, error);
    config_free(&config);
    return ok;
}

bool config_block_has(ConfigBlock block, const Rule *rule)
{
    return rule->line > block.begin && rule->line < block.end;
}
