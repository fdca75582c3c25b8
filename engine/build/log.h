/* Runs the commands of a build and reads their output: it hands on each line, with the name of the
 * real file in place of its copy, and keeps the first error. */
#ifndef ENGINE_BUILD_LOG_H
#define ENGINE_BUILD_LOG_H

#include "engine/build/build.h"
#include "engine/build/fence.h"

typedef struct {
    const Workspace *space;
    const BuildOptions *options;
    const Progress *progress;
    BuildResult *result; /* gets the status and the first error */
    StringList environment;
    Fence *fence; /* NULL in place */

    Text unfinished_line;
    size_t line_count;
    StringList folders; /* in which commands ran, oldest first */
    bool lacked_a_file;
    Text refusal; /* the first line of the last command that tells of a write outside the copy */
} BuildLog;

/* Fails unless the command exits 0. */
bool build_log_run(BuildLog *log, const char *folder, char *const *argv, Error *error);
void build_log_say(BuildLog *log, const char *format, ...) PRINTF_LIKE(2);
void build_log_forget_error(BuildLog *log);
void build_log_free(BuildLog *log);

#endif
