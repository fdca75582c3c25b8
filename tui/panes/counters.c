/* The counted functions. Narrow terminals show one event at a time, and all for the selection. */
#include "engine/query/counters.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/function_list.h"
#include "tui/widgets/sorter.h"

#include <stdio.h>

enum {
    DETAIL_FIGURES_WIDTH = 41
};

/* The share; total, self and per call for each counter; IPC; calls. */
enum {
    COLUMN_SHARE,
    FIRST_COUNTER_COLUMN,
    COLUMNS_A_COUNTER = 3,
    COLUMN_IPC = FIRST_COUNTER_COLUMN + COLUMNS_A_COUNTER * MAX_COUNTERS,
    COLUMN_CALLS,
    COLUMN_COUNT,
    HEADING_ROWS = 2,
    COUNTER_WIDTH = 6,
};

typedef struct {
    PANE_START;
    FunctionRows rows;
    Sorter sorter;
    Table table;
    size_t counter;  /* the one in front */
    Measure measure; /* the browser's, as last seen */
    uint64_t self_sum;
} CountersPane;

static bool is_counter_column(int column)
{
    return column >= FIRST_COUNTER_COLUMN && column < COLUMN_IPC;
}

static size_t counter_of(int column)
{
    return is_counter_column(column) ? (column - FIRST_COUNTER_COLUMN) / COLUMNS_A_COUNTER : 0;
}

static CounterFigure figure_of(int column)
{
    if (is_counter_column(column))
        return (CounterFigure)((column - FIRST_COUNTER_COLUMN) % COLUMNS_A_COUNTER);
    return column == COLUMN_IPC     ? COUNTER_IPC
           : column == COLUMN_CALLS ? COUNTER_CALLS
                                    : COUNTER_NAME;
}

static int column_of(size_t counter, CounterFigure figure)
{
    return FIRST_COUNTER_COLUMN + (int)counter * COLUMNS_A_COUNTER + (int)figure;
}

static void choose_columns(CountersPane *pane)
{
    static const char *const titles[] = {"total", "self", "a call"};
    const TraceInfo *info = &pane->shared->profile->info;
    Column *columns = pane->sorter.columns;
    columns[COLUMN_SHARE] = (Column){"% self     ", 11, 4};
    for (int column = FIRST_COUNTER_COLUMN; column < COLUMN_IPC; column++) {
        size_t counter = counter_of(column);
        int rank = counter >= info->counter_count ? 0
                   : counter == pane->counter     ? 2
                                                  : 6 + (int)counter;
        columns[column] =
            (Column){titles[figure_of(column)], COUNTER_WIDTH, rank, info->counter_names[counter]};
    }
    columns[COLUMN_IPC] =
        (Column){"IPC", 4, profile_has_ipc(pane->shared->profile) ? 3 : 0, "instructions a cycle"};
    columns[COLUMN_CALLS] = (Column){"calls", 5, 3, "calls that were counted"};
}

static void query_rows(CountersPane *pane)
{
    const Profile *profile = pane->shared->profile;
    if (is_counter_column(pane->sorter.column))
        pane->counter = counter_of(pane->sorter.column);
    if (pane->counter >= profile->info.counter_count) {
        pane->counter = 0;
        pane->sorter.column = column_of(0, COUNTER_SELF);
    }
    choose_columns(pane);
    CounterQuery query = {pane->counter, figure_of(pane->sorter.column), pane->sorter.reversed,
                          pane->shared->filter};
    function_rows_replace(&pane->rows, query_counted_functions(profile, &query));
    pane->self_sum = profile_total(profile, counter_measure(pane->counter));
}

static void sort_again(void *state)
{
    query_rows(state);
    function_rows_move_to(&((CountersPane *)state)->rows, 0);
}

static void start(void *state)
{
    CountersPane *pane = state;
    pane->rows.browser = pane->browser;
    pane->sorter = (Sorter){.count = COLUMN_COUNT,
                            .column = column_of(0, COUNTER_SELF),
                            .changed = sort_again,
                            .context = pane};
}

static void destroy(void *state)
{
    ARRAY_FREE(&((CountersPane *)state)->rows.rows);
}

static void update(void *state, unsigned changes)
{
    CountersPane *pane = state;
    if (pane->measure != pane->shared->measure && pane->shared->measure >= MEASURE_COUNTER)
        pane->sorter.column = column_of(pane->shared->measure - MEASURE_COUNTER, COUNTER_SELF);
    pane->measure = pane->shared->measure;
    if (changes & (CHANGED_PROFILE | CHANGED_FILTER))
        query_rows(pane);
    function_rows_follow(&pane->rows, changes);
}

static Figure cell_text(const CountersPane *pane, const FunctionStats *stats, int column)
{
    double figure =
        counter_figure(pane->shared->profile, stats, counter_of(column), figure_of(column));
    Figure text = format_amount(figure);
    if (column == COLUMN_IPC)
        snprintf(text.text, sizeof text.text, "%.2f", figure);
    return text;
}

