/* The earlier run that the Diff pane compares with: one from the project's history, or any report.
 */
#ifndef TUI_PANES_DIFF_BASELINE_H
#define TUI_PANES_DIFF_BASELINE_H

#include "engine/project/history.h"
#include "engine/query/diff/diff.h"
#include "tui/browser/browser.h"

#define DIFF_KEY "self_ms"

typedef struct {
    Browser *browser;
    DiffReport *report; /* NULL if there is none, and then `problem` says why */
    Error problem;
    char *path, *title;
    bool was_chosen; /* else it is the run before the one on screen */
    History offered;
    void (*changed)(void *context);
    void *context;
} Baseline;

/* Unless the user chose one, finds the run before the one on screen. May replace `report`. */
void baseline_refresh(Baseline *baseline);
/* Asks for another, and then calls `changed`. */
void baseline_choose(Baseline *baseline);
void baseline_free(Baseline *baseline);

#endif
