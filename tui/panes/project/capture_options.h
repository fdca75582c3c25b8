/* The rows of the Run step that follow from the table of capture settings. */
#ifndef TUI_PANES_PROJECT_CAPTURE_OPTIONS_H
#define TUI_PANES_PROJECT_CAPTURE_OPTIONS_H

#include "tui/panes/project/project.h"

const char *capture_option_label(CaptureSetting setting);
const char *capture_option_help(CaptureSetting setting);
/* Its value. False if that is the default. */
bool capture_option_describe(const Project *project, CaptureSetting setting, Text *text);
void capture_option_choose(Project *project, CaptureSetting setting);

#endif
