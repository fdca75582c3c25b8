/* Actions, and the input that leads to them. */
#ifndef TUI_BROWSER_COMMANDS_H
#define TUI_BROWSER_COMMANDS_H

#include "tui/browser/browser.h"
#include "tui/term/input.h"

/* Offers it to the pane in front, then to the browser, and then to every pane. False if none took
 * it. */
bool commands_perform(Browser *browser, Action action);

/* filters.c. The last two do nothing until a trace has loaded. */
void filters_clear(Browser *browser);
void filters_ask_for_pattern(Browser *browser);
void filters_ask_for_threads(Browser *browser);
void filters_ask_for_range(Browser *browser);

/* measures.c */
void measures_go_to_next(Browser *browser);
void measures_ask(Browser *browser);

/* dispatch.c */
void dispatch_input(Browser *browser, Input input);

#endif
