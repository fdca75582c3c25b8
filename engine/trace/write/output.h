/* Writes one file of a trace folder: private to its user, and never through a planted link. */
#ifndef ENGINE_TRACE_WRITE_OUTPUT_H
#define ENGINE_TRACE_WRITE_OUTPUT_H

#include "engine/base/error.h"

#include <stddef.h>

typedef struct {
    char *path; /* NULL while it is not open */
    int descriptor;
} TraceOutput;

/* Replaces a file of that name. */
bool trace_output_create(TraceOutput *output, const char *folder, const char *name, Error *error);
/* Opens one that was created before, to add to its end. */
bool trace_output_reopen(TraceOutput *output, const char *folder, const char *name, Error *error);
bool trace_output_append(TraceOutput *output, const void *bytes, size_t size, Error *error);
/* Both do nothing if it is not open. */
void trace_output_close(TraceOutput *output);
void trace_output_remove(TraceOutput *output);

/* For a descriptor that is opened in another way. On failure, errno says why. */
bool write_all(int descriptor, const void *bytes, size_t size);

#endif
