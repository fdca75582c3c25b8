#include "tui/widgets/function_list.h"

#include "tui/dialogs/dialogs.h"

FunctionId function_rows_current(const FunctionRows *table)
{
    return table->rows.count ? table->rows.items[table->list.cursor] : NO_ID;
}

static void select_current(FunctionRows *table)
{
    table->chosen_row = table->list.cursor;
    table->is_on_chosen_function = true;
    browser_select_function(table->browser, function_rows_current(table));
}

void function_rows_replace(FunctionRows *table, FunctionList rows)
{
    ARRAY_FREE(&table->rows);
    table->rows = rows;
    list_set_count(&table->list, rows.count);
}

static size_t row_of(const FunctionRows *table, FunctionId function)
{
    for (size_t row = 0; function != NO_ID && row < table->rows.count; row++)
        if (table->rows.items[row] == function)
            return row;
    return SIZE_MAX;
}

void function_rows_follow(FunctionRows *table, unsigned changes)
{
    FunctionId selected = browser_shared(table->browser)->function;
    size_t row = row_of(table, selected);
    table->is_on_chosen_function =
        row != SIZE_MAX &&
        (table->is_on_chosen_function || changes & (CHANGED_SELECTION | CHANGED_FOCUS));
    if (table->is_on_chosen_function || changes & CHANGED_FILTER)
        table->chosen_row = table->is_on_chosen_function ? row : 0;
    list_move_to(&table->list, table->chosen_row);
    if (browser_has_focus(table->browser) && table->rows.count &&
        (selected == NO_ID || !(changes & CHANGED_FOCUS)))
        browser_select_function(table->browser, function_rows_current(table));
}

void function_rows_move_to(FunctionRows *table, size_t row)
{
    list_move_to(&table->list, row);
    select_current(table);
}

FunctionId selected_or_costliest_function(const Shared *shared)
{
    if (shared->function != NO_ID)
        return shared->function;
    FunctionList top =
        query_functions(shared->profile, &(FunctionQuery){by_self(shared->measure), .limit = 1});
    FunctionId function = top.count ? top.items[0] : NO_ID;
    ARRAY_FREE(&top);
    return function;
}

void open_callers(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    Error error;
    if (shared->function == NO_ID)
        return;
    if (!trace_info_require(&shared->profile->info, CAN_SHOW_PATHS, &error)) {
        browser_say_error(browser, &error);
        return;
    }
    browser_remember(browser);
    browser_show_pane(browser, "callers");
}

bool function_rows_handle(FunctionRows *table, Action action)
{
    if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH)
        action = action == ACTION_NEXT_MATCH ? ACTION_DOWN : ACTION_UP;
    bool has_moved = list_handle(&table->list, action);
    if (has_moved || action_uses_selection(action))
        select_current(table);
    if (action == ACTION_OPEN)
        open_callers(table->browser);
    return has_moved || action == ACTION_OPEN;
}

bool function_rows_click(FunctionRows *table, int y)
{
    if (!list_click(&table->list, y))
        return false;
    select_current(table);
    return true;
}

void function_rows_draw(FunctionRows *table, Canvas canvas, bool has_focus,
                        void (*draw_row)(const void *pane, Canvas row, size_t index),
                        const void *pane)
{
    List *list = &table->list;
    list_layout(list, canvas);
    for (size_t i = list->top; i < list_end(list); i++)
        draw_row(pane, canvas_row(canvas, (int)(i - list->top)), i);
    list_draw_cursor(list, canvas, has_focus);
}
