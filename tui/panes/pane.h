/* A pane is the file tui/panes/NAME.c, which defines `const Pane pane_NAME`, and a row of
 * tui/panes/panes.def. It reads the shared state through browser.h, and never sees a raw key.
 * All its functions run on the browser's thread; only `destroy` and `draw` are required.
 */
#ifndef TUI_PANES_PANE_H
#define TUI_PANES_PANE_H

#include "engine/profile/profile.h"
#include "tui/browser/action.h"
#include "tui/term/canvas.h"

#include <stddef.h>

typedef struct Browser Browser;
typedef struct Shared Shared;

/* The first members of every pane's state. The browser fills them in, and zeroes the rest. */
#define PANE_START                                                                                 \
    Browser *browser;                                                                              \
    const Shared *shared

/* What happened since a pane was last brought up to date. The first time, all are set. */
typedef enum {
    CHANGED_PROFILE = 1 << 0,   /* the profile, timeline and names are new; the old may be freed */
    CHANGED_TRACE = 1 << 1,     /* with CHANGED_PROFILE: another run, so old ids mean nothing */
    CHANGED_FILTER = 1 << 2,    /* the regular expression */
    CHANGED_SELECTION = 1 << 3, /* the selected function, by something other than this pane */
    CHANGED_CALL = 1 << 4,      /* the selected call, likewise */
    CHANGED_FOCUS = 1 << 5,     /* it came to the front */
    CHANGED_HISTORY = 1 << 6,   /* the kept runs, or which of them Diff compares with */
} PaneChange;

typedef enum {
    MOUSE_CLICK,
    MOUSE_DOUBLE_CLICK, /* follows a click on the same cell */
    MOUSE_WHEEL_UP,
    MOUSE_WHEEL_DOWN,
    MOUSE_DRAG, /* it moved after a click, with the button down */
    MOUSE_DROP, /* the button came up after that */
} MouseKind;

typedef struct {
    MouseKind kind;
    int x, y; /* on the pane's canvas */
} Mouse;

/* One entry of the bottom line: the action's key, then the label. */
typedef struct {
    Action action;
    const char *label;
} Hint;

/* Whatever a pane needs to return to a view. It may be restored on a later run's trace, so keep
 * function keys and times in it, not ids, or check them. */
typedef struct {
    uint64_t values[10];
} Place;

/* What `e` opens and `y` copies. It arrives filled in for the selected function. */
typedef struct {
    const char *file; /* "" if there is none */
    uint32_t line;
    const char *text;
} Target;

typedef struct {
    const char *name;   /* as in actions.def and --pane */
    const char *title;  /* on its tab */
    unsigned needs;     /* Capability bits; without them the browser explains, in its place */
    const char *beside; /* the pane on its right on a wide terminal; NULL takes the whole width */
    /* Any other pane is only called, but for start and destroy, while there is a profile. */
    bool works_without_trace;
    Action first_in_help; /* of those that act everywhere; by default the first of all */

    size_t size; /* of its state, which the browser allocates and frees */
    void (*start)(void *pane);
    void (*destroy)(void *pane);
    /* Comes before any call below if something changed. `changes` has PaneChange bits. */
    void (*update)(void *pane, unsigned changes);
    void (*draw)(void *pane, Canvas canvas);
    /* False leaves the action to the browser, which has a meaning for most, BACK among them. */
    bool (*handle)(void *pane, Action action);
    /* False makes the wheel move up and down, and a double click open. */
    bool (*mouse)(void *pane, Mouse mouse);
    /* Gets MOUSE_DRAG and MOUSE_DROP, which may lie outside its canvas. */
    void (*drag)(void *pane, Mouse mouse);
    /* The most useful first; ends in {0}. The browser adds help. */
    const Hint *(*hints)(void *pane);
    void (*target)(void *pane, Target *target);
    /* For the back stack: see browser_remember. */
    void (*save)(void *pane, Place *place);
    void (*restore)(void *pane, const Place *place);

    /* If not NULL, it has a tab only while this holds for the marks of the trace. */
    bool (*needs_marks)(const Marks *marks);
    /* If not NULL, its tab is faint unless this holds. The pane then says why it is empty. */
    bool (*needs_figures)(const Profile *whole);
    /* These three are also called while the pane is hidden. The first gets the actions that neither
     * the pane in front nor the browser took, such as RUN. */
    bool (*handle_anywhere)(void *pane, Action action);
    /* After every wake-up: see background.h. */
    void (*poll)(void *pane);
    /* A few words for the header while it has work going on, else NULL. Scripted keys wait. */
    const char *(*activity)(void *pane);
} Pane;

size_t pane_count(void);
const Pane *pane_at(size_t index);
/* pane_count() for an unknown name. */
size_t pane_index(const char *name);
/* The one that brings it to the front, or ACTION_NONE. */
Action pane_action(size_t index);

#endif
