/* The files that themes and keymaps are written in: lines of NAME = WORD WORD..., and comments.
 * Each lists only what differs from its base, which `base = NAME` may choose. */
#ifndef TUI_TERM_SETTINGS_H
#define TUI_TERM_SETTINGS_H

#include "engine/base/text.h"

typedef struct {
    const char *kind;     /* "theme": built-in ones are themes/NAME, and the user's own is theme */
    const char *standard; /* the built-in one that all others start from */
    void *context;
    /* `file` counts up from 0 as one file follows another. */
    bool (*apply)(void *context, int file, const char *name, const StringList *words, Error *error);
} SettingsReader;

/* `choice` is a name or a path; NULL is the user's own file, if there is one. An error has the file
 * and line, and leaves the settings half applied. */
bool settings_read(const SettingsReader *reader, const char *choice, Error *error);
/* Without looking at the user's files. The name must exist. */
void settings_read_built_in(const SettingsReader *reader, const char *name);
/* The built-in names, and the user's. */
void settings_names(const char *kind, StringList *names);

/* The name that was last chosen in the browser, or NULL; the caller frees it. */
char *settings_recall_choice(const char *kind);
/* NULL forgets it. */
bool settings_keep_choice(const char *kind, const char *name, Error *error);

/* Fails with "unknown WHAT 'word'", and the nearest word or else `fallback_hint`. */
bool settings_refuse_word(const char *what, const char *word, const char *nearest,
                          const char *fallback_hint, Error *error);

#endif
