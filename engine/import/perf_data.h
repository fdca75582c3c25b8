/* Reads a perf.data file by having `perf script` print it. */
#ifndef ENGINE_IMPORT_PERF_DATA_H
#define ENGINE_IMPORT_PERF_DATA_H

#include "engine/import/import.h"
#include "engine/import/source.h"

typedef bool ImportText(Source *text, const ImportOptions *options, ImportResult *result,
                        Error *error);

bool perf_data_has_opening(Span opening);
/* `data` was opened from `path`, which may be "-", and nothing has been taken from it. */
bool perf_data_import(Source *data, const char *path, const ImportOptions *options,
                      ImportText *import_text, ImportResult *result, Error *error);

/* Fails, saying how to get it, unless there is a `perf` on PATH. */
bool perf_is_installed(Error *error);
/* What perf printed about a failure, cut to one line. The caller frees it. */
char *perf_complaint(const char *printed);
/* A path by which a child can open one of our descriptors. The caller frees it. */
char *path_of_descriptor(int fd);

#endif
