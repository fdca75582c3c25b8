/* How a source file is shown, and where it is. Private to the catalog. */
#ifndef ENGINE_TRACE_CATALOG_PATHS_H
#define ENGINE_TRACE_CATALOG_PATHS_H

/* The end of `file`: from the current folder if it lies there, else from the compiler's folder if
 * it lies there, else all of it. */
const char *source_path_shown(const char *file, const char *current_folder,
                              const char *compiler_folder);
/* A relative path is tried from here, then from the binary's folder and those above it.
 * The caller frees the result. */
char *source_path_to_open(const char *file, const char *binary_path);

#endif
