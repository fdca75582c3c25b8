/* This run against another: whose own cost changed by more than noise, and whether by calls or by
 * the cost of a call. */
#include "engine/base/files.h"
#include "engine/export/diff_output.h"
#include "tui/dialogs/dialogs.h"
#include "tui/dialogs/save_as.h"
#include "tui/panes/diff/icicle.h"
#include "tui/panes/diff/sides.h"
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
    SUMMARY_ROWS = 2,
    HEADING_ROWS = SUMMARY_ROWS + 1,
};

typedef struct {
    bool is_last; /* noise or no change, in a ranking by change */
    double figure;
    const DiffRow *row;
} Ranked;

typedef struct {
    PANE_START;
    Sides sides;
    Diff *diff; /* NULL if there is none, and then `problem` says why */
    Error problem;
    ARRAY(Ranked) ranked;
    FunctionRows rows; /* beside `ranked` */
    Sorter sorter;
    Table table;
    bool shows_flame;
    Icicle icicle;
    SaveAs destination;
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
    return a->is_last != b->is_last ? COMPARE(a->is_last, b->is_last)
           : a->figure != b->figure ? COMPARE(b->figure, a->figure)
           : by_name                ? by_name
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
        bool is_last = (diff_row_is_noise(row) || (row->cause == CAUSE_NONE && row->delta == 0)) &&
                       pane->sorter.column >= COLUMN_CHANGE && pane->sorter.column < COLUMN_COUNT;
        ARRAY_PUSH(&pane->ranked, (Ranked){is_last, isnan(figure) ? -1 : figure, row});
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

/* A stored report is of a whole run, so the time range and the threads do not apply. */
static void compare(DiffPane *pane)
{
    diff_free(pane->diff);
    pane->diff = NULL;
    if (sides_refresh(&pane->sides, &pane->problem))
        pane->diff = diff_create(pane->sides.base.report, pane->sides.current.report,
                                 &(DiffQuery){pane->shared->filter}, &pane->problem);
    rank_rows(pane);
    icicle_rebuild(&pane->icicle, pane->shows_flame ? pane->diff : NULL);
}

static void compare_again(void *state)
{
    compare(state);
    function_rows_move_to(&((DiffPane *)state)->rows, 0);
}

static void start(void *state)
{
    DiffPane *pane = state;
    pane->rows.browser = pane->icicle.browser = pane->browser;
    pane->sides = (Sides){pane->browser, .changed = compare_again, .context = pane};
    pane->sorter = (Sorter){{{"before", 7, 6, "its own cost in the other run"},
                             {"now", 7, 5, "its own cost in this run"},
                             {"change", 8, 2, "in its own cost; noise comes last"},
                             {"%", 7, 7, "the change, in percent"},
                             {"calls", 7, 3, "the change in the number of calls"},
                             {"per call", 8, 4, "the change in its own cost a call"}},
                            COLUMN_COUNT,
                            COLUMN_CHANGE,
                            .changed = compare_again,
                            .context = pane};
}

static void destroy(void *state)
{
    DiffPane *pane = state;
    diff_free(pane->diff);
    sides_free(&pane->sides);
    icicle_free(&pane->icicle);
    save_as_free(&pane->destination);
    ARRAY_FREE(&pane->ranked);
    ARRAY_FREE(&pane->rows.rows);
}

static void update(void *state, unsigned changes)
{
    DiffPane *pane = state;
    if (changes & (CHANGED_PROFILE | CHANGED_FILTER | CHANGED_FOCUS | CHANGED_HISTORY))
        compare(pane);
    function_rows_follow(&pane->rows, changes);
}

static Figure format_figure(const DiffPane *pane, double amount, bool with_sign)
{
    const DiffReport *report = pane->diff->current;
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%s%.20s",
             !with_sign || amount == 0 ? ""
             : amount < 0              ? "-"
                                       : "+",
             diff_format_amount(report, amount).text);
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

/* The engine's three kinds of noise are one here; the detail tells them apart. */
static const char *short_cause(const DiffRow *row)
{
    return diff_row_is_noise(row) ? "within noise" : diff_cause_name(row);
}

/* The verdict matters more than the middle of a name. */
static void draw_name(const DiffPane *pane, Canvas cell, const DiffRow *row)
{
    const char *cause = short_cause(row);
    canvas_text(canvas_take_right(&cell, MIN(text_width(cause) + 1, cell.width * 3 / 5)), 1, 0,
                role_of_change(row), cause);
    if (row->id != NO_ID) {
        browser_draw_name(pane->browser, cell, 0, browser_name_style(pane->browser, row->id),
                          row->id);
        return;
    }
    char *name = name_shortened(row->function);
    canvas_text_squeezed(cell, 0, 0, cell.width, ROLE_DIM, name);
    free(name);
}

static void draw_row(const void *state, Canvas canvas, size_t index)
{
    const DiffPane *pane = state;
    const DiffRow *row = pane->ranked.items[index].row;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        double figure = figure_of(row, column);
        Figure text = column <= COLUMN_CHANGE ? format_figure(pane, figure, column == COLUMN_CHANGE)
                                              : format_change(figure);
        table_draw_cell(&pane->table, canvas, column,
                        column == COLUMN_CHANGE || diff_row_is_noise(row) ? role_of_change(row)
                                                                          : ROLE_TEXT,
                        text.text);
    }
    draw_name(pane, table_name_cell(&pane->table, canvas), row);
}

