/* A step whose rows are settings or commands, each changed or done by Enter. */
#ifndef TUI_PANES_PROJECT_SETTING_H
#define TUI_PANES_PROJECT_SETTING_H

#include "tui/panes/project/project.h"

typedef struct {
    const char *label;
    const char *help; /* shown while the cursor is on it */
    /* Its value, or what it does. False shows it dimmed, as a default. */
    bool (*describe)(const Project *project, Text *text);
    void (*choose)(Project *project);
    const char *option; /* of a command, without the dashes; or NULL */
} Setting;

extern const Hint setting_hints[];

void setting_draw(const Setting *setting, const Project *project, Canvas row);
void setting_draw_value(const Setting *setting, const char *value, bool is_set, Canvas row);
/* A whole number from 1 to `most`. */
bool setting_parse_count(const char *text, uint64_t most, uint64_t *count, Error *error);
bool setting_handle(const Setting *setting, Project *project, Action action);

#endif
