/* The real terminal: the only user of ncurses. There is one at a time. */
#ifndef TUI_TERM_TERMINAL_H
#define TUI_TERM_TERMINAL_H

#include "tui/term/input.h"
#include "tui/term/theme.h"

typedef struct Terminal Terminal;

/* Takes the full screen. Signals are announced by a write to the eventfd `wake`. */
Terminal *terminal_open(int wake, bool is_utf8, Error *error);
void terminal_close(Terminal *terminal);

/* 256, 16, 8 or 0. */
int terminal_colors(const Terminal *terminal);
/* Never waits. False if nothing is ready. The first input is the size. */
bool terminal_read(Terminal *terminal, Input *input);
/* Sends what differs from the last time. */
void terminal_show(Terminal *terminal, const Grid *grid, const Theme *theme);
/* Makes the next terminal_show send everything. */
void terminal_forget_screen(Terminal *terminal);
void terminal_copy(Terminal *terminal, const char *text);

/* See browser_lend_terminal. */
void terminal_lend(Terminal *terminal, void (*use)(void *context), void *context, bool pause);
/* Stops the process, as Ctrl-Z does, and returns when the shell continues it. */
void terminal_suspend(Terminal *terminal);

#endif
