/* The owner of Shared: follows the session, and keeps the filters and the selection. It knows no
 * panes, and only collects what changed. */
#ifndef TUI_BROWSER_SHARED_H
#define TUI_BROWSER_SHARED_H

#include "tui/browser/browser.h"

/* Starts loading. Fails on a filter that is no regular expression; close it either way. */
bool shared_open(Browser *browser, Error *error);
void shared_close(Browser *browser);
/* Takes over what the session has published. True if that was a new view. */
bool shared_poll(Browser *browser);
/* The PaneChange bits since the last call. */
unsigned shared_take_changes(Browser *browser);

bool shared_set_pattern(Browser *browser, const char *pattern, Error *error);
void shared_toggle_overhead(Browser *browser);
/* Sets the selected call, or none, without telling the panes, which restore their own places. */
void shared_restore_call(Browser *browser, bool has_call, CallRef call);
/* After a new run, the function that was selected is selected again once it turns up, unless this
 * was called meanwhile. */
void shared_stop_awaiting(Browser *browser);
/* 0 for NO_ID. */
uint64_t shared_function_key(const Browser *browser, FunctionId function);

#endif
