/* Paths, whole files and folders. Every `char *` returned is the caller's. */
#ifndef ENGINE_BASE_FILES_H
#define ENGINE_BASE_FILES_H

#include "engine/base/text.h"

#include <stdio.h>

/* `name` alone if it is absolute. */
char *path_join(const char *folder, const char *name);
const char *path_base_name(const char *path);
char *path_folder(const char *path);
/* Absolute, without "." and ".." parts. Links are not resolved and the path need not exist. */
char *path_absolute(const char *path);
/* The part of `path` below `folder` ("" for the folder itself), or NULL if it is elsewhere. */
const char *path_within(const char *path, const char *folder);
bool path_exists(const char *path);
bool path_is_folder(const char *path);
/* Searches PATH as a shell does. NULL if there is none. */
char *path_find_program(const char *name);
/* The running executable, or NULL. */
char *path_of_self(void);
/* $CALLSIGHT_HOME, else ~/.callsight. It may not exist yet. */
char *path_callsight_home(void);

/* Appends the file to `contents`; refuses one of more than `limit` bytes. */
bool file_read(const char *path, size_t limit, Text *contents, Error *error);
/* Through an OutputFile. */
bool file_write(const char *path, const void *bytes, size_t size, Error *error);
/* Leaves an identical file, and so its time, alone. */
bool file_write_if_changed(const char *path, const void *bytes, size_t size, Error *error);

/* With its parents; one that exists is fine. */
bool folder_create(const char *path, Error *error);
/* Adds the names, without "." and "..", and sorts the list. */
bool folder_list(const char *path, StringList *names, Error *error);
/* A file, or a folder with all in it. Links are removed, not followed. A missing one is fine. */
bool path_remove_tree(const char *path, Error *error);

/* A file that replaces its destination only when it is complete, keeping that file's mode. Until
 * then it has no name, so a killed command leaves nothing. A device or pipe is written directly. */
typedef struct {
    FILE *stream;
    char *path, *temporary_path;
    bool is_unnamed; /* it has yet to get temporary_path */
} OutputFile;

bool output_file_open(OutputFile *file, const char *path, Error *error);
/* Replaces whatever is called `path`, even a link. The umask applies to `mode`. */
bool output_file_create(OutputFile *file, const char *path, unsigned mode, Error *error);
/* Either call releases the file. */
bool output_file_commit(OutputFile *file, Error *error);
void output_file_discard(OutputFile *file);

#endif
