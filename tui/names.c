/* Functions' names as the panes show them. */
#include "tui/browser.h"

#include "engine/base/utf8.h"

enum {
    MIN_ROOM_TO_TELL_APART = 12
};

const char *browser_name(const Browser *browser, FunctionId function)
{
    const Shared *shared = browser_shared(browser);
    if (function == NO_ID || !shared->names)
        return "";
    const char *name = short_name(shared->names, function);
    return *name ? name : catalog_function(shared->catalog, function)->name;
}

Style browser_name_style(const Browser *browser, FunctionId function)
{
    const Shared *shared = browser_shared(browser);
    if (function == NO_ID)
        return ROLE_TEXT;
    const Function *identity = catalog_function(shared->catalog, function);
    if (shared->filter && regex_matches(shared->filter, identity->name))
        return ROLE_MATCH;
    if (identity->kind == FUNCTION_ZONE)
        return style_tinted(ROLE_ZONE, identity->color);
    return identity->kind == FUNCTION_SYNTHETIC ? ROLE_DIM : ROLE_TEXT;
}

/* The bytes of the longest start that takes at most `width` columns. */
static size_t head_within(const char *name, int width)
{
    size_t length = 0;
    while (name[length]) {
        uint32_t character;
        char glyph[5] = {0};
        size_t size = utf8_decode(name + length, strnlen(name + length, 4), &character);
        width -= text_width(memcpy(glyph, name + length, size));
        if (width < 0)
            break;
        length += size;
    }
    return length;
}

static const char *tail_within(const char *name, int width)
{
    const char *tail = name + head_within(name, text_width(name) - width);
    return text_width(tail) > width ? tail + head_within(tail, 2) : tail;
}

static const char *without_scope(const char *name)
{
    for (const char *scope; (scope = strstr(name, "::"));)
        name = scope + 2;
    return name;
}

static int draw_cut(Canvas row, int x, Style style, const char *name, int head_width,
                    const char *tail)
{
    return canvas_textf(row, x, 0, style, "%.*s…%s", (int)head_within(name, head_width), name,
                        tail);
}

/* One end only: the last, where the first is a prefix that others have too. */
static int draw_narrow(Canvas row, int x, Style style, const char *name, DistinctParts parts)
{
    int room = row.width - x - 1;
    if (room > 1 && without_scope(name) == name && head_within(name, room) < parts.head)
        return draw_cut(row, x, style, name, 0, tail_within(name, room));
    return canvas_text(row, x, 0, style, without_scope(name));
}

int browser_draw_name(const Browser *browser, Canvas row, int x, Style style, FunctionId function)
{
    const char *name = browser_name(browser, function);
    int room = row.width - x - 1; /* beside the ellipsis */
    if (text_width(name) <= room + 1)
        return canvas_text(row, x, 0, style, name);

    DistinctParts parts = short_name_distinct_parts(browser_shared(browser)->names, function);
    if (room < MIN_ROOM_TO_TELL_APART)
        return draw_narrow(row, x, style, name, parts);
    const char *tail = tail_within(name, room), *scope = strstr(tail, "::");
    if (scope && strlen(scope) >= parts.tail && text_width(scope) >= room / 2)
        return draw_cut(row, x, style, name, 0, scope);
    /* Keep both ends if either tells it apart, and else more and more of one of them. */
    for (int shift = 0; shift <= room; shift++) {
        int fewer = MAX(room * 2 / 5 - shift, 0), more = MIN(room * 2 / 5 + shift, room);
        if (strlen(tail_within(name, room - fewer)) >= parts.tail)
            return draw_cut(row, x, style, name, fewer, tail_within(name, room - fewer));
        if (head_within(name, more) >= parts.head)
            return draw_cut(row, x, style, name, more, tail_within(name, room - more));
    }
    char number[16];
    int digits = snprintf(number, sizeof number, " #%u", function);
    x = draw_cut(row, x, style, name, 0, tail_within(name, MAX(room - digits, 0)));
    return canvas_text(row, x, 0, style, number);
}
