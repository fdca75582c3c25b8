/* Columns of figures, and after them a name that gets at least half the line. Columns that do not
 * fit are dropped, the least important first. Works with a List, whose margins it leaves free. */
#ifndef TUI_WIDGETS_TABLE_H
#define TUI_WIDGETS_TABLE_H

#include "tui/term/canvas.h"

enum {
    MAX_COLUMNS = 24
};

typedef struct {
    const char *title;
    int width;
    int rank;            /* 1 is kept longest; 0 hides it */
    const char *meaning; /* "self time", if the table can be sorted by it */
} Column;

typedef struct {
    Column columns[MAX_COLUMNS];
    int count;
    int x[MAX_COLUMNS]; /* -1 if dropped */
    int name_x;
} Table;

void table_layout(Table *table, const Column *columns, int count, int width);
/* `sorted` is a column, `count` for the name, or -1. */
void table_draw_heading(const Table *table, Canvas row, const char *name_title, int sorted,
                        bool ascending);
/* Right-aligned; nothing if the column was dropped. */
void table_draw_cell(const Table *table, Canvas row, int column, Style style, const char *text);
/* Empty if the column was dropped. */
Canvas table_cell(const Table *table, Canvas row, int column);
Canvas table_name_cell(const Table *table, Canvas row);
/* The column at `x`, or `count` for the name. */
int table_column_at(const Table *table, int x);

#endif
