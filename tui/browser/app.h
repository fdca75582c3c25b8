/* The browser as a whole: on a terminal, or without one for screenshots and tests. */
#ifndef TUI_BROWSER_APP_H
#define TUI_BROWSER_APP_H

#include "engine/calls/replay.h"
#include "engine/record/capture.h"
#include "tui/browser/keymap.h"
#include "tui/term/theme.h"

typedef struct {
    ReplayOptions replay;
    SymbolOptions symbols;
    const char *filter;            /* a regular expression, or NULL */
    const char *pane;              /* NULL: Overview, or Project if there is no trace */
    const char *theme, *keymap;    /* names or files; NULL is the user's own, else the default */
    int colors;                    /* 256, 16, 8 or 0, without a terminal */
    int width, height;             /* likewise */
    int attach_pid;                /* a program to attach to at once, or 0 */
    const Capture *attach_capture; /* how to record it, or NULL */
} BrowserOptions;

/* Starts loading. Fails on options that name nothing; a bad theme or keymap file is only a
 * warning. The options' strings must outlive the browser. Call a glyphs_use_ function first. */
Browser *browser_create(const BrowserOptions *options, Error *error);
/* Stops all background work. */
void browser_destroy(Browser *browser);

/* Plays `script`, and then answers the keyboard until the user quits. `*ending_signal` is the
 * signal that ended it (Ctrl-C counts as SIGINT), or 0. */
bool browser_run(Browser *browser, const InputList *script, bool is_utf8, int *ending_signal,
                 Error *error);

/* Without a terminal: waits for all background work before and after each input, and draws. */
void browser_play(Browser *browser, const InputList *script);
/* One input and one drawing, with no waiting. */
void browser_press(Browser *browser, Input input);
/* Sleeps until a wake-up, or at most that long, and then draws. */
void browser_pause(Browser *browser, uint64_t ns);

const Grid *browser_grid(const Browser *browser);
const Theme *browser_theme(const Browser *browser);
/* What was wrong with the theme and the keymap. */
const StringList *browser_warnings(const Browser *browser);

#endif
