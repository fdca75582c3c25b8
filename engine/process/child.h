/* Starts a child that shares our process group and environment: a compiler, an editor, a filter.
 * tool.h adds the capture of its output, and job.h is for work that may have to be stopped. */
#ifndef ENGINE_PROCESS_CHILD_H
#define ENGINE_PROCESS_CHILD_H

#include "engine/base/error.h"

#include <sys/types.h>

typedef struct {
    char *const *argv;  /* argv[0] is searched on PATH */
    const char *folder; /* NULL: the current one */
    /* The descriptors that become its standard streams. With 0, it shares ours. */
    int input, output, errors;
} ChildOptions;

bool child_start(const ChildOptions *options, pid_t *pid, Error *error);
/* Returns its exit code, or 128 + signal. */
int child_wait(pid_t pid);
/* Both in one. Fails only if the child cannot be started. */
bool child_run(const ChildOptions *options, int *status, Error *error);

/* A status from waitpid, as a shell reports it. */
int exit_status_of(int wait_status);

#endif
