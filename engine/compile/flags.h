/* A selection as flags for GCC's source hooks.
 *
 * GCC takes two lists, of files and of functions, and matches both as substrings. An entry is
 * written only if it silences nothing that the sources define and the config selects. What cannot
 * be left out that way keeps its hooks, and is named in `collisions`. */
#ifndef ENGINE_COMPILE_FLAGS_H
#define ENGINE_COMPILE_FLAGS_H

#include "engine/config/survey.h"

typedef struct {
    StringList files, functions;
    StringList collisions; /* sentences */
} ExcludeLists;

/* The survey must have read the functions. */
void exclude_lists_make(ExcludeLists *lists, const Survey *survey);
void exclude_lists_free(ExcludeLists *lists);
bool exclude_lists_are_needed(const ExcludeLists *lists);
/* Adds a sentence for each naked function, which no list can safely leave out. */
void exclude_lists_find_naked(const Survey *survey, StringList *warnings);
/* Adds -finstrument-functions and the lists, as words of an argv. */
void exclude_lists_add_flags(const ExcludeLists *lists, StringList *words);

#endif
