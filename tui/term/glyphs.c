#include "tui/term/glyphs.h"

#include "engine/base/memory.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>

bool glyphs_use_locale(void)
{
    return setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

void glyphs_use_utf8(void)
{
    if (!glyphs_use_locale())
        setlocale(LC_CTYPE, "C.UTF-8");
}

char glyph_in_ascii(uint32_t character)
{
    static const struct {
        char ascii;
        const wchar_t *characters;
    } stand_ins[] = {
        {'-', L"─━╌┄–—−▃▄⠤⠒"}, {'|', L"│┃▏▎▍▕▐╎┆┊╷╵"},
        {'#', L"█▉▊▋▌▇▓■"},    {'=', L"▅▆═"},
        {'_', L"▁▂⣀"},         {':', L"░▒⋮"},
        {'.', L"·"},           {'~', L"…≈"},
        {'>', L"▶▸›→»►"},      {'<', L"◀◂‹←«◄"},
        {'v', L"▾▼↓"},         {'^', L"▴▲↑⠉"},
        {'*', L"●•◆★✓✔"},      {'o', L"○◇◦"},
        {'x', L"×✗✘"},         {'@', L"↻↺"},
        {'u', L"µ"},           {'!', L"⚠"},
        {'`', L"└╰↳"},         {'\'', L"‘’“”"},
    };
    if (character >= ' ' && character < 0x7f)
        return (char)character;
    static const wchar_t raised_digits[] = L"¹²³⁴⁵⁶⁷⁸⁹";
    if (character && wcschr(raised_digits, (wchar_t)character))
        return (char)('1' + (wcschr(raised_digits, (wchar_t)character) - raised_digits));
    for (size_t i = 0; character && i < COUNT_OF(stand_ins); i++)
        if (wcschr(stand_ins[i].characters, (wchar_t)character))
            return stand_ins[i].ascii;
    bool is_box_drawing = character >= 0x2500 && character < 0x2580;
    return is_box_drawing ? '+' : '?';
}

size_t utf8_encode(uint32_t character, char *bytes)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        bytes[i] = (char)(0x80 | (character & 0x3f));
    bytes[0] = (char)(leads[size] | character);
    return size;
}
