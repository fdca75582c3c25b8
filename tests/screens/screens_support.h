/* The browser's screens: without a terminal, against saved ones, and in tmux. */
#ifndef TESTS_SCREENS_SCREENS_SUPPORT_H
#define TESTS_SCREENS_SCREENS_SUPPORT_H

#include "tests/support/fixed_trace.h"
#include "tests/support/support.h"

/* A sandbox that also ends the test's tmux. */
#define SCREENS_SUITE(name)                                                                        \
    TestSuite(name, .init = screens_enter, .fini = screens_leave, .timeout = 300)
void screens_enter(void);
void screens_leave(void);

/* `callsight browse --screenshot --keys KEYS OPTIONS`; the keys hold no single quote. */
const char *screen_after(const char *keys, const char *options);
/* The row that has the cursor's mark; fails if there is none. */
const char *cursor_row(const char *screen);
/* Compares with saved/NAME-80x24.txt and saved/NAME-160x48.txt. `make save-screens` writes them. */
void assert_saved_screens(const char *name, const char *keys);

/* A shell in a tmux of the test's own. Its prompt is "ready$". */
void tmux_start(int width, int height);
/* `tmux ARGUMENTS` on that server. */
const char *tmux(const char *format, ...) PRINTF_LIKE(1);
/* Types the line and Enter. It holds no single quote. */
void tmux_type(const char *line);
/* As for send-keys: "3 j Enter C-c". */
void tmux_keys(const char *keys);
/* These return the screen, and fail the test with it after a minute. The screen may be half drawn,
 * so each thing that it must show is waited for. */
const char *tmux_wait_for(const char *text);
const char *tmux_wait_for_cursor_on(const char *text);
const char *tmux_wait_until_gone(const char *text);

#endif
