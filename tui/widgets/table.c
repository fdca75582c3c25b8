#include "tui/widgets/table.h"

#include "engine/base/memory.h"

/* Places the columns that are not dropped. */
static void place_columns(Table *table, int gap)
{
    int x = 1;
    for (int i = 0; i < table->count; i++) {
        if (table->x[i] < 0)
            continue;
        table->x[i] = x;
        x += table->columns[i].width + gap;
    }
    table->name_x = x > 1 ? x + 2 - gap : x;
}

static bool drop_column(Table *table)
{
    int least = -1;
    for (int i = 0; i < table->count; i++)
        if (table->x[i] >= 0 && (least < 0 || table->columns[i].rank >= table->columns[least].rank))
            least = i;
    if (least >= 0)
        table->x[least] = -1;
    return least >= 0;
}

void table_layout(Table *table, const Column *columns, int count, int width)
{
    table->count = MIN(count, MAX_COLUMNS);
    for (int i = 0; i < table->count; i++) {
        table->columns[i] = columns[i];
        table->x[i] = columns[i].rank ? 0 : -1;
    }
    int name_width = width < 80 ? width * 2 / 5 : MIN(width / 2, 40 + (width - 80) / 8);
    place_columns(table, 2);
    if (width - 1 - table->name_x >= name_width)
        return;
    do
        place_columns(table, 1);
    while (width - 1 - table->name_x < name_width && drop_column(table));
}

Canvas table_cell(const Table *table, Canvas row, int column)
{
    int x = table->x[column];
    return canvas_part(row, x, 0, x < 0 ? 0 : table->columns[column].width, 1);
}

Canvas table_name_cell(const Table *table, Canvas row)
{
    return canvas_part(row, table->name_x, 0, row.width - 1 - table->name_x, 1);
}

void table_draw_cell(const Table *table, Canvas row, int column, Style style, const char *text)
{
    Canvas cell = table_cell(table, row, column);
    canvas_text_right(cell, cell.width, 0, style, text);
}

void table_draw_heading(const Table *table, Canvas row, const char *name_title, int sorted,
                        bool ascending)
{
    const char *arrow = ascending ? "↑" : "↓";
    for (int i = 0; i < table->count; i++) {
        if (table->x[i] < 0)
            continue;
        int end = table->x[i] + table->columns[i].width;
        Role role = i == sorted ? ROLE_SORTED : ROLE_HEADING;
        int start = canvas_text_right(row, end, 0, role, table->columns[i].title);
        if (i == sorted)
            canvas_text(row, start - 1, 0, role, arrow);
    }
    bool by_name = sorted == table->count;
    canvas_textf(table_name_cell(table, row), 0, 0, by_name ? ROLE_SORTED : ROLE_HEADING, "%s%s",
                 name_title, by_name ? arrow : "");
}

int table_column_at(const Table *table, int x)
{
    for (int i = 0; i < table->count; i++)
        if (table->x[i] >= 0 && x <= table->x[i] + table->columns[i].width)
            return i;
    return table->count;
}
