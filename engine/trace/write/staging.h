/* Lets a new trace be written beside the old one, which it replaces only once it is whole. */
#ifndef ENGINE_TRACE_WRITE_STAGING_H
#define ENGINE_TRACE_WRITE_STAGING_H

#include "engine/base/error.h"

typedef struct {
    char *folder;
    char *path; /* a hidden folder inside that one, for the new files */
    bool created_folder;
} Staging;

/* Creates the folder if need be. Call staging_end either way. */
bool staging_begin(Staging *staging, const char *folder, Error *error);
/* Removes the folder's trace files, and moves the new ones in. */
bool staging_commit(Staging *staging, Error *error);
/* Removes whatever was not committed. */
void staging_end(Staging *staging);

#endif
