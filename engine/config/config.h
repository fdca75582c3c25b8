/* trace.config, parsed. docs/reference.md gives the syntax; selection.h says what it selects. */
#ifndef ENGINE_CONFIG_CONFIG_H
#define ENGINE_CONFIG_CONFIG_H

#include "engine/base/counter_event.h"
#include "engine/base/pattern.h"
#include "engine/base/text.h"

#define CONFIG_FILE_NAME "trace.config"
#define WHOLE_SUBTREE UINT32_MAX

typedef enum {
    RULE_INCLUDE,
    RULE_EXCLUDE,
    RULE_INCLUDE_FUNC,
    RULE_EXCLUDE_FUNC,
    RULE_EXCLUDE_SYMBOL,
    RULE_COUNTER_FUNC,
    RULE_COUNTER_FILE,
    RULE_TIME,
    RULE_ARGS, /* FUNC, or FUNC:EXPRESSION,... */
} RuleKind;

typedef struct {
    RuleKind kind;
    Pattern pattern;
    uint32_t depth; /* of include-func (default WHOLE_SUBTREE) and counter-func (default 0) */
    uint32_t line;  /* from 1 */
} Rule;

typedef enum {
    CONFIG_HOOKS_UNSET,
    CONFIG_HOOKS_SOURCE,
    CONFIG_HOOKS_BINARY,
} ConfigHooks;

/* All zeros is an empty config, which instruments everything. One thread at a time may match
 * against it. */
typedef struct {
    char *path; /* as given, for messages */
    Text text;  /* the file, as it was saved */
    ARRAY(Rule) rules;
    ConfigHooks hooks;
    PerfEvent events[MAX_CONFIG_EVENTS];
    size_t event_count;
    bool has_counter_min; /* false is `auto` */
    uint64_t counter_min_ns;
} Config;

/* Errors start "PATH:LINE: ". Free the config either way. */
bool config_parse(Config *config, const char *path, const char *text, Error *error);
bool config_load(Config *config, const char *path, Error *error);
/* The same, but a missing file is an empty config. */
bool config_load_if_present(Config *config, const char *path, Error *error);
void config_free(Config *config);

bool config_has_rule(const Config *config, RuleKind kind);
/* "include-func" */
const char *rule_kind_name(RuleKind kind);
bool rule_is_about_paths(RuleKind kind);
/* The line that says exactly `value`, quoted if it must be, without a line end. */
char *config_line_for(RuleKind kind, const char *value);

#endif
