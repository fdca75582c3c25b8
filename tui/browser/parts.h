/* What the browser is made of. Not for panes, which use browser.h.
 *
 * Each part but the console keeps its state to its own file, and calls only those above it here:
 *
 *     console.c      the terminal, the theme and the keymap, with advice.c
 *     background.c   wake-ups, and tasks on other threads
 *     dialogs/       the message line, and the open dialog
 *     shared.c       the loaded trace, the filters and the selection
 *     navigation.c   the panes: which is in front, what each has yet to hear of, and the way back
 *     commands.c     what an action means where no pane takes it, with filters.c and measures.c
 *     frame.c        the layout, with header.c
 *     dispatch.c     from a key or a click to whatever answers it
 *     app.c          creates all these, and runs the loop
 */
#ifndef TUI_BROWSER_PARTS_H
#define TUI_BROWSER_PARTS_H

#include "tui/browser/app.h"
#include "tui/term/terminal.h"

enum {
    MIN_WIDTH_FOR_TWO_PANES = 140
};

/* The user's end: the screen, the keys, and what was last done with them. */
typedef struct {
    Terminal *terminal; /* NULL without one */
    Theme theme;
    char *theme_name; /* NULL: the user's own, or the one that suits the background */
    bool is_on_light;
    Keymap keymap;
    StringList warnings; /* about those two */
    Figure key_labels[ACTION_COUNT];
    Grid grid;
    bool hides_second_pane;
    Grid second_pane_picture; /* as drawn last, beside the pane `pictured_beside` */
    size_t pictured_beside;
    uint64_t last_input_ns;
    Action last_action;
    bool is_quitting, was_interrupted;
} Console;

/* Loads it afresh, for the name, the background and the terminal as they are now. */
bool console_load_theme(Browser *browser, Error *error);

struct Browser {
    BrowserOptions options;
    Console console;
    struct Background *background;
    struct Overlay *overlay;
    struct SharedOwner *shared;
    struct Navigation *navigation;
};

#endif
