/* What the panes share, and how they change it. See also dialogs.h and background.h. */
#ifndef TUI_BROWSER_BROWSER_H
#define TUI_BROWSER_BROWSER_H

#include "engine/base/regex.h"
#include "engine/config/config.h"
#include "engine/query/waits.h"
#include "engine/record/capture.h"
#include "engine/session/session.h"
#include "tui/panes/pane.h"

/* The pointers hold until the pane's next update with CHANGED_PROFILE or CHANGED_FILTER. */
struct Shared {
    const char *folder; /* of the trace */
    const SessionStatus *loading;
    /* These four are NULL until a trace has loaded. */
    const SessionView *view; /* has the timeline, and the profile without filters */
    const Profile *profile;  /* within the time range and the threads */
    const Catalog *catalog;
    const ShortNames *names;
    StringList notices;    /* about the trace */
    uint32_t run_number;   /* in the project's history; 0 if it is not there */
    const char *run_title; /* "run 3 of 7 NAME"; NULL if it is not there */
    uint32_t base_run;     /* the one that Diff compares with; 0 is the one before */
    const Config *config;  /* the project's; empty if it has none, or one that does not load */

    FunctionId function; /* the selected one, or NO_ID; it may have no part in the profile */
    bool has_call;
    CallRef call; /* the selected one; its thread is an id of the timeline. With depth NO_ID, only a
                     stretch of time */

    /* What the user asked for; the profile follows in the background. */
    uint64_t from_ns, to_ns; /* to_ns 0 is the end */
    uint64_t followed_ns;    /* if not 0, the range is the trace's last so many ns, and moves */
    const char *threads;     /* as in ReplayOptions; NULL is all */
    const char *pattern;     /* the filter as typed, or "" */
    Regex *filter;           /* NULL is all */
    uint32_t snapshot;       /* 0 is all */
    bool subtracts_overhead;
    Measure measure; /* that all panes go by. Another comes as CHANGED_PROFILE */
};

/* The address stays the same for the browser's life. */
const Shared *browser_shared(const Browser *browser);
/* The program to attach to at the start, or 0. */
int browser_attach_pid(const Browser *browser);
const Capture *browser_attach_capture(const Browser *browser);
/* The name to show in a row or a block. */
const char *browser_name(const Browser *browser, FunctionId function);
Namer browser_namer(const Browser *browser);
/* Draws it from column `x` of the row, cut so that it still differs from every other name.
 * Returns the column after it. */
int browser_draw_name(const Browser *browser, Canvas row, int x, Style style, FunctionId function);
/* ROLE_MATCH under a filter that it matches, a zone's colour, or plain text. */
Style browser_name_style(const Browser *browser, FunctionId function);
/* Whether a thread of the timeline is in the thread set. */
bool browser_shows_thread(const Browser *browser, ThreadId thread);

void browser_select_function(Browser *browser, FunctionId function);
/* Selects the function too. `call` has a thread id of the timeline. */
void browser_select_call(Browser *browser, FunctionId function, CallRef call);
/* Remembers the place, selects a call of the profile, and shows it in the timeline. */
void browser_open_call(Browser *browser, FunctionId function, CallRef call);
void browser_set_range(Browser *browser, uint64_t from_ns, uint64_t to_ns);
/* See Shared.followed_ns. */
void browser_follow_end(Browser *browser, uint64_t length_ns);
/* It holds for later runs too, where they have it. */
void browser_set_measure(Browser *browser, Measure measure);
void browser_set_threads(Browser *browser, const char *threads);

/* Pushes the pane in front, its Place, the selection and the filters on the back stack.
 * Call it before a jump that BACK should undo. */
void browser_remember(Browser *browser);
void browser_show_pane(Browser *browser, const char *name);
/* The name of the pane in front. */
const char *browser_pane(const Browser *browser);
/* False while the second pane of a wide terminal draws: it shows no cursor. */
bool browser_has_focus(const Browser *browser);
/* True while the cursor is on the move: what is costly to send may stay as it was, since a wake-up
 * follows when the keys rest. */
bool browser_is_scrolling(Browser *browser);
/* As if its key had been pressed. */
void browser_do(Browser *browser, Action action);
/* The first key of the action in the live keymap, such as "enter"; else ":name". */
const char *browser_key(const Browser *browser, Action action);

/* Reads `folder` (NULL: the same one) afresh, and keeps the place. With `snapshot` 0, all of it.
 * The browser notices growth and new runs by itself; call this when a run has ended. */
void browser_load(Browser *browser, const char *folder, uint32_t snapshot);
/* The same for another run, to which the time range and the threads would not apply. */
void browser_open_run(Browser *browser, const char *folder);
/* Where runs are recorded, even while an earlier one is on the screen. */
const char *browser_recording_folder(const Browser *browser);
const SymbolOptions *browser_symbol_options(const Browser *browser);
void browser_compare_with(Browser *browser, uint32_t run_number);
/* Call these when the history or the config may have changed. */
void browser_note_history(Browser *browser);
void browser_note_config(Browser *browser);
/* What the config asks for the function in the next run, in a word or two; or "". */
const char *browser_config_tag(const Browser *browser, FunctionId function);
/* A sentence of the engine's, with keys in the place of commands. The caller frees it. */
char *browser_advice(const Browser *browser, const char *advice);

/* Leaves the full screen, calls `use` with the terminal as the shell had it, and returns to the
 * screen, after a key if `pause` is set. Ctrl-C meanwhile does not end the browser.
 * False, with a message and no call, if there is no terminal. */
bool browser_lend_terminal(Browser *browser, void (*use)(void *context), void *context, bool pause);
/* $VISUAL or $EDITOR, at that line. */
void browser_edit(Browser *browser, const char *file, uint32_t line);

#endif
