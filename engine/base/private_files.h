/* What callsight keeps under names of its own choosing. It is for its user alone, whatever the
 * umask, and a link that was put in its place is never followed. */
#ifndef ENGINE_BASE_PRIVATE_FILES_H
#define ENGINE_BASE_PRIVATE_FILES_H

#include "engine/base/files.h"

/* With its parents, which are ordinary folders. One that exists is closed to others. Fails on a
 * link. */
bool private_folder_create(const char *path, Error *error);

/* As output_file_open and file_write, but they replace whatever has that name. */
bool private_file_open(OutputFile *file, const char *path, Error *error);
bool private_file_write(const char *path, const void *bytes, size_t size, Error *error);

/* $TMPDIR, else /tmp. */
const char *temporary_folder(void);
/* A descriptor for a file without a name in `folder`, or in the temporary folder if that is NULL.
 * -1 on failure. */
int unnamed_file_create(const char *folder, Error *error);

/* The private folder `name` in callsight's home, or NULL. Where that is another user's, as under
 * `sudo -E`, it is `name-UID`. */
char *private_home_folder(const char *name, Error *error);

#endif
