#include "tui/widgets/line_editor.h"

#include "engine/base/utf8.h"
#include "tui/term/glyphs.h"

#include <ctype.h>

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static size_t before(const char *text, size_t at)
{
    while (at > 0 && continues_character(text[--at]))
        continue;
    return at;
}

static size_t after(const char *text, size_t at)
{
    while (text[at] && continues_character(text[++at]))
        continue;
    return at;
}

static size_t word_start(const char *text, size_t at)
{
    while (at > 0 && text[at - 1] == ' ')
        at--;
    while (at > 0 && text[at - 1] != ' ')
        at--;
    return at;
}

static bool is_in_name(char byte)
{
    return byte & 0x80 || isalnum((unsigned char)byte);
}

/* Motion also stops within a path or a C++ name, as in readline. */
static size_t name_start(const char *text, size_t at)
{
    while (at > 0 && !is_in_name(text[at - 1]))
        at--;
    while (at > 0 && is_in_name(text[at - 1]))
        at--;
    return at;
}

static size_t name_end(const char *text, size_t at)
{
    while (text[at] && !is_in_name(text[at]))
        at++;
    while (is_in_name(text[at]))
        at++;
    return at;
}

static bool replace(LineEditor *editor, size_t from, size_t to, const char *bytes, size_t length)
{
    char *rest = string_copy(text_string(&editor->text) + to);
    text_truncate(&editor->text, from);
    text_add_bytes(&editor->text, bytes, length);
    text_add(&editor->text, rest);
    free(rest);
    editor->cursor = from + length;
    return to > from || length;
}

void line_editor_set(LineEditor *editor, const char *text)
{
    replace(editor, 0, editor->text.length, text, strlen(text));
}

void line_editor_insert(LineEditor *editor, const char *text)
{
    replace(editor, editor->cursor, editor->cursor, text, strlen(text));
}

void line_editor_paste(LineEditor *editor, const char *text)
{
    Text line = {0};
    bool owes_space = false;
    for (const char *end = text + strlen(text); text < end;) {
        uint32_t character;
        size_t size = utf8_decode(text, (size_t)(end - text), &character);
        bool continues_line = character == '\\' && (text[1] == '\r' || text[1] == '\n');
        if (continues_line || !key_is_text(character)) {
            owes_space = line.length && line.data[line.length - 1] != ' ';
        } else {
            text_add(&line, owes_space ? " " : "");
            text_add_bytes(&line, text, size);
            owes_space = false;
        }
        text += size;
    }
    line_editor_insert(editor, text_string(&line));
    text_free(&line);
}

bool line_editor_key(LineEditor *editor, Key key)
{
    const char *text = text_string(&editor->text);
    size_t at = editor->cursor;
    char bytes[4];
    if (key_is_text(key))
        return replace(editor, at, at, bytes, utf8_encode(key, bytes));
    if (key == INPUT_BACKSPACE)
        return replace(editor, before(text, at), at, "", 0);
    if (key == INPUT_DELETE || key == CONTROL('d'))
        return replace(editor, at, after(text, at), "", 0);
    if (key == CONTROL('w'))
        return replace(editor, word_start(text, at), at, "", 0);
    if (key == (INPUT_BACKSPACE | INPUT_ALT))
        return replace(editor, name_start(text, at), at, "", 0);
    if (key == ('d' | INPUT_ALT))
        return replace(editor, at, name_end(text, at), "", 0);
    if (key == CONTROL('u'))
        return replace(editor, 0, at, "", 0);
    if (key == CONTROL('k'))
        return replace(editor, at, editor->text.length, "", 0);
    if (key == INPUT_LEFT || key == CONTROL('b'))
        editor->cursor = before(text, at);
    else if (key == INPUT_RIGHT || key == CONTROL('f'))
        editor->cursor = after(text, at);
    else if (key == INPUT_WORD_LEFT || key == ('b' | INPUT_ALT))
        editor->cursor = name_start(text, at);
    else if (key == INPUT_WORD_RIGHT || key == ('f' | INPUT_ALT))
        editor->cursor = name_end(text, at);
    else if (key == INPUT_HOME || key == CONTROL('a'))
        editor->cursor = 0;
    else if (key == INPUT_END || key == CONTROL('e'))
        editor->cursor = editor->text.length;
    return false;
}

void line_editor_draw(const LineEditor *editor, Canvas row, const char *example)
{
    const char *text = text_string(&editor->text);
    int cursor_x = text_width(text) - text_width(text + editor->cursor);
    int scrolled = MAX(0, cursor_x + 2 - row.width);
    canvas_text(row, -scrolled, 0, ROLE_TEXT, text);
    if (!*text && example)
        canvas_text(row, 1, 0, ROLE_DIM, example);
    canvas_highlight(canvas_part(row, cursor_x - scrolled, 0, 1, 1), ROLE_BRAND);
}
