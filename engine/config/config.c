/* What each directive of trace.config means. config_text.c takes the lines apart. */
#include "engine/config/config.h"

#include "engine/base/files.h"
#include "engine/base/nearest.h"
#include "engine/base/text_file.h"
#include "engine/base/units.h"
#include "engine/config/text.h"

#include <ctype.h>
#include <strings.h>

enum {
    CONFIG_SIZE_LIMIT = 16 << 20
};

typedef struct Directive Directive;

typedef struct {
    Config *config;
    const Directive *directive;
    ConfigLine line;
    uint32_t line_number;
    Error *error;
} Parser;

struct Directive {
    const char *name;
    const char *example;
    bool (*parse)(Parser *parser);
};

static bool parse_rule(Parser *parser);
static bool parse_events(Parser *parser);
static bool parse_counter_min(Parser *parser);
static bool parse_hooks(Parser *parser);

/* The rules come first, so that a RuleKind is an index. */
static const Directive directives[] = {
    [RULE_INCLUDE] = {"include", "src/net/", parse_rule},
    [RULE_EXCLUDE] = {"exclude", "src/rng.c", parse_rule},
    [RULE_INCLUDE_FUNC] = {"include-func", "handle_request 2", parse_rule},
    [RULE_EXCLUDE_FUNC] = {"exclude-func", "log_", parse_rule},
    [RULE_EXCLUDE_SYMBOL] = {"exclude-symbol", "crc32", parse_rule},
    [RULE_COUNTER_FUNC] = {"counter-func", "handle_request 1", parse_rule},
    [RULE_COUNTER_FILE] = {"counter-file", "src/net/", parse_rule},
    [RULE_TIME] = {"time", "handle_request", parse_rule},
    [RULE_ARGS] = {"args", "handle_request:request->path", parse_rule},
    {"counter", "cycles,instructions", parse_events},
    {"counter-min", "auto", parse_counter_min},
    {"hooks", "binary", parse_hooks},
};

const char *rule_kind_name(RuleKind kind)
{
    return directives[kind].name;
}

bool rule_is_about_paths(RuleKind kind)
{
    return kind == RULE_INCLUDE || kind == RULE_EXCLUDE || kind == RULE_COUNTER_FILE;
}

static bool rule_has_depth(RuleKind kind)
{
    return kind == RULE_INCLUDE_FUNC || kind == RULE_COUNTER_FUNC;
}

static bool hint_example(const Parser *parser)
{
    return error_hint(parser->error, "write it as in '%s %s'", parser->directive->name,
                      parser->directive->example);
}

/* Moves the last word of an unquoted name to `rest`, unless it belongs to a C++ name. */
static void split_off_depth(ConfigLine *line)
{
    char *word = line->value + strlen(line->value);
    while (word > line->value && !isblank((unsigned char)word[-1]))
        word--;
    bool is_number = isdigit((unsigned char)word[word[0] == '-']) && !strpbrk(word, ">)");
    bool may_have_spaces = strpbrk(line->value, "(<") || strstr(line->value, "operator");
    if (word == line->value || (!is_number && may_have_spaces))
        return;
    free(line->rest);
    line->rest = string_copy(word);
    while (word > line->value && isblank((unsigned char)word[-1]))
        *--word = '\0';
}

static bool parse_depth(Parser *parser, Rule *rule)
{
    ConfigLine *line = &parser->line;
    if (!line->is_quoted && !line->has_slashes)
        split_off_depth(line);
    uint64_t depth = rule->kind == RULE_INCLUDE_FUNC ? WHOLE_SUBTREE : 0;
    if (line->rest[0] && !parse_count(line->rest, &depth)) {
        error_set(parser->error, ERROR_BAD_INPUT, "the depth '%s' is not a whole number",
                  line->rest);
        return hint_example(parser);
    }
    rule->depth = (uint32_t)MIN(depth, WHOLE_SUBTREE);
    line->rest[0] = '\0';
    return true;
}

/* "/usr/include/" has the shape of a regex, but is a folder. */
static bool means_a_folder(const char *value)
{
    if (strstr(value, "**") || strstr(value, "/*/") || path_is_folder(value))
        return true;
    bool has_inner_slash = strchr(value + 1, '/') != strrchr(value, '/');
    return has_inner_slash && !strpbrk(value, "^$*?()[]{}|\\");
}

static bool parse_pattern(Parser *parser, Rule *rule)
{
    const char *value = parser->line.value;
    bool is_path = rule_is_about_paths(rule->kind);
    if (parser->line.has_slashes && !(is_path && means_a_folder(value))) {
        char *inner = string_copy_bytes(value + 1, strlen(value) - 2);
        rule->pattern.regex = regex_compile(inner, REGEX_EXACT_CASE, parser->error);
        free(inner);
        if (!rule->pattern.regex)
            return false;
    }
    rule->pattern.text =
        is_path && !rule->pattern.regex ? path_pattern_tidy(value) : string_copy(value);
    return true;
}

static bool has_nothing_more(const Parser *parser)
{
    if (!parser->line.rest[0])
        return true;
    error_set(parser->error, ERROR_BAD_INPUT, "unexpected '%s' after '%s'", parser->line.rest,
              parser->line.value);
    return error_hint(parser->error, "give each value a line of its own");
}

static bool parse_rule(Parser *parser)
{
    Rule rule = {.kind = (RuleKind)(parser->directive - directives), .line = parser->line_number};
    if ((rule_has_depth(rule.kind) && !parse_depth(parser, &rule)) || !has_nothing_more(parser) ||
        !parse_pattern(parser, &rule))
        return false;
    ARRAY_PUSH(&parser->config->rules, rule);
    return true;
}

