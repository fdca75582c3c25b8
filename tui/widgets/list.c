#include "tui/widgets/list.h"

#include "engine/base/memory.h"
#include "engine/base/units.h"

void list_set_count(List *list, size_t count)
{
    list->count = count;
    list_move_to(list, list->cursor);
}

void list_move_to(List *list, size_t row)
{
    list->cursor = MIN(row, subtract_or_zero(list->count, 1));
}

/* The view moves with the cursor, as in a pager. */
static void move_by_page(List *list, size_t rows, bool down)
{
    rows = MAX(rows, 1);
    list->top = down ? list->top + rows : subtract_or_zero(list->top, rows);
    list_move_to(list, down ? list->cursor + rows : subtract_or_zero(list->cursor, rows));
}

bool list_handle(List *list, Action action)
{
    switch (action) {
    case ACTION_UP:
        list_move_to(list, subtract_or_zero(list->cursor, 1));
        return true;
    case ACTION_DOWN:
        list_move_to(list, list->cursor + 1);
        return true;
    case ACTION_PAGE_UP:
    case ACTION_PAGE_DOWN:
        move_by_page(list, subtract_or_zero(list->height, 1), action == ACTION_PAGE_DOWN);
        return true;
    case ACTION_HALF_PAGE_UP:
    case ACTION_HALF_PAGE_DOWN:
        move_by_page(list, list->height / 2, action == ACTION_HALF_PAGE_DOWN);
        return true;
    case ACTION_FIRST:
    case ACTION_LAST:
        list_move_to(list, action == ACTION_LAST ? list->count : 0);
        return true;
    default:
        return false;
    }
}

bool list_click(List *list, int y)
{
    if (y < 0 || list->top + y >= list_end(list))
        return false;
    list->cursor = list->top + y;
    return true;
}

void list_layout(List *list, Canvas canvas)
{
    list->height = canvas.height;
    size_t height = MAX(canvas.height, 1), margin = height >= 8;
    bool is_far = list->cursor + 1 < list->top || list->cursor > list->top + height;
    if (is_far)
        list->top = subtract_or_zero(list->cursor, height / 2);
    list->top = MIN(list->top, subtract_or_zero(list->cursor, margin));
    list->top = MAX(list->top, subtract_or_zero(list->cursor + margin + 1, height));
    list->top = MIN(list->top, subtract_or_zero(list->count, height));
}

size_t list_end(const List *list)
{
    return MIN(list->count, list->top + list->height);
}

static void draw_scroll_bar(const List *list, Canvas canvas)
{
    size_t height = canvas.height;
    if (list->count <= height)
        return;
    size_t size = MAX(height * height / list->count, 1);
    size_t top = list->top * (height - size) / (list->count - height);
    canvas_fill(canvas_part(canvas, canvas.width - 1, (int)top, 1, (int)size), ROLE_BORDER, "▐");
}

void list_draw_cursor(const List *list, Canvas canvas, bool has_focus)
{
    draw_scroll_bar(list, canvas);
    if (list->cursor < list->top || list->cursor >= list_end(list))
        return;
    Canvas row = canvas_part(canvas, 0, (int)(list->cursor - list->top), canvas.width - 1, 1);
    if (has_focus)
        canvas_text(row, 0, 0, ROLE_KEY, "▶");
    canvas_highlight(row, has_focus ? ROLE_SELECTED : ROLE_MARKED);
}
