/* The browser's themes and keymaps. */
#include "tests/fuzz/fuzz.h"
#include "tui/browser/keymap.h"
#include "tui/term/theme.h"

#define SETTINGS_PATH "./settings"

bool fuzz_theme(const char *data, size_t size)
{
    static const int palettes[] = {256, 16, 8, 0};
    int colors = palettes[size % COUNT_OF(palettes)];
    fuzz_save(SETTINGS_PATH, data, size);
    Theme theme;
    Error error = {0};
    bool accepted = theme_load(&theme, SETTINGS_PATH, colors, false, &error);
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const Look *look = &theme.looks[role];
        PROMISE(look->foreground >= DEFAULT_COLOR && look->foreground < 256);
        PROMISE(look->background >= DEFAULT_COLOR && look->background < 256);
    }
    return fuzz_verdict(accepted, &error);
}

bool fuzz_keymap(const char *data, size_t size)
{
    fuzz_save(SETTINGS_PATH, data, size);
    Keymap keymap;
    Error error = {0};
    bool accepted = keymap_load(&keymap, SETTINGS_PATH, &error);
    Text keys = {0};
    for (Action action = 0; action < ACTION_COUNT; action++) {
        PROMISE(keymap.bindings[action].count <= MAX_KEYS_AN_ACTION);
        keymap_describe(&keymap, action, " ", &keys);
    }
    text_free(&keys);
    return fuzz_verdict(accepted, &error);
}
