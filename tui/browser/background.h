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

/* The rest is for the browser's own loop. */

void background_open(Browser *browser);
void background_close(Browser *browser);
int background_wake_descriptor(const Browser *browser);
/* Until a wake-up, the deadline (0 is none) or `input` (-1 is none). False if that has hung up. */
bool background_sleep(Browser *browser, int input, uint64_t deadline_ns);
void background_finish_ended_tasks(Browser *browser);
/* Cancels them, and any that start later. */
void background_end_tasks(Browser *browser);
/* Of one task in hand, with its progress; NULL if there is none. */
const char *background_task_label(const Browser *browser, int *percent);
/* -1 if the total is unknown. */
int percent_of(uint64_t done, uint64_t total);

#endif
