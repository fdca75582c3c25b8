#include "engine/import/json_reader.h"

#include "engine/base/utf8.h"
#include "engine/import/import.h"

enum {
    MAX_KEY = 128,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_RANGE = 0x400
};

/* Where text goes. What does not fit is dropped. */
typedef struct {
    char *bytes;
    size_t length, room;
} Buffer;

static void put(Buffer *buffer, uint32_t byte)
{
    if (buffer->length < buffer->room)
        buffer->bytes[buffer->length++] = (char)byte;
}

static int next_byte(Source *source)
{
    if (span_is_empty(source->unread) && !source_read_more(source))
        return EOF;
    return (unsigned char)*source->unread.at;
}

int json_peek(Source *source)
{
    int c;
    for (; (c = next_byte(source)) != EOF && is_blank((char)c); source->unread.at++)
        source->line_number += c == '\n';
    return c;
}

bool json_take(Source *source, char wanted)
{
    bool is_there = json_peek(source) == wanted;
    source->unread.at += is_there;
    return is_there;
}

static void put_character(Buffer *buffer, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (!character || character - HIGH_SURROGATES < 2 * SURROGATE_RANGE)
        character = UTF8_REPLACEMENT;
    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    put(buffer, leads[trailing] | character >> 6 * trailing);
    while (trailing-- > 0)
        put(buffer, 0x80 | (character >> 6 * trailing & 0x3f));
}

/* "\uXXXX". */
static bool peek_code_unit(Source *source, uint32_t *unit)
{
    enum {
        LENGTH = 6
    };
    while (span_length(source->unread) < LENGTH)
        if (!source_read_more(source))
            return false;
    char digits[4];
    for (size_t i = 0; i < sizeof digits; i++) {
        char digit = source->unread.at[2 + i];
        digits[i] = (char)(digit >= 'A' && digit <= 'F' ? digit - 'A' + 'a' : digit);
    }
    uint64_t value = 0;
    bool ok = span_starts_with(source->unread, "\\u") &&
              span_to_hex((Span){digits, digits + sizeof digits}, &value);
    *unit = (uint32_t)value;
    return ok;
}

static bool read_escape(Source *source, Buffer *buffer)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    uint32_t unit, low;
    if (peek_code_unit(source, &unit)) {
        source->unread.at += strlen("\\uXXXX");
        if (unit - HIGH_SURROGATES < SURROGATE_RANGE && peek_code_unit(source, &low) &&
            low - LOW_SURROGATES < SURROGATE_RANGE) {
            source->unread.at += strlen("\\uXXXX");
            unit = 0x10000 + (unit - HIGH_SURROGATES) * SURROGATE_RANGE + low - LOW_SURROGATES;
        }
        put_character(buffer, unit);
        return true;
    }
    source->unread.at++;
    int c = next_byte(source);
    const char *letter = c > 0 ? strchr(letters, c) : NULL;
    if (!letter)
        return false;
    source->unread.at++;
    put(buffer, (uint32_t)meanings[letter - letters]);
    return true;
}

static bool read_string(Source *source, Buffer *buffer)
{
    if (!json_take(source, '"'))
        return false;
    for (int c; (c = next_byte(source)) > 0 && c != '\n';) {
        if (c == '\\') {
            if (!read_escape(source, buffer))
                return false;
            continue;
        }
        source->unread.at++;
        if (c == '"')
            return true;
        put(buffer, (uint32_t)c);
    }
    return false;
}

static bool is_of_word(int c)
{
    return is_digit((char)c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' ||
           c == '-' || c == '+';
}

static bool read_scalar(Source *source, Buffer *buffer)
{
    if (!is_of_word(json_peek(source)))
        return read_string(source, buffer);
    for (int c; is_of_word(c = next_byte(source)); source->unread.at++)
        put(buffer, (uint32_t)c);
    return true;
}

bool json_read_scalar(Source *source, Text *text)
{
    char bytes[IMPORT_MAX_NAME];
    Buffer buffer = {bytes, 0, sizeof bytes};
    bool ok = read_scalar(source, &buffer);
    text_truncate(text, 0);
    text_add_bytes(text, bytes, buffer.length);
    return ok;
}

bool json_skip_value(Source *source)
{
    uint64_t depth = 0;
    do {
        int c = json_peek(source);
        bool opens = c == '{' || c == '[', closes = depth && (c == '}' || c == ']');
        if (opens || closes || (depth && (c == ',' || c == ':')))
            source->unread.at++;
        else if (!read_scalar(source, &(Buffer){0}))
            return false;
        depth = depth + opens - closes;
    } while (depth);
    return true;
}

void json_skip_line(Source *source)
{
    for (int c; (c = next_byte(source)) != EOF && c != '\n';)
        source->unread.at++;
}

bool json_read_object(Source *source, JsonMemberReader *read_member, void *context)
{
    if (!json_take(source, '{'))
        return false;
    while (!json_take(source, '}')) {
        char key[MAX_KEY + 1];
        Buffer buffer = {key, 0, MAX_KEY};
        if (!read_string(source, &buffer) || !json_take(source, ':'))
            return false;
        key[buffer.length] = 0;
        if (!read_member(context, key) || (!json_take(source, ',') && json_peek(source) != '}'))
            return false;
    }
    return true;
}
