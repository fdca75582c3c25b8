/* Changes to a config file that keep its comments, its order and its line ends. Each reads the
 * file afresh (a missing one is empty), refuses one that does not parse, and saves atomically. */
#ifndef ENGINE_CONFIG_EDIT_H
#define ENGINE_CONFIG_EDIT_H

#include "engine/config/config.h"

/* Appends the directive, unless the file has it. `value` is taken literally. */
bool config_add_rule(const char *path, RuleKind kind, const char *value, Error *error);
/* Appends `include-func NAME 0`. */
bool config_add_function_alone(const char *path, const char *name, Error *error);
/* Removes every line with that directive and value. A comment on such a line stays. */
bool config_remove_rule(const char *path, RuleKind kind, const char *value, Error *error);

/* Puts `lines` (see config_line_for) between "# BEGIN callsight NAME" and "# END callsight NAME",
 * where that block is, or else at the end. No lines removes the block. */
bool config_replace_block(const char *path, const char *name, const StringList *lines,
                          Error *error);

/* The numbers of those two lines; 0 for one that is missing. */
typedef struct {
    uint32_t begin, end;
} ConfigBlock;

ConfigBlock config_find_block(const Config *config, const char *name);
bool config_block_has(ConfigBlock block, const Rule *rule);

#endif
