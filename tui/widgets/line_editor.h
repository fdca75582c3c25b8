/* One line of typed text, with the usual readline keys. */
#ifndef TUI_WIDGETS_LINE_EDITOR_H
#define TUI_WIDGETS_LINE_EDITOR_H

#include "engine/base/text.h"
#include "tui/term/input.h"

/* All zeros is empty. Free it with text_free(&editor.text). */
typedef struct {
    Text text;
    size_t cursor; /* in bytes */
} LineEditor;

void line_editor_set(LineEditor *editor, const char *text);
void line_editor_insert(LineEditor *editor, const char *text);
/* Inserts it as one line: line ends and other control characters become spaces. */
void line_editor_paste(LineEditor *editor, const char *text);
/* True if the text changed. */
bool line_editor_key(LineEditor *editor, Key key);
/* `example` shows while the line is empty, and may be NULL. */
void line_editor_draw(const LineEditor *editor, Canvas row, const char *example);

#endif
