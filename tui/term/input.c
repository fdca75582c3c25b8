#include "tui/term/input.h"

#include "engine/base/utf8.h"
#include "tui/term/glyphs.h"

#include <ctype.h>
#include <strings.h>

/* A key's first name is the one shown. */
static const struct {
    const char *name;
    Key key;
} key_names[] = {
    {"up", INPUT_UP},
    {"down", INPUT_DOWN},
    {"left", INPUT_LEFT},
    {"right", INPUT_RIGHT},
    {"home", INPUT_HOME},
    {"end", INPUT_END},
    {"pgup", INPUT_PAGE_UP},
    {"pageup", INPUT_PAGE_UP},
    {"pgdn", INPUT_PAGE_DOWN},
    {"pagedown", INPUT_PAGE_DOWN},
    {"enter", INPUT_ENTER},
    {"return", INPUT_ENTER},
    {"esc", INPUT_ESCAPE},
    {"escape", INPUT_ESCAPE},
    {"tab", INPUT_TAB},
    {"shift-tab", INPUT_SHIFT_TAB},
    {"backspace", INPUT_BACKSPACE},
    {"delete", INPUT_DELETE},
    {"insert", INPUT_INSERT},
    {"ctrl-left", INPUT_WORD_LEFT},
    {"ctrl-right", INPUT_WORD_RIGHT},
    {"space", ' '},
    {"hash", '#'},
};

/* What follows "ctrl-", "Ctrl+" or "C-", else NULL. */
static const char *after_modifier(const char *name, const char *modifier, char letter)
{
    size_t length = strlen(modifier);
    if (strncasecmp(name, modifier, length) == 0 && (name[length] == '-' || name[length] == '+'))
        return name + length + 1;
    return name[0] == letter && name[1] == '-' ? name + 2 : NULL;
}

static Key control_key_named(const char *name)
{
    if (!isalpha((unsigned char)name[0]) || name[1])
        return 0;
    Key key = CONTROL(name[0]);
    return key == '\b' ? INPUT_BACKSPACE : key == '\n' ? INPUT_ENTER : key;
}

static Key plain_key_named(const char *name)
{
    uint32_t character;
    size_t length = strlen(name);
    if (length && utf8_decode(name, length, &character) == length)
        return key_is_text(character) ? character : 0;
    for (size_t i = 0; i < COUNT_OF(key_names); i++)
        if (strcasecmp(name, key_names[i].name) == 0)
            return key_names[i].key;
    uint64_t number;
    if (tolower((unsigned char)name[0]) == 'f' && parse_count(name + 1, &number))
        return number >= 1 && number <= 12 ? INPUT_F1 + (Key)number - 1 : 0;
    const char *letter = after_modifier(name, "ctrl", 'C');
    return letter ? control_key_named(letter) : 0;
}

Key key_named(const char *name)
{
    const char *rest = after_modifier(name, "alt", 'M');
    Key key = plain_key_named(rest ? rest : name);
    return key && rest ? key | INPUT_ALT : key;
}

Figure key_label(Key key)
{
    Figure name;
    const char *alt = key & INPUT_ALT ? "alt-" : "";
    key &= ~(Key)INPUT_ALT;
    char character[5] = {0};
    const char *known = NULL;
    /* '#' has a name only because it begins a comment in a keymap. */
    for (size_t i = 0; i < COUNT_OF(key_names) && !known && key != '#'; i++)
        if (key_names[i].key == key)
            known = key_names[i].name;
    if (!known && key < ' ') {
        snprintf(name.text, sizeof name.text, "%sctrl-%c", alt, (char)('a' + key - 1));
    } else if (!known && key >= INPUT_F1) {
        snprintf(name.text, sizeof name.text, "%sf%u", alt, key - INPUT_F1 + 1);
    } else {
        if (!known)
            utf8_encode(key, character);
        snprintf(name.text, sizeof name.text, "%s%s", alt, known ? known : character);
    }
    return name;
}

bool key_is_text(Key key)
{
    return key < INPUT_UP && key != UTF8_REPLACEMENT && !utf8_is_control(key);
}

/* Two whole numbers, each at most MAX_SCREEN_SIDE. */
static bool parse_pair(const char *text, const char *separators, int *first, int *second)
{
    size_t length = strcspn(text, separators);
    char *head = string_copy_bytes(text, length);
    uint64_t a, b;
    bool ok = text[length] && parse_count(head, &a) && parse_count(text + length + 1, &b) &&
              MAX(a, b) <= MAX_SCREEN_SIDE;
    free(head);
    if (ok) {
        *first = (int)a;
        *second = (int)b;
    }
    return ok;
}

bool parse_screen_size(const char *text, int *width, int *height, Error *error)
{
    if (parse_pair(text, "xX", width, height) && *width && *height)
        return true;
    error_set(error, ERROR_USAGE, "'%s' is not a screen size", text);
    return error_hint(error, "write COLUMNSxROWS, such as 80x24, each from 1 to %d",
                      MAX_SCREEN_SIDE);
}

static bool parse_named_input(const char *name, Input *input, Error *error)
{
    static const char *const mouse_names[] = {
        "click:", "double-click:", "wheel-up:", "wheel-down:", "drag:", "drop:"};
    if (string_starts_with(name, "size:")) {
        input->kind = INPUT_IS_RESIZE;
        return parse_screen_size(name + strlen("size:"), &input->width, &input->height, error);
    }
    for (size_t kind = 0; kind < COUNT_OF(mouse_names); kind++) {
        if (string_starts_with(name, mouse_names[kind]) &&
            parse_pair(name + strlen(mouse_names[kind]), ",", &input->mouse.x, &input->mouse.y)) {
            input->kind = INPUT_IS_MOUSE;
            input->mouse.kind = (MouseKind)kind;
            return true;
        }
    }
    if ((input->key = key_named(name)))
        return true;
    error_set(error, ERROR_USAGE, "<%s> is not a key", name);
    return error_hint(error, "see `callsight browse --help`; to type it, put a space after the <");
}

static bool parse_word(const char *word, InputList *inputs, Error *error)
{
    if (key_named(word)) {
        ARRAY_PUSH(inputs, (Input){.key = key_named(word)});
        return true;
    }
    while (*word) {
        Input input = {0};
        const char *close = strchr(word, '>');
        if (word[0] == '<' && isalpha((unsigned char)word[1]) && close) {
            char *name = string_copy_bytes(word + 1, close - word - 1);
            bool ok = parse_named_input(name, &input, error);
            free(name);
            if (!ok)
                return false;
            word = close + 1;
        } else {
            word += utf8_decode(word, strlen(word), &input.key);
        }
        ARRAY_PUSH(inputs, input);
    }
    return true;
}

bool parse_inputs(const char *script, InputList *inputs, Error *error)
{
    StringList words = {0};
    string_list_split(&words, script, " \t\r\n");
    bool ok = true;
    for (size_t i = 0; ok && i < words.count; i++)
        ok = parse_word(words.items[i], inputs, error);
    string_list_free(&words);
    return ok;
}
