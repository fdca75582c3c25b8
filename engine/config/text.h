/* The syntax of a config as people type it: blanks, quotes and comments. */
#ifndef ENGINE_CONFIG_TEXT_H
#define ENGINE_CONFIG_TEXT_H

#include "engine/base/text.h"

/* One line, taken apart. Its strings are never NULL. */
typedef struct {
    char *directive; /* empty if the line has none */
    char *value;     /* without its quotes; all the rest of the line if it had none */
    char *rest;      /* what follows the quotes or the regex */
    bool is_quoted;
    bool has_slashes; /* the value looks like a /regex/ */
    size_t comment;   /* the offset of '#', or the line's length */
} ConfigLine;

/* Fails on a quote that is not closed. Free the result either way. */
bool config_line_split(const char *bytes, size_t length, ConfigLine *line, Error *error);
void config_line_free(ConfigLine *line);

#endif
