/* Every function with its figures; below, the selected one's spread of times and slowest calls. */
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/function_list.h"
#include "tui/widgets/sorter.h"

#include <stdio.h>

enum {
    COLUMN_SHARE,
    COLUMN_SELF, /* these two are in the browser's measure */
    COLUMN_TOTAL,
    COLUMN_CALLS,
    COLUMN_MEAN,
    COLUMN_P50,
    COLUMN_P99,
    COLUMN_MAX,
    COLUMN_PER_UNIT,
    COLUMN_OTHERS, /* the self amount of each measure; counters have a pane of their own */
    COLUMN_COUNT = COLUMN_OTHERS + MEASURE_COUNTER,
    SLOWEST_WIDTH = 36,
    CHEAP_DETAIL_CELLS = 500,
};

typedef struct {
    Column column;
    FunctionOrder order;
} ColumnSpec;

static ColumnSpec column_spec(int column, Measure measure)
{
    static const int other_ranks[MEASURE_COUNTER] = {
        [MEASURE_WALL] = 6, [MEASURE_CPU] = 6, [MEASURE_BLOCKED] = 8};
    const ColumnSpec fixed[COLUMN_OTHERS] = {
        {{"", 11, 1}, BY_SELF},
        {{"self", 7, 2, "in its own code"}, by_self(measure)},
        {{"total", 7, 3, "with all that it calls"}, by_incl(measure)},
        {{"calls", 5, 2, "how often it was called"}, BY_CALLS},
        {{"mean", 7, 11, "wall time a call"}, BY_MEAN},
        {{"p50", 7, 9, "the median call"}, BY_P50},
        {{"p99", 7, 5, "99 of 100 calls were faster"}, BY_P99},
        {{"max", 7, 7, "the slowest call"}, BY_MAX},
        {{"per unit", 8, 10}, BY_SELF},
    };
    if (column < COLUMN_OTHERS)
        return fixed[column];
    if (column == COLUMN_COUNT)
        return (ColumnSpec){.order = BY_NAME};
    Measure other = (Measure)(column - COLUMN_OTHERS);
    int rank = other_ranks[other] ? other_ranks[other] : measure_is_time(other) ? 12 : 4;
    /* Beside `total`, a bare "wall" would be taken for one. */
    static const char *const titles[MEASURE_COUNTER] = {[MEASURE_WALL] = "self wall",
                                                        [MEASURE_CPU] = "self cpu",
                                                        [MEASURE_BLOCKED] = "self blocked"};
    const char *title = titles[other] ? titles[other] : measure_heading(other);
    return (ColumnSpec){{title, MAX(text_width(title), 7), other == measure ? 0 : rank,
                         measure_spec(other)->meaning},
                        by_self(other)};
}

typedef struct {
    PANE_START;
    FunctionRows rows;
    Sorter sorter;
    Measure measure; /* of the columns */
    ShareBasis basis;
    char share_title[16];
    Table table;
    Grid detail; /* as drawn last */
    List slowest;
    bool is_in_slowest;
    int slowest_x, slowest_y; /* of its first row */
} FunctionsPane;

static const FunctionStats *current_stats(const FunctionsPane *pane)
{
    return profile_function(pane->shared->profile, function_rows_current(&pane->rows));
}

static void query_rows(FunctionsPane *pane)
{
    FunctionQuery query = {column_spec(pane->sorter.column, pane->measure).order,
                           pane->sorter.reversed, pane->shared->filter};
    function_rows_replace(&pane->rows, query_functions(pane->shared->profile, &query));
    pane->basis = share_basis(pane->shared->profile,
                              query.order <= BY_CALLS ? query.order : by_self(pane->measure));
    FunctionOrder shared = pane->basis.figure;
    snprintf(pane->share_title, sizeof pane->share_title, "%% %-9s",
             shared == BY_CALLS  ? "calls"
             : shared >= BY_INCL ? "total"
                                 : measure_heading(order_measure(shared)));
    pane->sorter.columns[COLUMN_SHARE].title = pane->share_title;
}

