/* The keys, explained from the action table and a keymap. */
#ifndef TUI_BROWSER_HELP_H
#define TUI_BROWSER_HELP_H

#include "tui/browser/keymap.h"

/* For browser_show_text: that pane's own keys, then those that act everywhere. */
void help_for_pane(const Keymap *keymap, const Pane *pane, Text *text);
/* In Markdown. With the default keymap, this is docs/keys.md. */
void help_reference(const Keymap *keymap, Text *text);

#endif
