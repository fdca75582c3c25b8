/* What a directive's value matches: a path, part of a name, a whole name, or a /regex/. */
#ifndef ENGINE_BASE_PATTERN_H
#define ENGINE_BASE_PATTERN_H

#include "engine/base/regex.h"

typedef struct {
    char *text;   /* without quotes; a regex keeps its slashes */
    Regex *regex; /* NULL unless it is one */
} Pattern;

/* `root` is the project's absolute folder, and `path` is absolute. The folders above the root
 * never match by accident: `exclude test` is safe in /home/test/project. */
bool pattern_matches_path(const Pattern *pattern, const char *root, const char *path);

/* The part of the absolute `path` below `root`, or all of it if it lies elsewhere. */
const char *path_below(const char *root, const char *path);

/* "./src\\net//a.c" becomes "src/net/a.c". */
char *path_pattern_tidy(const char *typed);

#endif