static void sort_again(void *state)
{
    FunctionsPane *pane = state;
    pane->is_in_slowest = false;
    query_rows(pane);
    function_rows_move_to(&pane->rows, 0);
}

static void start(void *state)
{
    FunctionsPane *pane = state;
    pane->rows.browser = pane->browser;
    pane->sorter = (Sorter){
        .count = COLUMN_COUNT, .column = COLUMN_SELF, .changed = sort_again, .context = pane};
}

static void destroy(void *state)
{
    FunctionsPane *pane = state;
    ARRAY_FREE(&pane->rows.rows);
    grid_free(&pane->detail);
}

static bool has_zone_values(const Profile *profile)
{
    ARRAY_EACH(stats, &profile->functions)
        if (stats->identity && stats->marked->value_sum)
            return true;
    return false;
}

static void choose_columns(FunctionsPane *pane)
{
    const Profile *profile = pane->shared->profile;
    Column *columns = pane->sorter.columns;
    bool is_new_measure = pane->measure != pane->shared->measure;
    pane->measure = pane->shared->measure;
    for (int i = 0; i < COLUMN_COUNT; i++) {
        ColumnSpec spec = column_spec(i, pane->measure);
        Measure measure = order_measure(spec.order);
        bool is_offered = i < COLUMN_OTHERS || profile_offers_measure(profile, measure) ||
                          (measure == MEASURE_HOOKS && profile_has_measure(profile, measure));
        columns[i] = spec.column;
        if (!is_offered || function_order_needs(spec.order) & ~profile->info.capabilities)
            columns[i].rank = 0;
    }
    columns[COLUMN_CALLS].width += profile_has_estimates(profile);
    if (!has_zone_values(profile))
        columns[COLUMN_PER_UNIT].rank = 0;
    if ((is_new_measure && pane->sorter.column != COLUMN_TOTAL) ||
        !sorter_can_choose(&pane->sorter, pane->sorter.column)) {
        pane->sorter.column = COLUMN_SELF;
        pane->sorter.reversed = false;
    }
}

static void update(void *state, unsigned changes)
{
    FunctionsPane *pane = state;
    if (changes & CHANGED_PROFILE)
        choose_columns(pane);
    if (changes & (CHANGED_PROFILE | CHANGED_FILTER))
        query_rows(pane);
    if (changes & (CHANGED_SELECTION | CHANGED_FILTER | CHANGED_TRACE))
        pane->is_in_slowest = false;
    function_rows_follow(&pane->rows, changes);
}

static Figure cell_text(const FunctionsPane *pane, const FunctionStats *stats, int column)
{
    FunctionOrder order = column_spec(column, pane->measure).order;
    uint64_t figure = function_figure(stats, order);
    switch (column) {
    case COLUMN_CALLS:
        return marked_calls(stats, format_count(figure));
    case COLUMN_PER_UNIT:
        return stats->marked->value_sum ? format_time_per_unit(stats) : (Figure){""};
    default:
        if (figure && order == by_incl(order_measure(order)))
            return format_incl(stats, order_measure(order));
        return figure ? format_cost(stats, order_measure(order), figure) : (Figure){"-"};
    }
}

static void draw_row(const void *state, Canvas row, size_t index)
{
    const FunctionsPane *pane = state;
    FunctionId function = pane->rows.rows.items[index];
    const Profile *profile = pane->shared->profile;
    const FunctionStats *stats = profile_function(profile, function);
    draw_share_beside(table_cell(&pane->table, row, COLUMN_SHARE),
                      function_share(stats, pane->basis), pane->basis.largest);
    for (int column = COLUMN_SELF; column < COLUMN_COUNT; column++)
        table_draw_cell(&pane->table, row, column, ROLE_TEXT, cell_text(pane, stats, column).text);
    draw_name_and_note(pane->browser, table_name_cell(&pane->table, row), 0, function,
                       function_note(profile, stats));
}