static void draw_verdict(const DiffPane *pane, Canvas row, int x)
{
    const Diff *diff = pane->diff;
    const DiffRow *total = &diff->key_total;
    if (diff->current_is_partial || diff->base_is_partial) {
        const DiffReport *report = diff->current_is_partial ? diff->current : diff->base;
        canvas_textf(row, x, 0, ROLE_BAD, "no verdict: %s %s", report->name,
                     report->conditions.has_failed ? "failed" : "is not whole");
    } else if (diff_row_is_noise(total) || total->delta == 0) {
        canvas_textf(row, x, 0, ROLE_STRONG, "%s%s", format_change(total->change.percent).text,
                     total->delta == 0 ? "" : ", within noise");
    } else {
        canvas_textf(row, x, 0, total->delta > 0 ? ROLE_HOT : ROLE_GOOD, "%s, %s",
                     format_change(total->change.percent).text,
                     total->delta > 0 ? "worse" : "better");
    }
}

static void draw_certainty(const DiffPane *pane, Canvas row, int x)
{
    const Diff *diff = pane->diff;
    if (diff->has_intervals)
        canvas_textf(row, x, 0, ROLE_DIM, "medians of %zu and %zu runs: %s to %s",
                     diff->base->run_count, diff->current->run_count,
                     format_change(diff->key_total.change.low).text,
                     format_change(diff->key_total.change.high).text);
    else if (diff->jitter.is_unsteady)
        canvas_textf(row, x, 0, ROLE_DIM, "without repeats, under %g%% is noise; key %s sets them",
                     jitter_percent(1), browser_key(pane->browser, ACTION_REPEATS));
}

static void draw_summary(const DiffPane *pane, Canvas canvas)
{
    const Diff *diff = pane->diff;
    Canvas first = canvas_row(canvas, 0), second = canvas_row(canvas, 1);
    int x = canvas_textf(first, 1, 0, ROLE_TITLE, "Against %.30s", diff->base->name);
    draw_certainty(pane, first, x + 2);
    x = canvas_textf(second, 1, 0, ROLE_TEXT, "%s %s → %s",
                     measure_title(&pane->shared->view->whole->info, pane->sides.measure),
                     format_figure(pane, diff->key_total.base.value, false).text,
                     format_figure(pane, diff->key_total.current.value, false).text);
    draw_verdict(pane, second, x + 2);
}

static void draw_warning(Canvas *canvas, const char *warning)
{
    enum {
        MAX_ROWS = 2
    };
    Canvas trial = canvas_part(*canvas, 0, 0, canvas->width - 4, 0);
    int rows = MIN(draw_paragraph(trial, 0, ROLE_WARNING, warning), MAX_ROWS);
    Canvas area = canvas_take_bottom(canvas, rows);
    canvas_text(canvas_take_left(&area, 3), 1, 0, ROLE_WARNING, "!");
    canvas_take_right(&area, 1);
    draw_paragraph(area, 0, ROLE_WARNING, warning);
}

static void draw_warnings(const DiffPane *pane, Canvas *canvas)
{
    ARRAY_EACH(warning, &pane->diff->warnings) {
        char *advice = browser_advice(pane->browser, *warning);
        draw_warning(canvas, advice);
        free(advice);
    }
    if (pane->shared->profile->is_filtered)
        draw_warning(canvas, "whole runs: the time range and threads do not apply here");
}

