/* Lists functions through Universal Ctags. */
#ifndef ENGINE_SCAN_CTAGS_H
#define ENGINE_SCAN_CTAGS_H

#include "engine/base/text.h"

#include <stdint.h>

typedef struct {
    char *name;    /* with its namespaces and classes */
    uint32_t file; /* its index among the paths */
    uint32_t line, end_line;
    bool is_static;
} Tag;

typedef ARRAY(Tag) TagList;

/* Runs the program on a sample, and fails unless it lists that sample's function. */
bool ctags_works(const char *program, Error *error);
/* Where `provision` installs it. */
char *ctags_provisioned_path(void);
/* The provisioned copy if it works, else the one on PATH, else NULL. */
char *ctags_find(void);

/* Adds the definitions, by file and line. The paths are absolute. */
bool ctags_list(const char *program, const StringList *paths, TagList *tags, Error *error);
void tags_free(TagList *tags);

#endif
