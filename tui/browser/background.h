/* Work that goes on while keys are answered. The browser sleeps until a key or a wake-up; after a
 * wake-up it calls every pane's `poll` and draws. Quitting destroys the panes, which must stop
 * their own jobs then. */
#ifndef TUI_BROWSER_BACKGROUND_H
#define TUI_BROWSER_BACKGROUND_H

#include "engine/base/progress.h"
#include "tui/panes/pane.h"

/* The only one here that another thread may call. */
void browser_wake(Browser *browser);
/* One wake-up, at the latest after that time. */
void browser_wake_after(Browser *browser, uint64_t ns);

/* A function on a thread of its own. The header shows its label and progress. */
typedef struct {
    const char *label; /* a constant: "scanning" */
    void *context;
    bool (*work)(void *context, const Progress *progress, Error *error);
    /* Once, on the browser's thread; `error` is NULL on success. Quitting cancels the work, and
     * calls this before any pane is destroyed. */
    void (*done)(void *context, const Error *error);
} Task;

void browser_start_task(Browser *browser, const Task *task);
/* Makes the progress of the tasks with that context say stop. `done` still follows. */
void browser_cancel_tasks(Browser *browser, const void *context);

/* Leaves the full screen, calls `use` with the terminal as the shell had it, and returns to the
 * screen, after a key if `pause` is set. Ctrl-C meanwhile does not end the browser.
 * False, with a message and no call, if there is no terminal. */
bool browser_lend_terminal(Browser *browser, void (*use)(void *context), void *context, bool pause);
/* $VISUAL or $EDITOR, at that line. */
void browser_edit(Browser *browser, const char *file, uint32_t line);

#endif
