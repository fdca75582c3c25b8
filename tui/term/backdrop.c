#include "tui/term/backdrop.h"

#include "engine/base/text.h"

bool backdrop_seems_light(void)
{
    const char *colors = getenv("COLORFGBG");
    return colors && (string_ends_with(colors, ";7") || string_ends_with(colors, ";15"));
}

const char *backdrop_question(const char *terminal_type)
{
    bool is_console =
        string_starts_with(terminal_type, "linux") || string_starts_with(terminal_type, "vt");
    return is_console ? "" : "\033]11;?\033\\";
}

bool backdrop_parse(const char *answer, bool *is_light)
{
    static const double weights[] = {0.3, 0.59, 0.11};
    const char *at = strchr(answer, ':');
    double brightness = 0;
    for (size_t i = 0; i < COUNT_OF(weights); i++) {
        size_t digits = at && *at ? strspn(++at, "0123456789abcdefABCDEF") : 0;
        if (digits < 1 || digits > 4)
            return false;
        brightness += weights[i] * (double)strtoul(at, NULL, 16) / ((1 << 4 * digits) - 1);
        at += digits;
    }
    *is_light = brightness > 0.5;
    return true;
}