static void draw_detail(const DiffPane *pane, Canvas canvas, const DiffRow *row)
{
    if (row->id == NO_ID)
        draw_rule(canvas, row->function);
    else
        draw_function_rule(pane->browser, canvas_row(canvas, 0), row->id);
    canvas = canvas_inset(canvas, 1);
    int x = canvas_textf(canvas, 0, 1, ROLE_TEXT, "self %s → %s  ",
                         format_figure(pane, row->base.value, false).text,
                         format_figure(pane, row->current.value, false).text);
    x = canvas_text(canvas, x, 1, role_of_change(row), diff_cause_name(row));
    if (pane->diff->has_intervals && isfinite(row->change.high))
        canvas_textf(canvas, x + 2, 1, ROLE_DIM, "%s to %s", format_change(row->change.low).text,
                     format_change(row->change.high).text);
    if (isnan(row->calls_percent) || isnan(row->per_call_percent))
        return;
    x = canvas_textf(canvas, 0, 2, ROLE_TEXT, "calls %s → %s   a call %s → %s",
                     format_amount(row->base.calls).text, format_amount(row->current.calls).text,
                     format_figure(pane, row->base.per_call, false).text,
                     format_figure(pane, row->current.per_call, false).text);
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
            draw_problem(pane->browser, canvas, pane->problem.message, pane->problem.hint);
        return;
    }
    draw_summary(pane, canvas_take_top(&canvas, SUMMARY_ROWS));
    if (pane->shows_flame) {
        draw_warnings(pane, &canvas);
        icicle_draw(&pane->icicle, canvas);
        return;
    }
    draw_detail(pane, canvas_take_bottom(&canvas, 3), pane->ranked.items[list->cursor].row);
    draw_warnings(pane, &canvas);
    sorter_draw_heading(&pane->sorter, &pane->table, canvas_take_top(&canvas, 1), "function");
    function_rows_draw(&pane->rows, canvas, true, draw_row, pane);
}

/* The comparison may have changed while the prompt was open. */
static void save(void *state, const char *path)
{
    DiffPane *pane = state;
    Error error = pane->problem;
    OutputFile file;
    bool ok = pane->diff && output_file_open(&file, path, &error), is_open = ok;
    if (ok && pane->shows_flame)
        ok = diff_write_svg(pane->diff, file.stream, &error);
    else if (ok)
        diff_write_markdown(pane->diff, 0, file.stream);
    if (is_open && !ok)
        output_file_discard(&file);
    if (ok && output_file_commit(&file, &error))
        browser_say(pane->browser, "wrote %s", path);
    else
        browser_say_error(pane->browser, &error);
}

static bool handle(void *state, Action action)
{
    DiffPane *pane = state;
    if (action == ACTION_BASELINE) {
        sides_choose_base(&pane->sides);
        return true;
    }
    if (pane->diff && action == ACTION_DIFF_FLAME) {
        pane->shows_flame = !pane->shows_flame;
        icicle_rebuild(&pane->icicle, pane->shows_flame ? pane->diff : NULL);
        function_rows_follow(&pane->rows, CHANGED_SELECTION);
        return true;
    }
    if (pane->diff && action == ACTION_EXPORT) {
        save_as_ask(&pane->destination, pane->browser, "diff", pane->shows_flame ? "svg" : "md",
                    save, pane);
        return true;
    }
    if (pane->shows_flame)
        return icicle_handle(&pane->icicle, action);
    return pane->diff && (function_rows_handle(&pane->rows, action) ||
                          sorter_handle(&pane->sorter, pane->browser, action));
}

static bool mouse(void *state, Mouse event)
{
    DiffPane *pane = state;
    if (!pane->diff || (event.kind != MOUSE_CLICK && event.kind != MOUSE_DOUBLE_CLICK))
        return false;
    if (pane->shows_flame)
        return !icicle_click(&pane->icicle, event.x, event.y - SUMMARY_ROWS);
    if (event.y == HEADING_ROWS - 1)
        sorter_click(&pane->sorter, table_column_at(&pane->table, event.x));
    return !function_rows_click(&pane->rows, event.y - HEADING_ROWS);
}

static const Hint *hints(void *state)
{
    static const Hint table[] = {{ACTION_OPEN, "callers"},
                                 {ACTION_DIFF_FLAME, "flame"},
                                 {ACTION_SORT, "sort"},
                                 {ACTION_BASELINE, "compare with…"},
                                 {ACTION_RUN, "run again"},
                                 {ACTION_REPEATS, "repeats"},
                                 {0}};
    static const Hint flame[] = {{ACTION_OPEN, "zoom"},        {ACTION_BACK, "out"},
                                 {ACTION_DIFF_FLAME, "table"}, {ACTION_BASELINE, "compare with…"},
                                 {ACTION_EXPORT, "export"},    {0}};
    DiffPane *pane = state;
    return !pane->diff ? table + 3 : pane->shows_flame ? flame : table;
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
