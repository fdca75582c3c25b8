/* A cursor in a scrolling list of rows. The caller owns and draws the rows:
 *
 *     list_layout(&list, canvas);
 *     for (size_t row = list.top; row < list_end(&list); row++) ... canvas_row(canvas, row -
 * list.top) list_draw_cursor(&list, canvas, browser_has_focus(browser));
 */
#ifndef TUI_WIDGETS_LIST_H
#define TUI_WIDGETS_LIST_H

#include "tui/panes/pane.h"

/* All zeros is an empty list. */
typedef struct {
    size_t count, cursor, top;
    int height; /* at the latest layout */
} List;

/* Both keep the cursor within the rows. */
void list_set_count(List *list, size_t count);
void list_move_to(List *list, size_t row);
/* True if the action is one that moves up or down. */
bool list_handle(List *list, Action action);
/* Moves to the row drawn `y` lines below the first. False if there is none. */
bool list_click(List *list, int y);

/* Scrolls so that the cursor shows on that canvas. */
void list_layout(List *list, Canvas canvas);
/* The row after the last that shows. */
size_t list_end(const List *list);
/* Highlights the cursor's row and marks it in column 0, and draws a scroll bar in the last column
 * if rows are hidden. So leave both columns empty. */
void list_draw_cursor(const List *list, Canvas canvas, bool has_focus);

#endif