static void draw_row(const void *state, Canvas row, size_t index)
{
    const CountersPane *pane = state;
    FunctionId function = pane->rows.rows.items[index];
    const FunctionStats *stats = profile_function(pane->shared->profile, function);
    draw_share(table_cell(&pane->table, row, COLUMN_SHARE),
               share_of(function_self(stats, counter_measure(pane->counter)), pane->self_sum));
    for (int column = FIRST_COUNTER_COLUMN; column < COLUMN_COUNT; column++)
        table_draw_cell(&pane->table, row, column, ROLE_TEXT, cell_text(pane, stats, column).text);
    draw_name_and_note(pane->browser, table_name_cell(&pane->table, row), 0, function, "");
}

/* Each event's name, over those of its columns that show. */
static void draw_event_names(const CountersPane *pane, Canvas row)
{
    const TraceInfo *info = &pane->shared->profile->info;
    for (size_t counter = 0; counter < info->counter_count; counter++) {
        int left = pane->table.x[column_of(counter, COUNTER_TOTAL)], end = left;
        for (CounterFigure figure = COUNTER_TOTAL; figure <= COUNTER_PER_CALL; figure++)
            end = MAX(end, pane->table.x[column_of(counter, figure)] + COUNTER_WIDTH);
        if (left >= 0)
            draw_rule(canvas_part(row, left, 0, end - left, 1), info->counter_names[counter]);
    }
}

static void draw_detail(const CountersPane *pane, Canvas canvas)
{
    const Profile *profile = pane->shared->profile;
    FunctionId function = function_rows_current(&pane->rows);
    const FunctionStats *stats = profile_function(profile, function);
    draw_function_rule(pane->browser, canvas_take_top(&canvas, 1), function);
    int x = MIN(24, canvas.width - DETAIL_FIGURES_WIDTH);
    for (size_t i = 0; i < profile->info.counter_count; i++) {
        canvas_text(canvas_part(canvas, 1, (int)i, x - 2, 1), 0, 0, ROLE_HEADING,
                    profile->info.counter_names[i]);
        canvas_textf(canvas, x, (int)i, ROLE_TEXT, "%6s total  %6s self  %6s a call",
                     cell_text(pane, stats, column_of(i, COUNTER_TOTAL)).text,
                     cell_text(pane, stats, column_of(i, COUNTER_SELF)).text,
                     cell_text(pane, stats, column_of(i, COUNTER_PER_CALL)).text);
    }
}

static void draw(void *state, Canvas canvas)
{
    CountersPane *pane = state;
    List *list = &pane->rows.list;
    if (!list->count && !pane->shared->filter && !pane->shared->profile->is_filtered) {
        draw_explanation(canvas, "counters were on, but no counted function was called",
                         "check the `counter-func` lines of trace.config, and run again");
        return;
    }
    if (!list->count) {
        draw_no_rows(pane->browser, canvas);
        return;
    }
    draw_detail(pane,
                canvas_take_bottom(&canvas, 1 + (int)pane->shared->profile->info.counter_count));
    Canvas heading = canvas_take_top(&canvas, HEADING_ROWS);
    sorter_draw_heading(&pane->sorter, &pane->table, canvas_row(heading, 1), "function");
    draw_event_names(pane, heading);
    function_rows_draw(&pane->rows, canvas, browser_has_focus(pane->browser), draw_row, pane);
}

static bool handle(void *state, Action action)
{
    CountersPane *pane = state;
    size_t count = pane->shared->profile->info.counter_count;
    if ((action == ACTION_LEFT || action == ACTION_RIGHT) && count > 1) {
        CounterFigure figure =
            is_counter_column(pane->sorter.column) ? figure_of(pane->sorter.column) : COUNTER_SELF;
        sorter_click(
            &pane->sorter,
            column_of((pane->counter + (action == ACTION_RIGHT ? 1 : count - 1)) % count, figure));
        return true;
    }
    return function_rows_handle(&pane->rows, action) ||
           sorter_handle(&pane->sorter, pane->browser, action);
}

static bool mouse(void *state, Mouse event)
{
    CountersPane *pane = state;
    if (event.kind != MOUSE_CLICK && event.kind != MOUSE_DOUBLE_CLICK)
        return false;
    if (event.y < HEADING_ROWS)
        sorter_click(&pane->sorter, table_column_at(&pane->table, event.x));
    return !function_rows_click(&pane->rows, event.y - HEADING_ROWS);
}

static const Hint *hints(void *state)
{
    static const Hint all[] = {{ACTION_RIGHT, "next event"},
                               {ACTION_OPEN, "callers"},
                               {ACTION_SORT, "sort"},
                               {ACTION_FILTER, "filter"},
                               {ACTION_DETAILS, "details"},
                               {ACTION_EDIT, "edit"},
                               {0}};
    return all + (((CountersPane *)state)->shared->profile->info.counter_count < 2);
}

const Pane pane_counters = {
    .name = "counters",
    .title = "Counters",
    .needs = CAN_SHOW_COUNTERS,
    .size = sizeof(CountersPane),
    .start = start,
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
};
