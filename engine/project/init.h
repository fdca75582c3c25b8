/* Sets a project up to instrument itself, through Makefile.callsight or CallSight.cmake. */
#ifndef ENGINE_PROJECT_INIT_H
#define ENGINE_PROJECT_INIT_H

#include "engine/base/text.h"

#define RUNTIME_COPY_FOLDER "callsight"

typedef enum {
    FRAGMENT_DETECT, /* CMake if there is a CMakeLists.txt, else Make */
    FRAGMENT_MAKE,
    FRAGMENT_CMAKE,
} Fragment;

typedef struct {
    Fragment fragment;
    bool with_stream_client;
} InitOptions;

typedef struct {
    Fragment fragment;
    StringList notes;  /* what became of copies that the user had edited: one sentence each */
    bool wrote_config; /* false if there was one */
    bool was_wired;    /* the build file has such lines already */
    char *build_file;  /* the name of the file that the lines go in */
    char *lines;
    const char *next_step; /* the commands that then build and run */
} InitResult;

/* Safe to repeat: it refreshes the copies, and loses nothing that the user wrote.
 * Free the result either way. */
bool project_init(const char *folder, InitOptions options, InitResult *result, Error *error);
void init_result_free(InitResult *result);

/* Writes the commented config, unless there is one. */
bool project_write_config(const char *path, bool *was_written, Error *error);

/* The name of the project's build file that uses a fragment, or NULL. */
const char *project_wired_file(const char *folder);

#endif
