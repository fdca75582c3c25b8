/* The panes: which is in front, what each has yet to hear of, and the way back. */
#ifndef TUI_BROWSER_NAVIGATION_H
#define TUI_BROWSER_NAVIGATION_H

#include "tui/browser/browser.h"

#define NO_PANE SIZE_MAX

typedef struct {
    const Pane *kind;
    void *state;
    unsigned changes;     /* that it has not been told of */
    Canvas canvas;        /* where it was drawn last; empty if it is hidden */
    int tab_from, tab_to; /* the columns of its tab */
} PaneSlot;

/* These create and destroy the panes. */
void navigation_open(Browser *browser);
void navigation_close(Browser *browser);
/* After a wake-up. Until the user chooses a pane, the one that suits the trace comes to the front.
 */
void navigation_follow_trace(Browser *browser, bool has_new_view);
/* The user has pressed a key, so a trace that turns up no longer takes them from Project. */
void navigation_stop_awaiting(Browser *browser);

/* `index` is that of pane_at. */
PaneSlot *pane_slot(const Browser *browser, size_t index);
size_t pane_in_front(const Browser *browser);
bool pane_is_offered(const Browser *browser, size_t index);
/* Whether the trace can fill it; `why` may be NULL. */
bool pane_can_show(const Browser *browser, size_t index, Error *why);
/* Brings it up to date and makes it the acting pane, which is not told of selections, since it
 * makes them. NULL if it cannot show. */
PaneSlot *pane_enter(Browser *browser, size_t index);
/* Makes that pane, or NO_PANE, the acting one, and returns the one that was. */
size_t pane_set_acting(Browser *browser, size_t index);

void navigation_bring_to_front(Browser *browser, size_t index);
/* False if there is nowhere to go back to. */
bool navigation_go_back(Browser *browser);

#endif
