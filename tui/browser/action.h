/* What panes receive in place of keys. The table is actions.def. */
#ifndef TUI_BROWSER_ACTION_H
#define TUI_BROWSER_ACTION_H

#include <stdbool.h>

typedef enum {
    ACTION_NONE,
#define GROUP(title)
#define ACTION(id, name, panes, help) ACTION_##id,
#include "tui/browser/actions.def"
#undef ACTION
#undef GROUP
    ACTION_COUNT
} Action;

const char *action_name(Action action);
const char *action_help(Action action);
/* The title of its part of the table. */
const char *action_group(Action action);
/* The names of the panes where it acts, with spaces between; "" is everywhere. */
const char *action_panes(Action action);
bool action_is_for_pane(Action action, const char *pane);
/* Whether it works on the selected function, which a pane must then make the one at its cursor. */
bool action_uses_selection(Action action);
/* Whether one key could not serve both. */
bool actions_collide(Action a, Action b);
/* ACTION_NONE for an unknown name. */
Action action_named(const char *name);
/* In the order of actions.def, where the first follows the last. */
Action action_after(Action first, int steps);

#endif
