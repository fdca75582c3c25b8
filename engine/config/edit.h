/* Changes to a config file that keep its comments, its order and its line ends. Each reads the
 * file afresh (a missing one is empty), refuses one that does not parse, and saves it with
 * text_file_save. */
#ifndef ENGINE_CONFIG_EDIT_H
#define ENGINE_CONFIG_EDIT_H

#include "engine/base/string_pool.h"
#include "engine/config/config.h"

/* Whether it has just that line. */
bool config_says(const Config *config, RuleKind kind, const char *value);

/* Appends `counter EVENT` and `counter-func FUNCTION`, as far as the file lacks them. */
bool config_count_event(const char *path, const char *event, const char *function, Error *error);
/* Appends the directive, unless the file has it. `value` is taken literally. */
bool config_add_rule(const char *path, RuleKind kind, const char *value, Error *error);
/* Appends `include-func NAME 0`. */
bool config_add_function_alone(const char *path, const char *name, Error *error);
/* Removes every line with that directive and value. A comment on such a line stays. */
bool config_remove_rule(const char *path, RuleKind kind, const char *value, Error *error);

/* What `tune` decided of the functions that one run called, by name. */
typedef struct {
    StringList excluded;
    StringPool kept;
} TunedRules;

/* Adds the exclusions that the file lacks to its "callsight tune" block, each with the comment
 * "# tune". Only lines with just that comment are ever removed, once their function is kept. */
bool config_update_tuned(const char *path, const TunedRules *tuned, Error *error);

/* The numbers of the block's first and last lines; 0 for one that is missing. */
typedef struct {
    uint32_t begin, end;
} ConfigBlock;

ConfigBlock config_tuned_block(const Config *config);

#endif