static void draw_slowest(FunctionsPane *pane, Canvas canvas, const FunctionStats *stats)
{
    canvas_text(canvas_take_top(&canvas, 1), 1, 0, ROLE_HEADING, "slowest       at  in");
    list_set_count(&pane->slowest, stats->detail->slowest.count);
    list_layout(&pane->slowest, canvas);
    for (size_t i = pane->slowest.top; i < list_end(&pane->slowest); i++) {
        const CallRef *call = &stats->detail->slowest.items[i];
        canvas_textf(canvas_inset(canvas, 1), 0, (int)(i - pane->slowest.top), ROLE_TEXT,
                     "%7s  %7s  %s", format_duration(call->duration_ns).text,
                     format_duration(call->start_ns).text,
                     format_thread(pane->shared->profile, call->thread).text);
    }
    if (pane->is_in_slowest)
        list_draw_cursor(&pane->slowest, canvas, true);
}

/* Takes its rows off the bottom of `canvas`. */
static void draw_remarks(const FunctionsPane *pane, Canvas *canvas, const FunctionStats *stats)
{
    StringList remarks = {0};
    function_remarks(pane->shared->profile, stats, &remarks);
    int rows = MIN((int)remarks.count, MAX(canvas->height - 4, 1));
    Canvas notes = canvas_inset(canvas_take_bottom(canvas, rows), 1);
    for (int i = 0; i < notes.height; i++)
        canvas_text(notes, 0, i, ROLE_WARNING, remarks.items[i]);
    string_list_free(&remarks);
}

static void draw_spread(Canvas canvas, const FunctionStats *stats)
{
    draw_percentiles(canvas_take_top(&canvas, 1), stats);
    if (stats->timed_calls > 1 && canvas.height > 1) {
        Canvas axis = canvas_take_bottom(&canvas, 1);
        canvas_text(axis, 0, 0, ROLE_DIM, format_duration(stats->min_ns).text);
        canvas_text_centered(axis, 0, ROLE_DIM, "log scale");
        canvas_text_right(axis, axis.width, 0, ROLE_DIM, format_duration(stats->max_ns).text);
    }
    draw_latency_histogram(canvas, stats);
}

static void draw_detail(FunctionsPane *pane, Canvas canvas, int top)
{
    const FunctionStats *stats = current_stats(pane);
    draw_function_rule(pane->browser, canvas_take_top(&canvas, 1),
                       function_rows_current(&pane->rows));
    pane->slowest.count = 0;
    if (!counts_calls(pane->shared->profile))
        return;
    draw_remarks(pane, &canvas, stats);
    if (stats->detail->slowest.count) {
        Canvas right = canvas_take_right(&canvas, MIN(SLOWEST_WIDTH, canvas.width * 2 / 5));
        pane->slowest_x = canvas.width;
        pane->slowest_y = top + 2;
        draw_slowest(pane, right, stats);
    }
    draw_spread(canvas_inset(canvas, 1), stats);
}

static void draw(void *state, Canvas canvas)
{
    FunctionsPane *pane = state;
    if (!pane->rows.rows.count) {
        pane->slowest.count = 0;
        draw_no_rows(pane->browser, canvas);
        return;
    }
    int detail_rows = !counts_calls(pane->shared->profile) ? 1
                      : canvas.height < 18                 ? 4
                                                           : MIN(canvas.height * 3 / 10, 12);
    Canvas detail = canvas_take_bottom(&canvas, MAX(detail_rows, 1));
    if (detail.width * detail.height <= CHEAP_DETAIL_CELLS || pane->is_in_slowest ||
        !grid_fits(&pane->detail, detail) || !browser_is_scrolling(pane->browser)) {
        grid_reset(&pane->detail, detail.width, detail.height);
        draw_detail(pane, canvas_of(&pane->detail), canvas.height);
    }
    canvas_paste(detail, &pane->detail);
    pane->is_in_slowest &= pane->slowest.count > 0;
    sorter_draw_heading(&pane->sorter, &pane->table, canvas_take_top(&canvas, 1), "function");

    function_rows_draw(&pane->rows, canvas,
                       browser_has_focus(pane->browser) && !pane->is_in_slowest, draw_row, pane);
}

