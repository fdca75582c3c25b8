/* Which keys do what. */
#ifndef TUI_BROWSER_KEYMAP_H
#define TUI_BROWSER_KEYMAP_H

#include "engine/base/text.h"
#include "tui/term/input.h"

enum {
    MAX_KEYS_AN_ACTION = 8
};

typedef struct {
    struct {
        Key keys[MAX_KEYS_AN_ACTION];
        int count;
        int file; /* that set them */
    } bindings[ACTION_COUNT];
} Keymap;

/* `choice` is as for settings_read. On failure the keymap is the default one. */
bool keymap_load(Keymap *keymap, const char *choice, Error *error);
void keymap_load_built_in(Keymap *keymap, const char *name);

/* The action that the key has in that pane alone, or with a NULL pane the one it has everywhere. */
Action keymap_action(const Keymap *keymap, Key key, const char *pane);
/* Adds all the action's keys, with `separator` between them. */
void keymap_describe(const Keymap *keymap, Action action, const char *separator, Text *text);

#endif
