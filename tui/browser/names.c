/* Functions' names as the panes show them. */
#include "tui/browser/browser.h"

#include "engine/base/utf8.h"
#include "engine/config/edit.h"
#include "engine/config/selection.h"
#include "engine/scan/function_name.h"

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

static const char *name_for_namer(const void *browser, FunctionId function)
{
    return browser_name(browser, function);
}

Namer browser_namer(const Browser *browser)
{
    return (Namer){browser, name_for_namer};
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

const char *browser_config_tag(const Browser *browser, FunctionId function)
{
    const Shared *shared = browser_shared(browser);
    if (function == NO_ID)
        return "";
    const char *name = catalog_function(shared->catalog, function)->name;
    if (config_says(shared->config, RULE_EXCLUDE_SYMBOL, name))
        return "excluded";
    if (config_has_rule(shared->config, RULE_ARGS) &&
        config_records_arguments(shared->config, name))
        return "with arguments";
    if (config_has_rule(shared->config, RULE_TIME) && config_times_function(shared->config, name))
        return "always timed";
    if (!config_has_rule(shared->config, RULE_COUNTER_FUNC))
        return "";
    char *plain = function_plain_name(name);
    bool is_counted = config_says(shared->config, RULE_COUNTER_FUNC, plain);
    free(plain);
    return is_counted ? "with counters" : "";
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

/* With the function's number, where no cut of the name would tell it apart. */
static int draw_numbered(Canvas row, int x, Style style, const char *name, FunctionId function)
{
    char number[16];
    int digits = snprintf(number, sizeof number, " #%u", function);
    Canvas before = canvas_part(row, 0, 0, row.width - digits, 1);
    x = canvas_text_squeezed(before, x, 0, before.width - x, style, name);
    return canvas_text(row, x, 0, style, number);
}

/* Both ends if either tells it apart, and else more and more of one of them. */
static int draw_both_ends(Canvas row, int x, Style style, const char *name, DistinctParts parts,
                          FunctionId function)
{
    int room = row.width - x - 1;
    for (int shift = 0; shift <= room; shift++) {
        int fewer = MAX(room * 2 / 5 - shift, 0), more = MIN(room * 2 / 5 + shift, room);
        if (strlen(tail_within(name, room - fewer)) >= parts.tail)
            return draw_cut(row, x, style, name, fewer, tail_within(name, room - fewer));
        if (head_within(name, more) >= parts.head)
            return draw_cut(row, x, style, name, more, tail_within(name, room - more));
    }
    return draw_numbered(row, x, style, name, function);
}

/* Scopes go first, and then what follows the function's own name, so that this always shows. */
static int draw_cxx_name(Canvas row, int x, Style style, const char *name, const char *full_name,
                         DistinctParts parts, FunctionId function)
{
    int room = row.width - x - 1;
    char *bare = name_shortened(full_name);
    const char *own = without_scope(bare), *tail = tail_within(name, room),
               *scope = strstr(tail, "::");
    char *word = string_copy_bytes(own, strcspn(own, "<"));
    if (scope && strstr(scope, word) && strlen(scope) >= parts.tail &&
        text_width(scope) >= room * 2 / 3)
        tail = scope;
    if (strstr(tail, word) && strlen(tail) >= parts.tail)
        x = draw_cut(row, x, style, name, 0, tail);
    else
        x = draw_numbered(row, x, style, word, function);
    free(word);
    free(bare);
    return x;
}

int browser_draw_name(const Browser *browser, Canvas row, int x, Style style, FunctionId function)
{
    const char *name = browser_name(browser, function);
    if (x + text_width(name) <= row.width)
        return canvas_text(row, x, 0, style, name);
    const Shared *shared = browser_shared(browser);
    DistinctParts parts = short_name_distinct_parts(shared->names, function);
    if (row.width - x <= MIN_ROOM_TO_TELL_APART)
        return draw_narrow(row, x, style, name, parts);
    const Function *identity = catalog_function(shared->catalog, function);
    if (identity->kind == FUNCTION_CODE && strpbrk(identity->name, ":<("))
        return draw_cxx_name(row, x, style, name, identity->name, parts, function);
    return draw_both_ends(row, x, style, name, parts, function);
}
