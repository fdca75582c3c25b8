/* The inside of the browser, for the files directly under tui/ and the dialogs. Not for panes. */
#ifndef TUI_BROWSER_STATE_H
#define TUI_BROWSER_STATE_H

#include "tui/browser/app.h"
#include "tui/browser/background.h"
#include "tui/browser/browser.h"
#include "tui/dialogs/dialogs.h"
#include "tui/term/terminal.h"

#define NO_PANE SIZE_MAX

enum {
    MIN_WIDTH_FOR_TWO_PANES = 140
};

typedef struct {
    const Pane *kind;
    void *state;
    unsigned changes;     /* that it has not been told of */
    Canvas canvas;        /* where it was drawn last; empty if it is hidden */
    int tab_from, tab_to; /* the columns of its tab */
} PaneSlot;

/* An entry of the back stack. */
typedef struct {
    size_t pane;
    bool has_place;
    Place place;
    uint64_t trace_number, function_key;
    FunctionId function;
    bool has_call;
    CallRef call;
    uint64_t from_ns, to_ns;
    char *threads, *pattern;
} Visit;

/* The first member of each kind of dialog. */
typedef struct Dialog Dialog;
struct Dialog {
    void (*draw)(Dialog *dialog, Canvas screen);
    void (*key)(Dialog *dialog, Key key);
    void (*mouse)(Dialog *dialog, Mouse mouse); /* may be NULL */
    void (*destroy)(Dialog *dialog);
    Browser *browser;
};

typedef struct RunningTask RunningTask;

struct Browser {
    BrowserOptions options;
    Shared shared; /* owns its strings */
    Session *session;
    uint64_t
        awaited_key; /* the selected function, until it turns up in a new run or a key is pressed */
    ARRAY(bool) shown_threads; /* by thread id of the timeline */
    uint32_t run_number;       /* in the project's history; 0 if it is not there */
    SessionStatus loading;
    uint32_t snapshot;
    bool subtracts_overhead;
    bool has_been_steered; /* so a folder with no trace no longer opens on Project */
    bool awaits_trace;     /* Project is in front for want of one, and no key has been pressed */

    ARRAY(PaneSlot) panes;
    size_t front;
    size_t acting; /* the pane whose function is running, or NO_PANE */
    bool hides_second_pane;
    Grid second_pane_picture; /* as drawn last, beside the pane `pictured_beside` */
    size_t pictured_beside;
    uint64_t last_input_ns;
    ARRAY(Visit) visits;
    Action last_action;

    Dialog *dialog;
    ARRAY(uint64_t) offered; /* what the choices of the browser's own pickers stand for */
    StringList offered_names;
    Text message;
    bool message_is_error;
    StringList notices;  /* about the trace */
    StringList warnings; /* about the theme and the keymap */

    Terminal *terminal; /* NULL without one */
    Theme theme;
    Keymap keymap;
    Figure key_labels[ACTION_COUNT];
    Grid grid;
    bool is_quitting, was_interrupted;

    int wake; /* an eventfd */
    uint64_t wake_at_ns;
    ARRAY(RunningTask *) tasks;
};

/* browser.c */
/* Takes over what the session has published. */
void browser_poll_session(Browser *browser);
/* Tells every pane but the acting one. */
void browser_note_change(Browser *browser, unsigned changes);
bool browser_set_pattern(Browser *browser, const char *pattern, Error *error);
/* 0 for NO_ID. */
uint64_t browser_function_key(const Browser *browser, FunctionId function);

/* navigation.c */
bool pane_is_offered(const Browser *browser, size_t index);
/* Whether the trace can fill it; `why` may be NULL. */
bool pane_can_show(const Browser *browser, size_t index, Error *why);
/* Brings it up to date and makes it the acting pane, until `acting` is reset. NULL if it cannot
 * show. */
PaneSlot *pane_enter(Browser *browser, size_t index);
void browser_bring_to_front(Browser *browser, size_t index);
bool browser_go_back(Browser *browser);
void browser_forget_visit(Browser *browser, size_t index);

/* dispatch.c */
void browser_take_input(Browser *browser, Input input);

/* filters.c and commands.c: the browser's own meaning of an action. False if it has none. */
bool browser_filter_command(Browser *browser, Action action);
bool browser_command(Browser *browser, Action action);
void browser_clear_offer(Browser *browser);

/* frame.c and header.c */
void browser_draw(Browser *browser);
void browser_draw_header(Browser *browser, Canvas row);
void browser_draw_tabs(Browser *browser, Canvas row);

/* background.c */
/* Sleeps until a wake-up, a key if there is a terminal, or the deadline (0 is none), and then
 * polls the session, the tasks and the panes. */
void browser_wait(Browser *browser, uint64_t deadline_ns);
/* Adds a few words on the work in hand; false if there is none. */
bool browser_describe_work(Browser *browser, Text *text);
void browser_end_tasks(Browser *browser);

/* dialogs/dialog.c */
void dialog_open(Browser *browser, Dialog *dialog);
void dialog_close(Browser *browser);
/* Closes it without destroying it, so that it can still give its answer. */
void dialog_detach(Dialog *dialog);
/* The action that a key has everywhere. Esc is always BACK, and Enter OPEN. */
Action dialog_action(const Dialog *dialog, Key key);
/* A box in the middle of the screen, no larger than fits; returns its inside. */
Canvas dialog_frame(Canvas screen, int width, int height, const char *title);

#endif
