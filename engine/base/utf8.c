#include "engine/base/utf8.h"

#include <ctype.h>

size_t utf8_decode(const char *bytes, size_t length, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes;
    *character = at[0] < 0x80 ? at[0] : UTF8_REPLACEMENT;
    if (at[0] < 0xc0 || at[0] >= 0xf8)
        return 1;
    size_t size = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t value = at[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (i >= length || (at[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (at[i] & 0x3fU);
    }
    if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *character = value;
    return size;
}

bool utf8_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_add_printable(Text *text, const char *bytes, size_t length)
{
    size_t plain_from = 0;
    for (size_t at = 0; at < length;) {
        uint32_t character;
        size_t size = utf8_decode(bytes + at, length - at, &character);
        if (utf8_is_control(character) || (size == 1 && character == UTF8_REPLACEMENT)) {
            text_add_bytes(text, bytes + plain_from, at - plain_from);
            for (size_t i = 0; i < size; i++)
                text_addf(text, "\\x%02x", (unsigned char)bytes[at + i]);
            plain_from = at + size;
        }
        at += size;
    }
    text_add_bytes(text, bytes + plain_from, length - plain_from);
}

void utf8_write_printable(FILE *out, const char *string)
{
    Text text = {0};
    text_add_printable(&text, string, strlen(string));
    fputs(text_string(&text), out);
    text_free(&text);
}

bool is_identifier_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' ||
           (unsigned char)byte >= 0x80;
}
