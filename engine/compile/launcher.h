/* `callsight cc`: turns a compiler's command line into one that adds hooks, debug info and the
 * runtime, and runs it. docs/architecture.md says how each compiler is made to follow a selection.
 */
#ifndef ENGINE_COMPILE_LAUNCHER_H
#define ENGINE_COMPILE_LAUNCHER_H

#include "engine/config/config.h"

typedef struct {
    char *const *command;    /* the compiler and its arguments */
    ConfigHooks hooks;       /* unset: the config's, else binary where the compiler can */
    const char *config_path; /* NULL: the build's selection, else the nearest trace.config */
} LaunchOptions;

typedef struct {
    StringList command; /* if not empty, all that is left is to become this command */
    int status;         /* otherwise, the compiler's */
    Text diagnostics;   /* what the compiler wrote to stderr, where we had to read it */
    StringList notes;   /* our own remarks */
} LaunchResult;

/* "source" or "binary"; anything else, and NULL, is unset. */
ConfigHooks hooks_named(const char *name);

/* What a source needs to find callsight.h and Tracy's headers, with their marks turned on. */
bool launcher_add_header_flags(StringList *command, Error *error);

/* Fails only for a fault that is not the compiler's to report. It is meant for a process of its
 * own: the compiler shares its streams, and PATH loses the build's stand-in compilers. Free the
 * result either way. */
bool launcher_run(const LaunchOptions *options, LaunchResult *result, Error *error);
void launch_result_free(LaunchResult *result);

#endif
