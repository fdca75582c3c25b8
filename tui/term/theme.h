/* What each role looks like, within the colours that the terminal has. */
#ifndef TUI_TERM_THEME_H
#define TUI_TERM_THEME_H

#include "engine/base/error.h"
#include "tui/term/style.h"

enum {
    LOOK_BOLD = 1 << 0,
    LOOK_DIM = 1 << 1,
    LOOK_ITALIC = 1 << 2,
    LOOK_UNDERLINE = 1 << 3,
    LOOK_REVERSE = 1 << 4,
    DEFAULT_COLOR = -1,
};

/* Colours are indexes of the 256-colour palette, or DEFAULT_COLOR. */
typedef struct {
    int foreground, background;
    unsigned attributes;
} Look;

typedef struct {
    int colors; /* 256, 16, 8 or 0 */
    Look looks[ROLE_COUNT];
} Theme;

/* `choice` is as for settings_read. The default theme, which is also what a failure leaves, is the
 * one for a dark or for a light background. */
bool theme_load(Theme *theme, const char *choice, int colors, bool is_on_light, Error *error);
Look theme_look(const Theme *theme, Style style);

/* 0xRRGGBB, as xterm has it. */
uint32_t palette_rgb(int index);

#endif