static bool add_event(Config *config, const char *name, Error *error)
{
    PerfEvent event;
    if (!perf_event_parse(name, &event, error))
        return false;
    for (size_t i = 0; i < config->event_count; i++)
        if (config->events[i].type == event.type && config->events[i].config == event.config)
            return true;
    if (config->event_count == MAX_CONFIG_EVENTS) {
        error_set(error, ERROR_BAD_INPUT,
                  "'%s' is a fourth event, and with more than three the kernel would estimate",
                  name);
        return error_hint(error, "count it in another run");
    }
    config->events[config->event_count++] = event;
    return true;
}

static bool parse_events(Parser *parser)
{
    StringList names = {0};
    string_list_split(&names, parser->line.value, ",; \t");
    string_list_split(&names, parser->line.rest, ",; \t\"'");
    bool ok = true;
    for (size_t i = 0; ok && i < names.count; i++)
        ok = add_event(parser->config, names.items[i], parser->error);
    string_list_free(&names);
    return ok;
}

static bool parse_counter_min(Parser *parser)
{
    Config *config = parser->config;
    const char *value = parser->line.value;
    config->has_counter_min = strcasecmp(value, "auto") != 0;
    bool has_unit = isalpha((unsigned char)value[strlen(value) - 1]);
    if (!config->has_counter_min || parse_count(value, &config->counter_min_ns) ||
        (has_unit && parse_duration(value, &config->counter_min_ns)))
        return has_nothing_more(parser);
    error_set(parser->error, ERROR_BAD_INPUT, "'%s' is not a time", value);
    return error_hint(parser->error, "give auto, 0 or a whole number of nanoseconds");
}

static bool parse_hooks(Parser *parser)
{
    const char *value = parser->line.value;
    bool is_source = strcasecmp(value, "source") == 0;
    if (!is_source && strcasecmp(value, "binary") != 0) {
        error_set(parser->error, ERROR_BAD_INPUT, "unknown kind of hooks '%s'", value);
        return error_hint(parser->error, "give source or binary");
    }
    parser->config->hooks = is_source ? CONFIG_HOOKS_SOURCE : CONFIG_HOOKS_BINARY;
    return has_nothing_more(parser);
}

static bool parse_directive(Parser *parser)
{
    const char *name = parser->line.directive;
    Nearest nearest = {.word = name};
    for (size_t i = 0; i < COUNT_OF(directives); i++) {
        nearest_offer(&nearest, directives[i].name);
        if (strcasecmp(name, directives[i].name) != 0)
            continue;
        parser->directive = &directives[i];
        if (parser->line.value[0])
            return directives[i].parse(parser);
        error_set(parser->error, ERROR_BAD_INPUT, "'%s' needs a value", directives[i].name);
        return hint_example(parser);
    }
    error_set(parser->error, ERROR_BAD_INPUT, "unknown directive '%.80s'", name);
    if (nearest.best)
        return error_hint(parser->error, "did you mean '%s'?", nearest.best);
    return error_hint(parser->error, "use include, exclude, include-func, exclude-func, "
                                     "exclude-symbol, hooks or counter; # starts a comment");
}

bool config_parse(Config *config, const char *path, const char *text, Error *error)
{
    *config = (Config){.path = string_copy(path)};
    text_add(&config->text, text);
    Parser parser = {.config = config, .error = error};
    for (TextLine line = text_lines(text); text_next_line(&line);) {
        parser.line_number = line.number;
        bool ok = config_line_split(line.start, line.length, &parser.line, error) &&
                  (!parser.line.directive[0] || parse_directive(&parser));
        config_line_free(&parser.line);
        if (!ok)
            return error_at_line(error, path, line.number);
    }
    return true;
}

bool config_load(Config *config, const char *path, Error *error)
{
    *config = (Config){0};
    if (!path_exists(path)) {
        error_set(error, ERROR_NOT_FOUND, "there is no config at %s", path);
        return error_hint(error, "create it; an empty file instruments everything");
    }
    Text text = {0};
    bool ok = text_file_read(path, CONFIG_SIZE_LIMIT, &text, error) &&
              config_parse(config, path, text_string(&text), error);
    text_free(&text);
    return ok;
}

bool config_load_if_present(Config *config, const char *path, Error *error)
{
    return path_exists(path) ? config_load(config, path, error)
                             : config_parse(config, path, "", error);
}

void config_free(Config *config)
{
    ARRAY_EACH(rule, &config->rules) {
        free(rule->pattern.text);
        regex_free(rule->pattern.regex);
    }
    ARRAY_FREE(&config->rules);
    text_free(&config->text);
    free(config->path);
    *config = (Config){0};
}

bool config_has_rule(const Config *config, RuleKind kind)
{
    ARRAY_EACH(rule, &config->rules)
        if (rule->kind == kind)
            return true;
    return false;
}

static bool needs_quotes(const char *value)
{
    size_t length = strlen(value);
    if (length == 0 || strpbrk(value, "#\"'") || strchr("=: \t", value[0]))
        return true;
    return strchr("/ \t", value[length - 1]) || (unsigned char)value[0] >= 0x80;
}

char *config_line_for(RuleKind kind, const char *value)
{
    bool is_quoted = needs_quotes(value) || (rule_has_depth(kind) && strpbrk(value, " \t"));
    const char *quote = is_quoted ? "\"" : "";
    Text line = {0};
    text_addf(&line, "%s %s", rule_kind_name(kind), quote);
    for (const char *at = value; *at; at++) {
        if (*at == '"')
            text_add_char(&line, '"');
        /* No line can hold a line end, but a glob's '?' matches one. */
        text_add_char(&line, *at == '\n' || *at == '\r' ? '?' : *at);
    }
    text_add(&line, quote);
    return text_take(&line);
}
