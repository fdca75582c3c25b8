/* Keys and other input, and their names in keymaps and in --keys. */
#ifndef TUI_TERM_INPUT_H
#define TUI_TERM_INPUT_H

#include "engine/base/array.h"
#include "engine/base/units.h"
#include "tui/panes/pane.h"

/* A Unicode character, a control character, or one of those below. */
typedef uint32_t Key;

#define CONTROL(letter) ((Key)(letter) % 32)
enum {
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_BACKSPACE = 0x7f,
    INPUT_UP = 0x110000,
    INPUT_DOWN,
    INPUT_LEFT,
    INPUT_RIGHT,
    INPUT_HOME,
    INPUT_END,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_SHIFT_TAB,
    INPUT_DELETE,
    INPUT_INSERT,
    INPUT_WORD_LEFT,
    INPUT_WORD_RIGHT,
    INPUT_F1,
    INPUT_F12 = INPUT_F1 + 11,
    INPUT_ALT = 1 << 24, /* added to another key */
};

enum {
    MAX_SCREEN_SIDE = 2000
};

typedef struct {
    enum {
        INPUT_IS_KEY,
        INPUT_IS_MOUSE,
        INPUT_IS_RESIZE,
        INPUT_IS_PASTE,
        INPUT_IS_BACKGROUND, /* the terminal has said what colour that is */
    } kind;
    Key key;
    Mouse mouse; /* on the whole screen */
    int width, height;
    const char *pasted; /* holds until the next input is read */
    bool is_light;
} Input;

typedef ARRAY(Input) InputList;

/* 0 if it names no key. */
Key key_named(const char *name);
Figure key_label(Key key);
/* Whether typing it inserts it. */
bool key_is_text(Key key);

/* "80x24" */
bool parse_screen_size(const char *text, int *width, int *height, Error *error);
/* Words that are key names ("enter") or else plain characters ("jjk"), with <enter>,
 * <click:X,Y>, <wheel-up:X,Y>, <wheel-down:X,Y> and <size:WxH> anywhere among them. */
bool parse_inputs(const char *script, InputList *inputs, Error *error);

#endif
