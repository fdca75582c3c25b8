/* The two reports that the Diff pane compares: the run on the screen, with its repeats, and an
 * earlier one from the history or from any file. */
#ifndef TUI_PANES_DIFF_SIDES_H
#define TUI_PANES_DIFF_SIDES_H

#include "engine/query/diff/diff.h"
#include "tui/browser/browser.h"

/* Reading a stored report takes a while, so it is kept until another file or key is wanted. */
typedef struct {
    DiffReport *report;
    char *path; /* NULL for a report of the profile */
} Side;

typedef struct {
    Browser *browser;
    Side base, current;
    char *chosen_path; /* a file, in place of a run */
    Measure measure;
    void (*changed)(void *context);
    void *context;
} Sides;

/* Brings both reports up to date with the browser, which frees the ones before. */
bool sides_refresh(Sides *sides, Error *problem);
/* Asks for another base, and then calls `changed`. */
void sides_choose_base(Sides *sides);
void sides_free(Sides *sides);

#endif
