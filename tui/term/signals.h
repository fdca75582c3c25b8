/* Signals while the browser has the terminal. Those that ask for something are noted for the event
 * loop. A crash or exit() puts the terminal back; jobs are then stopped by their own guards. */
#ifndef TUI_TERM_SIGNALS_H
#define TUI_TERM_SIGNALS_H

#include <stdbool.h>

/* Call it while the terminal still has the shell's modes. `wake` is an eventfd. */
void signals_catch(int wake);
void signals_restore(void);

/* The bytes that leave the full screen; "" while it is not in use. */
void signals_set_screen_reset(const char *sequence);

/* Whether it came since the last time that this was asked. */
bool signals_take(int signal_number);
/* SIGINT, SIGTERM, SIGHUP or SIGQUIT if one came, else 0. */
int signals_ending(void);
/* Stops the process group, and returns once it is continued. */
void signals_stop_self(void);

#endif
