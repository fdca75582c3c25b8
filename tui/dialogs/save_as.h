/* Asks where to write a file. It offers a name that is free, and asks before replacing one. */
#ifndef TUI_DIALOGS_SAVE_AS_H
#define TUI_DIALOGS_SAVE_AS_H

#include "tui/panes/pane.h"

/* Starts as zeros, and must outlive the dialogs. */
typedef struct {
    Browser *browser;
    void (*save)(void *context, const char *path);
    void *context;
    char *path;
} SaveAs;

/* Offers STEM.ENDING. */
void save_as_ask(SaveAs *state, Browser *browser, const char *stem, const char *ending,
                 void (*save)(void *context, const char *path), void *context);
void save_as_free(SaveAs *state);

#endif
