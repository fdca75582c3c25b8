/* Our own words, which go to stderr so that stdout holds only the result. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include "engine/base/progress.h"
#include "engine/base/text.h"

/* One line, after "callsight: ", with control bytes made visible. */
void say(const char *format, ...) PRINTF_LIKE(1);
void say_warnings(const StringList *warnings);
/* Prints the cause and the next step on one line, and returns the exit status for it. */
int say_error(const Error *error);

/* A line that shows a percentage on a terminal once work has taken a noticeable time. */
typedef struct {
    Progress progress;
    const char *label;
    uint64_t next_update;
    bool is_shown;
} ProgressLine;

const Progress *progress_line_start(ProgressLine *line, const char *label);
void progress_line_clear(ProgressLine *line);

#endif
