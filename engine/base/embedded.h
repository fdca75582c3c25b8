/* Files of the repository that are built into the program: see EMBEDDED in the Makefile. */
#ifndef ENGINE_BASE_EMBEDDED_H
#define ENGINE_BASE_EMBEDDED_H

#include <stddef.h>

typedef struct {
    const char *path; /* from the repository's root, such as "runtime/trace.c" */
    const char *data; /* followed by a NUL that `size` does not count */
    size_t size;
} EmbeddedFile;

/* The last entry has a NULL path. */
extern const EmbeddedFile embedded_files[];

/* NULL if there is none. */
const EmbeddedFile *embedded_find(const char *path);

#endif
