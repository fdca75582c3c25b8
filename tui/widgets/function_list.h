/* A list of functions whose cursor is the browser's selected function. Where that function is not
 * in the list, the selection is left alone until the user does something here. */
#ifndef TUI_WIDGETS_FUNCTION_LIST_H
#define TUI_WIDGETS_FUNCTION_LIST_H

#include "engine/query/functions.h"
#include "tui/browser/browser.h"
#include "tui/widgets/list.h"

typedef struct {
    Browser *browser;
    FunctionList rows; /* a row may be NO_ID */
    List list;
    size_t
        chosen_row; /* where the cursor stays as figures change, until it is on a chosen function */
    bool is_on_chosen_function;
} FunctionRows;

/* Takes over `rows`, and leaves the cursor at its row number. */
void function_rows_replace(FunctionRows *table, FunctionList rows);
/* From the pane's update: moves the cursor to the selected function. */
void function_rows_follow(FunctionRows *table, unsigned changes);
/* Moves the cursor, and selects the function there. */
void function_rows_move_to(FunctionRows *table, size_t row);
/* Moving, and OPEN, which goes to the callers. */
bool function_rows_handle(FunctionRows *table, Action action);
bool function_rows_click(FunctionRows *table, int y);
/* Calls `draw_row` for each row that shows, and draws the cursor. */
void function_rows_draw(FunctionRows *table, Canvas canvas, bool has_focus,
                        void (*draw_row)(const void *pane, Canvas row, size_t index),
                        const void *pane);
/* NO_ID if there are no rows. */
FunctionId function_rows_current(const FunctionRows *table);

/* For a pane that shows one function. NO_ID if the profile has none. */
FunctionId selected_or_costliest_function(const Shared *shared);
/* Shows the selected function in the Callers pane, or says why not. */
void open_callers(Browser *browser);

#endif
