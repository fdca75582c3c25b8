/* Finds a project's C and C++ files. */
#ifndef ENGINE_SCAN_SOURCE_FILES_H
#define ENGINE_SCAN_SOURCE_FILES_H

#include "engine/base/progress.h"
#include "engine/base/text.h"

bool path_is_source(const char *path); /* a file that is compiled */
bool path_is_header(const char *path);

/* Adds the absolute paths of the sources and headers under `root`, sorted, then those noted
 * below. Hidden folders, links to folders, build folders and the copy of the runtime are left out.
 */
bool source_files_find(const char *root, const Progress *progress, StringList *paths, Error *error);

/* Remembers, under $CALLSIGHT_HOME, that the project compiles a source from outside its folder,
 * so that later scans include it and the headers beside it. Cheap, and safe in parallel. */
void source_files_note(const char *root, const char *source);

/* A file in the cache that belongs to this project, or NULL if there can be no cache. */
char *project_cache_path(const char *root, const char *suffix);

#endif
