/* Which column a table is sorted by, and the keys and clicks that change that. */
#ifndef TUI_WIDGETS_SORTER_H
#define TUI_WIDGETS_SORTER_H

#include "tui/panes/pane.h"
#include "tui/widgets/table.h"

typedef struct {
    Column columns[MAX_COLUMNS]; /* those with a rank and a meaning can be chosen */
    int count;
    int column; /* `count` is the name */
    bool reversed;
    void (*changed)(void *context);
    void *context;
} Sorter;

/* True for SORT, SORT_NEXT, SORT_PREVIOUS and REVERSE. */
bool sorter_handle(Sorter *sorter, Browser *browser, Action action);
/* A click on a heading: the same one again reverses. */
void sorter_click(Sorter *sorter, int column);
bool sorter_can_choose(const Sorter *sorter, int column);
/* Lays the table out so that the sorted column shows, and draws the heading. */
void sorter_draw_heading(const Sorter *sorter, Table *table, Canvas row, const char *name_title);

#endif
