/* This run against an earlier one: whose self time changed, and whether by calls or by cost. */
#include "tui/panes/diff_baseline.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/function_list.h"
#include "tui/widgets/sorter.h"

#include <math.h>
#include <stdio.h>

enum {
    COLUMN_BEFORE,
    COLUMN_NOW,
    COLUMN_CHANGE,
    COLUMN_PERCENT,
    COLUMN_CALLS,
    COLUMN_PER_CALL,
    COLUMN_COUNT,
    HEADING_ROWS = 2,
};

typedef struct {
    double figure;
    const DiffRow *row;
} Ranked;

typedef struct {
    PANE_START;
    Baseline baseline;
    DiffReport *current;
    Diff *diff; /* NULL if there is none, and then `problem` says why */
    Error problem;
    ARRAY(Ranked) ranked;
    FunctionRows rows; /* beside `ranked` */
    Sorter sorter;
    Table table;
} DiffPane;

static double figure_of(const DiffRow *row, int column)
{
    const double figures[COLUMN_COUNT] = {row->base.value,    row->current.value,
                                          row->delta,         row->change.percent,
                                          row->calls_percent, row->per_call_percent};
    return figures[column];
}

static int compare_ranked(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    int by_name = strcmp(a->row->function, b->row->function);
    return a->figure != b->figure ? COMPARE(b->figure, a->figure)
           : by_name              ? by_name
                                  : COMPARE(a->row, b->row);
}

/* Changes rank by their size, up or down. */
static void rank_rows(DiffPane *pane)
{
    pane->ranked.count = 0;
    for (size_t i = 0; pane->diff && i < pane->diff->rows.count; i++) {
        const DiffRow *row = &pane->diff->rows.items[i];
        double figure =
            pane->sorter.column == COLUMN_COUNT ? 0 : fabs(figure_of(row, pane->sorter.column));
        ARRAY_PUSH(&pane->ranked, (Ranked){isnan(figure) ? -1 : figure, row});
    }
    ARRAY_SORT(&pane->ranked, compare_ranked);
    for (size_t low = 0, high = pane->ranked.count; pane->sorter.reversed && low + 1 < high;
         low++) {
        Ranked first = pane->ranked.items[low];
        pane->ranked.items[low] = pane->ranked.items[--high];
        pane->ranked.items[high] = first;
    }
    FunctionList functions = {0};
    ARRAY_EACH(ranked, &pane->ranked)
        ARRAY_PUSH(&functions, ranked->row->id);
    function_rows_replace(&pane->rows, functions);
}

static void drop_diff(DiffPane *pane)
{
    diff_free(pane->diff);
    diff_report_free(pane->current);
    pane->diff = NULL;
    pane->current = NULL;
}

/* A stored report is of a whole run, so the time range and the threads do not apply. */
static void compare(DiffPane *pane)
{
    drop_diff(pane);
    baseline_refresh(&pane->baseline);
    pane->problem = pane->baseline.problem;
    if (pane->baseline.report)
        pane->current = diff_report_of_profile(pane->shared->view->whole, DIFF_KEY, &pane->problem);
    if (pane->current)
        pane->diff = diff_create(pane->baseline.report, pane->current,
                                 &(DiffQuery){pane->shared->filter}, &pane->problem);
    rank_rows(pane);
}

static void compare_again(void *state)
{
    compare(state);
    function_rows_move_to(&((DiffPane *)state)->rows, 0);
}

static void start(void *state)
{
    DiffPane *pane = state;
    pane->rows.browser = pane->browser;
    pane->baseline = (Baseline){pane->browser, .changed = compare_again, .context = pane};
    pane->sorter = (Sorter){{{"before", 7, 6, "self time in the earlier run"},
                             {"now", 7, 5, "self time in this run"},
                             {"change", 8, 2, "in self time"},
                             {"%", 7, 7, "the change, in percent"},
                             {"calls", 7, 3, "the change in the number of calls"},
                             {"per call", 8, 4, "the change in self time a call"}},
                            COLUMN_COUNT,
                            COLUMN_CHANGE,
                            .changed = compare_again,
                            .context = pane};
}

static void destroy(void *state)
{
    DiffPane *pane = state;
    drop_diff(pane);
    baseline_free(&pane->baseline);
    ARRAY_FREE(&pane->ranked);
    ARRAY_FREE(&pane->rows.rows);
}

static void update(void *state, unsigned changes)
{
    DiffPane *pane = state;
    if (changes & (CHANGED_PROFILE | CHANGED_FILTER | CHANGED_FOCUS))
        compare(pane);
    function_rows_follow(&pane->rows, changes);
}

static Figure format_ms(double ms, bool with_sign)
{
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%s%s",
             !with_sign || ms == 0 ? ""
             : ms < 0              ? "-"
                                   : "+",
             format_duration((uint64_t)llround(fmin(fabs(ms) * 1e6, 9e18))).text);
    return figure;
}

/* At most seven columns. */
static Figure format_change(double percent)
{
    if (!isfinite(percent) || percent == 0)
        return percent == 0 ? (Figure){"same"} : (Figure){"-"};
    Figure figure = format_percent_change(percent);
    if (percent >= 900)
        snprintf(figure.text, sizeof figure.text, "×%s", format_amount(1 + percent / 100).text);
    return figure;
}

static Role role_of_change(const DiffRow *row)
{
    return diff_row_is_noise(row)     ? ROLE_DIM
           : row->cause == CAUSE_NONE ? ROLE_TEXT
           : row->delta > 0           ? ROLE_HOT
                                      : ROLE_GOOD;
}

