#include "tui/term/theme.h"

#include "engine/base/nearest.h"
#include "engine/base/units.h"
#include "tui/term/settings.h"

#include <limits.h>
#include <strings.h>

#define NAME_OF_ROLE(id, name) name,
static const char *const role_names[] = {ROLES(NAME_OF_ROLE)};
static const char *const attribute_names[] = {"bold", "dim", "italic", "underline", "reverse"};
static const char *const color_names[] = {
    "black",        "red",           "green",       "yellow",         "blue",
    "magenta",      "cyan",          "white",       "bright-black",   "bright-red",
    "bright-green", "bright-yellow", "bright-blue", "bright-magenta", "bright-cyan",
    "bright-white"};

static const Look PLAIN = {DEFAULT_COLOR, DEFAULT_COLOR, 0};

uint32_t palette_rgb(int index)
{
    static const uint32_t basic[] = {0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd,
                                     0x00cdcd, 0xe5e5e5, 0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00,
                                     0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
    static const uint32_t levels[] = {0, 95, 135, 175, 215, 255};
    if (index < 16)
        return basic[index];
    if (index >= 232)
        return (uint32_t)(8 + 10 * (index - 232)) * 0x010101;
    index -= 16;
    return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

/* Among 256 colours it passes over the first 16, which users redefine. */
static int nearest_color(uint32_t rgb, int colors)
{
    int best = DEFAULT_COLOR, best_distance = INT_MAX;
    for (int index = colors > 16 ? 16 : 0; index < colors; index++) {
        int distance = 0;
        for (int shift = 0; shift < 24; shift += 8) {
            int difference = (int)(rgb >> shift & 0xff) - (int)(palette_rgb(index) >> shift & 0xff);
            distance += difference * difference;
        }
        if (distance < best_distance) {
            best = index;
            best_distance = distance;
        }
    }
    return best;
}

static int find_name(const char *const *names, size_t count, const char *word, Nearest *nearest)
{
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(names[i], word) == 0)
            return (int)i;
        nearest_offer(nearest, names[i]);
    }
    return -1;
}

static bool parse_color(const char *word, int *color, Nearest *nearest)
{
    uint64_t index;
    if (parse_count(word, &index) && index < 256)
        *color = (int)index;
    else if (word[0] == '#' && strlen(word) == 7)
        *color = nearest_color((uint32_t)strtoul(word + 1, NULL, 16), 256);
    else
        *color = find_name(color_names, COUNT_OF(color_names), word, nearest);
    return *color >= 0 || strcasecmp(word, "default") == 0;
}

/* Reads words up to the next "|", and leaves `*at` after it. */
static bool parse_look(const StringList *words, size_t *at, Look *look, Error *error)
{
    *look = PLAIN;
    int *color = &look->foreground;
    bool awaits_background = false;
    for (const char *word; *at < words->count && strcmp(word = words->items[(*at)++], "|") != 0;) {
        Nearest nearest = {.word = word};
        int attribute = find_name(attribute_names, COUNT_OF(attribute_names), word, &nearest);
        if (attribute >= 0) {
            look->attributes |= 1U << attribute;
        } else if (strcasecmp(word, "on") == 0) {
            color = &look->background;
            awaits_background = true;
        } else if (!color) {
            error_set(error, ERROR_BAD_INPUT, "'%.60s' follows a colour", word);
            return error_hint(error, "write FOREGROUND on BACKGROUND, then bold or the like");
        } else if (parse_color(word, color, &nearest)) {
            color = NULL;
            awaits_background = false;
        } else {
            return settings_refuse_word("colour", word, nearest.best,
                                        "write a name such as red, 0 to 255, or #rrggbb", error);
        }
    }
    return !awaits_background || error_set(error, ERROR_BAD_INPUT, "'on' needs a colour after it");
}

static int fit_color(int color, int colors)
{
    if (color < colors || color == DEFAULT_COLOR)
        return color;
    return color < 16 && colors == 8 ? color - 8 : nearest_color(palette_rgb(color), colors);
}

/* Takes the first of the looks that the terminal can show, else the nearest to the last. */
static bool apply_line(void *context, int file, const char *name, const StringList *words,
                       Error *error)
{
    (void)file;
    Theme *theme = context;
    Nearest nearest = {.word = name};
    int role = find_name(role_names, ROLE_COUNT, name, &nearest);
    if (role < 0)
        return settings_refuse_word("role", name, nearest.best, "docs/reference.md lists them",
                                    error);
    if (!words->count) {
        error_set(error, ERROR_BAD_INPUT, "%s has no value", name);
        return error_hint(error, "write `default` for the terminal's own colours");
    }
    Look chosen = PLAIN, look;
    bool fits = false;
    for (size_t at = 0; at < words->count;) {
        if (!parse_look(words, &at, &look, error))
            return false;
        if (!fits)
            chosen = look;
        fits = MAX(chosen.foreground, chosen.background) < theme->colors;
    }
    /* With no colours at all, what was read before (the mono theme) says more than a bare look. */
    if (fits || theme->colors)
        theme->looks[role] = (Look){fit_color(chosen.foreground, theme->colors),
                                    fit_color(chosen.background, theme->colors), chosen.attributes};
    return true;
}

bool theme_load(Theme *theme, const char *choice, int colors, bool is_on_light, Error *error)
{
    SettingsReader reader = {"theme", is_on_light ? "light" : "dark", theme, apply_line};
    theme->colors = colors;
    settings_read_built_in(&reader, "mono");
    Theme mono = *theme;
    if (settings_read(&reader, choice, error))
        return true;
    *theme = mono;
    settings_read_built_in(&reader, reader.standard);
    return false;
}

static void tint(Look *look, Role role, uint32_t rgb)
{
    if (role < ROLE_BLOCK_1 || role > ROLE_BLOCK_6) {
        look->foreground = nearest_color(rgb, 256);
        return;
    }
    unsigned brightness = (3 * (rgb >> 16) + 6 * (rgb >> 8 & 0xff) + (rgb & 0xff)) / 10;
    *look = (Look){brightness > 120 ? 16 : 231, nearest_color(rgb, 256), 0};
}

Look theme_look(const Theme *theme, Style style)
{
    Role role = style_role(style);
    Look look = theme->looks[role];
    bool is_colored = look.foreground != DEFAULT_COLOR || look.background != DEFAULT_COLOR;
    if (style_tint(style) && theme->colors == 256 && is_colored)
        tint(&look, role, style_tint(style));
    if (style_overlay(style) != ROLE_TEXT) {
        Look overlay = theme->looks[style_overlay(style)];
        if (overlay.attributes & LOOK_REVERSE || overlay.foreground != DEFAULT_COLOR)
            look = (Look){overlay.foreground, look.background, 0};
        if (overlay.attributes & LOOK_REVERSE || overlay.background != DEFAULT_COLOR)
            look.background = overlay.background;
        look.attributes |= overlay.attributes;
    }
    if (look.foreground == DEFAULT_COLOR)
        look.foreground = theme->looks[ROLE_TEXT].foreground;
    if (look.background == DEFAULT_COLOR)
        look.background = theme->looks[ROLE_TEXT].background;
    return look;
}
