/* `callsight build`: an instrumented build of a project that knows nothing of callsight.
 *
 * The project is copied under .callsight/ and built there by its own build system, with stand-ins
 * for the compilers first on PATH. Its own files and objects are never written. */
#ifndef ENGINE_BUILD_BUILD_H
#define ENGINE_BUILD_BUILD_H

#include "engine/base/progress.h"
#include "engine/build/workspace.h"

typedef enum {
    BUILD_SYSTEM_NONE,
    BUILD_SYSTEM_MAKE,
    BUILD_SYSTEM_CMAKE,
    BUILD_SYSTEM_MESON,
    BUILD_SYSTEM_AUTOTOOLS,
} BuildSystem;

BuildSystem build_system_detect(const char *folder);
/* "make", "cmake", "meson", "autotools" or "none". */
const char *build_system_name(BuildSystem system);
/* NONE for any other name, and for NULL. */
BuildSystem build_system_named(const char *name);

/* All zeros builds the project in the current folder. */
typedef struct {
    const char *folder;
    const char *config_path; /* NULL: the project's trace.config, if it has one */
    ConfigHooks hooks;       /* unset: the config's */
    BuildSystem system;      /* NONE: detected */
    char *const *command;    /* not NULL: run this in the project itself instead */
    /* For cmake, meson setup or ./configure; under Make, for make. They and the targets hold for
     * later builds too, until others are given or the build is clean. */
    StringList arguments;
    StringList targets;
    unsigned jobs; /* 0: one a processor */
    bool clean;    /* starts from nothing */

    /* Each line of output without its line end, on the calling thread. May be NULL. */
    void (*on_line)(void *context, const char *line);
    void *context;
} BuildOptions;

typedef struct {
    char *file; /* the real one, absolute; NULL if the output named none */
    uint32_t line;
    char *message;
    size_t output_line; /* how many lines went to on_line before it */
} BuildError;

typedef struct {
    BuildSystem system;
    /* Absolute. The program most likely to be the one to run comes first. */
    StringList programs, libraries;
    StringList warnings;
    bool was_up_to_date;
    int status; /* of the command that failed */
    BuildError first_error;
} BuildResult;

/* Blocks until the build ends. `progress` is asked some 20 times a second while a command runs,
 * and cancelling stops all that it started. Free the result either way. */
bool build_run(const BuildOptions *options, const Progress *progress, BuildResult *result,
               Error *error);
void build_result_free(BuildResult *result);

/* Adds the programs that earlier builds left, as BuildResult lists them, without building. */
void build_list_programs(const char *folder, StringList *programs);

#endif
