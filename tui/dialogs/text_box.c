/* A box of text that wraps and scrolls. */
#include "tui/dialogs/dialog.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/list.h"

enum {
    MAX_TEXT_WIDTH = 96,
    MAX_FIRST_COLUMN = 24
};

typedef struct {
    Dialog dialog;
    char *title;
    StringList lines;
    int first_column, width;
    List tops; /* its rows are the lines that can stand at the top */
} TextBox;

/* Returns the rows that it takes. */
static int draw_line(const TextBox *box, Canvas canvas, int y, const char *line)
{
    const char *tab = strchr(line, '\t');
    if (string_starts_with(line, "# "))
        return draw_paragraph(canvas, y, ROLE_TITLE, line + 2);
    if (tab) {
        Canvas first = canvas_take_left(&canvas, box->first_column + 2);
        canvas_textf(canvas_part(first, 0, 0, box->first_column, first.height), 0, y, ROLE_KEY,
                     "%.*s", (int)(tab - line), line);
    }
    int rows = draw_paragraph(canvas, y, ROLE_TEXT, tab ? tab + 1 : line);
    return MAX(rows, 1);
}

static int draw_lines(const TextBox *box, Canvas canvas, int top)
{
    int y = -top;
    ARRAY_EACH(line, &box->lines)
        y += draw_line(box, canvas, y, *line);
    return y + top;
}

static void draw(Dialog *dialog, Canvas screen)
{
    TextBox *box = (TextBox *)dialog;
    int width = MIN(box->width, MIN(screen.width - 6, MAX_TEXT_WIDTH));
    int rows = draw_lines(box, canvas_part(screen, 0, 0, width, 0), 0);
    Canvas inside = dialog_frame(screen, width + 2, rows, box->title);
    list_set_count(&box->tops, (size_t)MAX(rows - inside.height, 0) + 1);
    box->tops.height = inside.height;
    draw_lines(box, canvas_inset(inside, 1), (int)box->tops.cursor);
    List shown = {.count = rows, .cursor = SIZE_MAX, .top = box->tops.cursor};
    list_draw_cursor(&shown, inside, false);
    canvas_text(screen, 1, screen.height - 1, ROLE_DIM,
                rows > inside.height ? "↑↓ scroll  space next page  esc close" : "esc close");
}

static void take_key(Dialog *dialog, Key key)
{
    Action action = key == ' ' ? ACTION_PAGE_DOWN : dialog_action(dialog, key);
    if (!list_handle(&((TextBox *)dialog)->tops, action))
        dialog_close(dialog->browser);
}

static void take_mouse(Dialog *dialog, Mouse mouse)
{
    if (mouse.kind == MOUSE_WHEEL_UP || mouse.kind == MOUSE_WHEEL_DOWN)
        list_handle(&((TextBox *)dialog)->tops,
                    mouse.kind == MOUSE_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
    else
        dialog_close(dialog->browser);
}

static void destroy(Dialog *dialog)
{
    free(((TextBox *)dialog)->title);
    string_list_free(&((TextBox *)dialog)->lines);
    free(dialog);
}

void browser_show_text(Browser *browser, const char *title, const char *text)
{
    TextBox *box = NEW(TextBox);
    box->dialog = (Dialog){draw, take_key, take_mouse, destroy};
    box->title = string_copy(title);
    int plain_width = text_width(title) + 4, second_column = 0;
    while (*text) {
        size_t length = strcspn(text, "\n");
        char *line = string_copy_bytes(text, length), *tab = strchr(line, '\t');
        string_list_take(&box->lines, line);
        if (tab) {
            box->first_column = MAX(box->first_column, text_width(line) - text_width(tab));
            second_column = MAX(second_column, text_width(tab + 1));
        } else {
            plain_width = MAX(plain_width, text_width(line));
        }
        text += length + (text[length] == '\n');
    }
    box->first_column = MIN(box->first_column, MAX_FIRST_COLUMN);
    box->width = MAX(plain_width, box->first_column + 2 + second_column);
    dialog_open(browser, &box->dialog);
}
