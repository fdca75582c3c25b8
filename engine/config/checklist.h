/* Ticking and unticking, as edits to the config. Each saves the file, and makes the least change:
 * it removes the line that says the opposite, else adds one. A line that covers more than what
 * was ticked is never removed; the error names it. Refresh the survey afterwards. */
#ifndef ENGINE_CONFIG_CHECKLIST_H
#define ENGINE_CONFIG_CHECKLIST_H

#include "engine/config/survey.h"

/* The ids are those of the survey's index. */
bool checklist_toggle_file(const Survey *survey, uint32_t file, Error *error);
bool checklist_toggle_function(const Survey *survey, uint32_t function, Error *error);

/* For a function of a trace: adds a line such as `exclude-symbol NAME`, or removes it. */
bool checklist_toggle_rule(const char *config_path, RuleKind kind, const char *name, bool *is_added,
                           Error *error);

#endif
