#include "tui/widgets/sorter.h"

#include "tui/dialogs/dialogs.h"

bool sorter_can_choose(const Sorter *sorter, int column)
{
    return column == sorter->count || (column < sorter->count && sorter->columns[column].rank &&
                                       sorter->columns[column].meaning);
}

static void choose(Sorter *sorter, int column, bool reversed)
{
    if (!sorter_can_choose(sorter, column))
        return;
    sorter->column = column;
    sorter->reversed = reversed;
    sorter->changed(sorter->context);
}

void sorter_click(Sorter *sorter, int column)
{
    choose(sorter, column, column == sorter->column && !sorter->reversed);
}

static void choose_offered(void *sorter, const Choice *choice)
{
    choose(sorter, (int)choice->value, false);
}

static void offer_columns(Sorter *sorter, Browser *browser)
{
    Picker picker = {"Sort by", sorter, choose_offered};
    for (int column = 0; column <= sorter->count; column++) {
        if (!sorter_can_choose(sorter, column))
            continue;
        if (column == sorter->column)
            picker.initial = picker.choices.count;
        Column shown = column < sorter->count ? sorter->columns[column] : (Column){"name"};
        picker_add(&picker, shown.title, shown.meaning)->value = (uint64_t)column;
    }
    browser_pick(browser, &picker);
}

bool sorter_handle(Sorter *sorter, Browser *browser, Action action)
{
    int column = sorter->column;
    if (action == ACTION_SORT) {
        offer_columns(sorter, browser);
    } else if (action == ACTION_REVERSE) {
        choose(sorter, column, !sorter->reversed);
    } else if (action == ACTION_SORT_NEXT || action == ACTION_SORT_PREVIOUS) {
        do
            column =
                (column + (action == ACTION_SORT_NEXT ? 1 : sorter->count)) % (sorter->count + 1);
        while (!sorter_can_choose(sorter, column));
        choose(sorter, column, false);
    } else {
        return false;
    }
    return true;
}

void sorter_draw_heading(const Sorter *sorter, Table *table, Canvas row, const char *name_title)
{
    Column columns[MAX_COLUMNS];
    memcpy(columns, sorter->columns, sizeof columns);
    bool by_name = sorter->column == sorter->count;
    if (!by_name)
        columns[sorter->column].rank = 1;
    table_layout(table, columns, sorter->count, row.width);
    table_draw_heading(table, row, name_title, sorter->column, by_name != sorter->reversed);
}
