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
} Setting;

extern const Hint setting_hints[];

void setting_draw(const Setting *setting, const Project *project, Canvas row);
bool setting_handle(const Setting *setting, Project *project, Action action);

#endif
