#include "engine/config/text.h"

/* Besides the ASCII ones: what editors and web pages leave behind unseen. */
static size_t blank_length(const char *at)
{
    static const char *const blanks[] = {" ",    "\t",       "\f",           "\v",
                                         "\x1a", "\xc2\xa0", "\xef\xbb\xbf", "\xe2\x80\x8b"};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (string_starts_with(at, blanks[i]))
            return strlen(blanks[i]);
    return 0;
}

static const char *skip_blanks(const char *at)
{
    while (blank_length(at))
        at += blank_length(at);
    return at;
}

/* Up to the comment, without blanks at either end. */
static char *take_words(const char **cursor)
{
    const char *start = skip_blanks(*cursor), *end = start, *at = start;
    while (*at && *at != '#') {
        end = ++at;
        at = skip_blanks(at);
    }
    *cursor = at;
    return string_copy_bytes(start, (size_t)(end - start));
}

static const char *closing_quote_for(const char *at, size_t *opening_length)
{
    static const char *const quotes[][2] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}};
    for (size_t i = 0; i < COUNT_OF(quotes); i++)
        if (string_starts_with(at, quotes[i][0])) {
            *opening_length = strlen(quotes[i][0]);
            return quotes[i][1];
        }
    return NULL;
}

/* Inside quotes, a doubled quote stands for itself. NULL if they are not closed. */
static char *take_quoted(const char **cursor, const char *quote)
{
    Text value = {0};
    size_t length = strlen(quote);
    for (const char *at = *cursor, *end; (end = strstr(at, quote)); at = end + 2 * length) {
        text_add_bytes(&value, at, (size_t)(end - at));
        if (!string_starts_with(end + length, quote)) {
            *cursor = end + length;
            return text_take(&value);
        }
        text_add(&value, quote);
    }
    text_free(&value);
    return NULL;
}

/* Past the slash that ends a regex: the first with only a depth or a comment after it. A '#'
 * after a blank starts a comment even here. */
static const char *regex_end(const char *start)
{
    for (const char *at = start + 1; *at && !(blank_length(at) && *skip_blanks(at) == '#'); at++) {
        if (*at != '/' || at == start + 1)
            continue;
        const char *after = skip_blanks(at + 1);
        if (after != at + 1)
            after = skip_blanks(after + strspn(after, "0123456789"));
        if (*after == '\0' || *after == '#')
            return at + 1;
    }
    return NULL;
}

static char *take_value(const char **cursor, ConfigLine *line)
{
    const char *start = *cursor;
    size_t opening_length;
    const char *quote = closing_quote_for(start, &opening_length);
    if (quote) {
        line->is_quoted = true;
        *cursor += opening_length;
        return take_quoted(cursor, quote);
    }
    const char *end = *start == '/' ? regex_end(start) : NULL;
    if (!end)
        return take_words(cursor);
    line->has_slashes = true;
    *cursor = end;
    return string_copy_bytes(start, (size_t)(end - start));
}

bool config_line_split(const char *bytes, size_t length, ConfigLine *line, Error *error)
{
    char *text = string_copy_bytes(bytes, length);
    const char *start = skip_blanks(text), *at = start;
    while (*at && !strchr("#=:", *at) && !blank_length(at))
        at++;
    if (at == start)
        at += strspn(at, "=:");
    *line = (ConfigLine){.directive = string_copy_bytes(start, (size_t)(at - start))};
    at = skip_blanks(at);
    if (*at == '=' || (at[0] == ':' && at[1] != ':'))
        at = skip_blanks(at + 1);
    line->value = take_value(&at, line);
    line->rest = take_words(&at);
    line->comment = (size_t)(at - text);
    free(text);
    if (line->value)
        return true;
    line->value = string_copy("");
    error_set(error, ERROR_BAD_INPUT, "a quote is not closed");
    return error_hint(error, "end the value with the quote that opens it");
}

void config_line_free(ConfigLine *line)
{
    free(line->directive);
    free(line->value);
    free(line->rest);
}
