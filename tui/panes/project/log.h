/* The latest lines of a job's output, as plain text. One thread may write while another reads. */
#ifndef TUI_PANES_PROJECT_LOG_H
#define TUI_PANES_PROJECT_LOG_H

#include "engine/base/text.h"

#include <pthread.h>

typedef enum {
    LOG_PLAIN,
    LOG_AFTER_RETURN,
    LOG_AFTER_ESCAPE,
    LOG_IN_SEQUENCE, /* ESC [ ... letter */
    LOG_IN_STRING,   /* ESC ] ... BEL */
} LogState;

typedef struct {
    pthread_mutex_t lock;
    StringList lines;
    Text open_line;
    size_t dropped; /* older lines that are gone */
    LogState state;
} Log;

void log_init(Log *log);
void log_destroy(Log *log);
void log_clear(Log *log);

/* Escape sequences are left out, and a carriage return starts its line again. */
void log_write(Log *log, const char *bytes, size_t length);
/* A line of callsight's own. */
void log_note(Log *log, const char *format, ...) PRINTF_LIKE(2);
bool log_line_is_note(const char *line);

size_t log_count(Log *log);
/* A copy for the caller; "" past the end. */
char *log_line(Log *log, size_t row);
/* Where the line that was written at that place is now; 0 if it is gone. */
size_t log_row_of(Log *log, size_t lines_before);

#endif