static void draw_name(const DiffPane *pane, Canvas cell, const DiffRow *row)
{
    const char *cause = diff_cause_name(row);
    if (row->id != NO_ID) {
        draw_name_and_note(pane->browser, cell, 0, row->id, cause);
        return;
    }
    char *name = name_shortened(row->function);
    canvas_text_squeezed(cell, 0, 0, canvas_text_right(cell, cell.width, 0, ROLE_DIM, cause) - 1,
                         ROLE_DIM, name);
    free(name);
}

static void draw_row(const void *state, Canvas canvas, size_t index)
{
    const DiffPane *pane = state;
    const DiffRow *row = pane->ranked.items[index].row;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        double figure = figure_of(row, column);
        Figure text = column <= COLUMN_CHANGE ? format_ms(figure, column == COLUMN_CHANGE)
                                              : format_change(figure);
        table_draw_cell(&pane->table, canvas, column,
                        column == COLUMN_CHANGE ? role_of_change(row) : ROLE_TEXT, text.text);
    }
    draw_name(pane, table_name_cell(&pane->table, canvas), row);
}

static void draw_summary(const DiffPane *pane, Canvas row)
{
    const DiffRow *total = &pane->diff->total;
    int x = canvas_textf(row, 1, 0, ROLE_TITLE, "Against %s", pane->baseline.title);
    x = canvas_textf(row, x, 0, ROLE_TEXT, "  traced time %s → %s  ",
                     format_ms(total->base.value, false).text,
                     format_ms(total->current.value, false).text);
    canvas_text(row, x, 0, total->delta > 0 ? ROLE_HOT : ROLE_GOOD,
                format_change(total->change.percent).text);
}

static void draw_detail(const DiffPane *pane, Canvas canvas, const DiffRow *row)
{
    if (row->id == NO_ID)
        draw_rule(canvas, row->function);
    else
        draw_function_rule(pane->browser, canvas_row(canvas, 0), row->id);
    canvas = canvas_inset(canvas, 1);
    int x = canvas_textf(canvas, 0, 1, ROLE_TEXT, "self %s → %s  ",
                         format_ms(row->base.value, false).text,
                         format_ms(row->current.value, false).text);
    canvas_text(canvas, x, 1, role_of_change(row), diff_cause_name(row));
    if (isnan(row->calls_percent) || isnan(row->per_call_percent))
        return;
    x = canvas_textf(canvas, 0, 2, ROLE_TEXT, "calls %s → %s   a call %s → %s",
                     format_amount(row->base.calls).text, format_amount(row->current.calls).text,
                     format_ms(row->base.per_call, false).text,
                     format_ms(row->current.per_call, false).text);
    if (!isnan(row->per_unit_percent))
        canvas_textf(canvas, x, 2, ROLE_TEXT, "   a unit %s → %s",
                     format_fine_duration(row->base.ns_per_unit).text,
                     format_fine_duration(row->current.ns_per_unit).text);
}

static void draw(void *state, Canvas canvas)
{
    DiffPane *pane = state;
    List *list = &pane->rows.list;
    if (!list->count) {
        if (pane->diff)
            draw_no_rows(pane->browser, canvas);
        else
            draw_explanation(canvas, pane->problem.message, pane->problem.hint);
        return;
    }
    draw_detail(pane, canvas_take_bottom(&canvas, 3), pane->ranked.items[list->cursor].row);
    ARRAY_EACH(warning, &pane->diff->warnings)
        canvas_textf(canvas_take_bottom(&canvas, 1), 1, 0, ROLE_WARNING, "! %s", *warning);
    if (pane->shared->profile->is_filtered)
        canvas_text(canvas_take_bottom(&canvas, 1), 1, 0, ROLE_WARNING,
                    "! whole runs: the time range and threads do not apply here");
    draw_summary(pane, canvas_take_top(&canvas, 1));
    sorter_draw_heading(&pane->sorter, &pane->table, canvas_take_top(&canvas, 1), "function");
    function_rows_draw(&pane->rows, canvas, true, draw_row, pane);
}

static bool handle(void *state, Action action)
{
    DiffPane *pane = state;
    if (action == ACTION_BASELINE) {
        baseline_choose(&pane->baseline);
        return true;
    }
    return pane->diff && (function_rows_handle(&pane->rows, action) ||
                          sorter_handle(&pane->sorter, pane->browser, action));
}

static bool mouse(void *state, Mouse event)
{
    DiffPane *pane = state;
    if (!pane->diff || (event.kind != MOUSE_CLICK && event.kind != MOUSE_DOUBLE_CLICK))
        return false;
    if (event.y == HEADING_ROWS - 1)
        sorter_click(&pane->sorter, table_column_at(&pane->table, event.x));
    return !function_rows_click(&pane->rows, event.y - HEADING_ROWS);
}

static const Hint *hints(void *state)
{
    static const Hint all[] = {{ACTION_OPEN, "callers"},  {ACTION_SORT, "sort"},
                               {ACTION_FILTER, "filter"}, {ACTION_BASELINE, "compare with…"},
                               {ACTION_RUN, "run again"}, {0}};
    return ((DiffPane *)state)->diff ? all : all + 3;
}

const Pane pane_diff = {
    .name = "diff",
    .title = "Diff",
    .beside = "callers",
    .size = sizeof(DiffPane),
    .start = start,
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
};