static bool handle_in_slowest(FunctionsPane *pane, Action action)
{
    const FunctionStats *stats = current_stats(pane);
    if (action == ACTION_OPEN && stats && pane->slowest.cursor < stats->detail->slowest.count)
        browser_open_call(pane->browser, function_rows_current(&pane->rows),
                          stats->detail->slowest.items[pane->slowest.cursor]);
    else if (action == ACTION_LEFT || action == ACTION_BACK)
        pane->is_in_slowest = false;
    else
        return list_handle(&pane->slowest, action);
    return true;
}

static bool handle(void *state, Action action)
{
    FunctionsPane *pane = state;
    if (pane->is_in_slowest && handle_in_slowest(pane, action))
        return true;
    if (!pane->is_in_slowest)
        pane->slowest.cursor = 0;
    if (action == ACTION_RIGHT) {
        pane->is_in_slowest = pane->slowest.count > 0;
        return true;
    }
    return function_rows_handle(&pane->rows, action) ||
           sorter_handle(&pane->sorter, pane->browser, action);
}

static bool mouse(void *state, Mouse event)
{
    FunctionsPane *pane = state;
    if (event.kind != MOUSE_CLICK && event.kind != MOUSE_DOUBLE_CLICK)
        return false;
    if (event.y == 0) {
        sorter_click(&pane->sorter, table_column_at(&pane->table, event.x));
        return true;
    }
    pane->is_in_slowest =
        event.x >= pane->slowest_x && list_click(&pane->slowest, event.y - pane->slowest_y);
    return !pane->is_in_slowest && !function_rows_click(&pane->rows, event.y - 1);
}

static const Hint *hints(void *state)
{
    static const Hint in_table[] = {{ACTION_OPEN, "callers"},
                                    {ACTION_SOURCE, "source"},
                                    {ACTION_SLOWEST_CALL, "slowest call"},
                                    {ACTION_NEXT_MEASURE, "measure"},
                                    {ACTION_SORT, "sort"},
                                    {ACTION_FILTER, "filter"},
                                    {ACTION_EXCLUDE, "exclude"},
                                    {ACTION_RUN, "run"},
                                    {ACTION_RIGHT, "other slow calls"},
                                    {ACTION_DETAILS, "details"},
                                    {ACTION_EDIT, "edit"},
                                    {0}};
    static const Hint in_slowest[] = {
        {ACTION_OPEN, "open in the timeline"}, {ACTION_BACK, "back to the table"}, {0}};
    static const Hint without_calls[] = {{ACTION_OPEN, "callers"},
                                         {ACTION_SOURCE, "source"},
                                         {ACTION_NEXT_MEASURE, "measure"},
                                         {ACTION_SORT, "sort"},
                                         {ACTION_FILTER, "filter"},
                                         {ACTION_DETAILS, "details"},
                                         {ACTION_EDIT, "edit"},
                                         {0}};
    const FunctionsPane *pane = state;
    return pane->is_in_slowest ? in_slowest : pane->slowest.count ? in_table : without_calls;
}

static void save(void *state, Place *place)
{
    const FunctionsPane *pane = state;
    *place = (Place){{pane->rows.list.top, pane->is_in_slowest, pane->slowest.cursor}};
}

static void restore(void *state, const Place *place)
{
    FunctionsPane *pane = state;
    pane->rows.list.top = place->values[0];
    pane->is_in_slowest = place->values[1];
    pane->slowest.cursor = place->values[2];
}

const Pane pane_functions = {
    .name = "functions",
    .title = "Functions",
    .beside = "callers",
    .size = sizeof(FunctionsPane),
    .start = start,
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .save = save,
    .restore = restore,
};
