/* One function between its callers and its callees, above the source of the selected call. */
#include "engine/base/files.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/function_list.h"
#include "tui/widgets/source.h"
#include "tui/widgets/table.h"

enum {
    COLUMN_SHARE,
    COLUMN_TIME,
    COLUMN_CALLS,
    COLUMN_COUNT
};

/* A function, or below one that is unfolded, one of the lines of its calls. */
typedef struct {
    const CallEdge *edge;
    const CallLine *line; /* NULL for the function */
} Row;

/* The callers or the callees. */
typedef struct {
    CallEdges edges;
    ARRAY(Row) rows;
    List list;
    int y; /* of its first row */
} Side;

typedef struct {
    PANE_START;
    EdgeCosts graph;
    FunctionId center;
    uint64_t center_key;
    Side callers, callees;
    bool shows_lines;
    List cursor; /* over the callers, the center and the callees */
    int center_y;
    Table table;
    SourceView source;
    FunctionLines costs; /* of the function whose source showed last */
} CallersPane;

/* NULL for the center. */
static const Row *row_at(const CallersPane *pane, size_t row)
{
    size_t above = pane->callers.rows.count;
    if (row == above)
        return NULL;
    return row < above ? &pane->callers.rows.items[row]
                       : &pane->callees.rows.items[row - above - 1];
}

static FunctionId function_at(const CallersPane *pane, size_t index)
{
    const Row *row = row_at(pane, index);
    if (!row)
        return pane->center;
    return index < pane->callers.rows.count ? row->edge->caller : row->edge->callee;
}

static void select_current(const CallersPane *pane)
{
    FunctionId function = function_at(pane, pane->cursor.cursor);
    browser_select_function(pane->browser, function == NO_ID ? pane->center : function);
}

static void free_side(Side *side)
{
    call_edges_free(&side->edges);
    ARRAY_FREE(&side->rows);
}

static void fill_side(Side *side, CallEdges edges, bool shows_lines)
{
    side->edges = edges;
    ARRAY_EACH(edge, &side->edges) {
        ARRAY_PUSH(&side->rows, (Row){edge});
        for (size_t i = 0; shows_lines && edge->lines.count > 1 && i < edge->lines.count; i++)
            ARRAY_PUSH(&side->rows, (Row){edge, &edge->lines.items[i]});
    }
}

/* Keeps the cursor as far from the center as it was. */
static void query_sites(CallersPane *pane)
{
    size_t former_above = pane->callers.rows.count;
    free_side(&pane->callers);
    free_side(&pane->callees);
    if (pane->center != NO_ID) {
        fill_side(&pane->callers, query_caller_edges(&pane->graph, pane->center),
                  pane->shows_lines);
        fill_side(&pane->callees, query_callee_edges(&pane->graph, pane->center),
                  pane->shows_lines);
        pane->center_key = function_key(catalog_function(pane->shared->catalog, pane->center));
    }
    if (pane->cursor.cursor >= former_above)
        pane->cursor.cursor += pane->callers.rows.count - former_above;
    list_set_count(&pane->cursor, pane->callers.rows.count + 1 + pane->callees.rows.count);
}

static void center_on(CallersPane *pane, FunctionId function)
{
    pane->center = function;
    query_sites(pane);
    pane->callers.list = pane->callees.list = (List){0};
    list_move_to(&pane->cursor, pane->callers.rows.count);
}

static void destroy(void *state)
{
    CallersPane *pane = state;
    free_side(&pane->callers);
    free_side(&pane->callees);
    edge_costs_free(&pane->graph);
    function_lines_free(&pane->costs);
    source_view_free(&pane->source);
}

static void update(void *state, unsigned changes)
{
    CallersPane *pane = state;
    FunctionId selected = pane->shared->function;
    if (changes & CHANGED_TRACE)
        pane->center = function_with_key(pane->shared->view->whole, pane->center_key);
    if (changes & CHANGED_PROFILE) {
        edge_costs_free(&pane->graph);
        pane->graph = query_edge_costs(pane->shared->profile, pane->shared->measure);
        pane->costs.function = NO_ID;
        query_sites(pane);
    }
    if (selected != NO_ID &&
        (changes & (CHANGED_SELECTION | CHANGED_FOCUS) || pane->center == NO_ID))
        center_on(pane, selected);
    else if (pane->center == NO_ID)
        center_on(pane, selected_or_costliest_function(pane->shared));
    if (browser_has_focus(pane->browser))
        select_current(pane);
}

static void draw_figures(const CallersPane *pane, Canvas row, const FunctionStats *callee,
                         uint64_t amount, Figure calls)
{
    Measure measure = pane->graph.measure;
    draw_share(table_cell(&pane->table, row, COLUMN_SHARE),
               share_of(amount, profile_total(pane->shared->profile, measure)));
    table_draw_cell(&pane->table, row, COLUMN_TIME, ROLE_TEXT,
                    amount ? format_total(callee, measure, amount).text : "-");
    table_draw_cell(&pane->table, row, COLUMN_CALLS, ROLE_TEXT, calls.text);
}

/* The costliest line of its calls, and how many others there are. A number alone is a line of the
 * caller's own body. The caller frees it. */
static char *describe_lines(const CallEdge *edge, bool is_short)
{
    if (!edge->lines.count)
        return string_copy("");
    const CallLine *top = edge->lines.items;
    const char *place = path_base_name(top->line.location), *colon = strrchr(place, ':');
    if (is_short)
        place = colon && top->is_in_caller ? colon : "";
    return edge->lines.count > 1 ? string_format("%s +%zu", place, edge->lines.count - 1)
                                 : string_copy(place);
}

static void draw_function(const CallersPane *pane, Canvas cell, FunctionId function,
                          const CallEdge *edge)
{
    if (function == NO_ID) {
        canvas_text(cell, 2, 0, ROLE_DIM, "no traced caller");
        return;
    }
    char *lines = describe_lines(edge, false);
    if (text_width(browser_name(pane->browser, function)) + text_width(lines) + 4 > cell.width) {
        free(lines);
        lines = describe_lines(edge, true);
    }
    canvas_text(canvas_take_right(&cell, text_width(lines) + 1), 1, 0, ROLE_DIM, lines);
    draw_name_and_note(pane->browser, cell, 2, function, "");
    free(lines);
}

static void draw_site(const CallersPane *pane, Canvas canvas, size_t index)
{
    const Row *row = row_at(pane, index);
    Canvas cell = table_name_cell(&pane->table, canvas);
    const FunctionStats *callee = profile_function(pane->shared->profile, row->edge->callee);
    draw_figures(
        pane, canvas, callee, row->line ? row->line->amount : row->edge->amount,
        marked_path_calls(callee, format_count(row->line ? row->line->calls : row->edge->calls)));
    if (row->line)
        canvas_text_squeezed(cell, 4, 0, cell.width - 4, ROLE_LOCATION,
                             path_base_name(row->line->line.location));
    else
        draw_function(pane, cell, function_at(pane, index), row->edge);
}

/* `first` is the cursor's row number for the side's first site. */
static void draw_side(CallersPane *pane, Side *side, Canvas canvas, size_t first)
{
    size_t own_row = pane->cursor.cursor - first;
    bool has_cursor = pane->cursor.cursor >= first && own_row < side->rows.count;
    side->list.cursor = has_cursor ? own_row : 0;
    list_set_count(&side->list, side->rows.count);
    list_layout(&side->list, canvas);
    for (size_t i = side->list.top; i < list_end(&side->list); i++)
        draw_site(pane, canvas_row(canvas, (int)(i - side->list.top)), first + i);
    List shown = side->list;
    shown.cursor = has_cursor ? own_row : SIZE_MAX;
    list_draw_cursor(&shown, canvas, true);
}

static void draw_center(CallersPane *pane, Canvas row, const FunctionStats *stats)
{
    draw_figures(pane, row, stats, edge_costs_total(&pane->graph, pane->center),
                 marked_calls(stats, format_count(stats->calls)));
    Canvas cell = table_name_cell(&pane->table, row);
    int x = canvas_text(cell, 0, 0, ROLE_TITLE, "● ");
    x = browser_draw_name(pane->browser, cell, x, ROLE_TITLE, pane->center);
    char *self = string_format(
        "self %s", format_share(share_of(function_self(stats, pane->graph.measure),
                                         profile_total(pane->shared->profile, pane->graph.measure)))
                       .text);
    if (x + text_width(self) + 2 <= cell.width)
        canvas_text_right(cell, cell.width, 0, ROLE_DIM, self);
    free(self);
    if (!row_at(pane, pane->cursor.cursor) && browser_has_focus(pane->browser))
        list_draw_cursor(&(List){.count = 1, .height = 1}, row, true);
}

static void draw_sites(CallersPane *pane, Canvas canvas, const FunctionStats *stats)
{
    const Profile *profile = pane->shared->profile;
    const Column columns[COLUMN_COUNT] = {
        {"total      ", 11, 1},
        {measure_heading(pane->graph.measure), 7, 3},
        {"calls", 5 + profile_has_estimates(pane->shared->profile), counts_calls(profile) ? 2 : 0}};
    int top = canvas.top, room = canvas.height - 3;
    int above = (int)MIN(pane->callers.rows.count, (size_t)room),
        below = (int)MIN(pane->callees.rows.count, (size_t)room);
    table_layout(&pane->table, columns, COLUMN_COUNT, canvas.width);
    table_draw_heading(&pane->table, canvas_take_top(&canvas, 1), "called from", -1, false);
    pane->callers.y = canvas.top - top;
    draw_side(pane, &pane->callers,
              canvas_take_top(&canvas, MIN(above, MAX(room / 2, room - below))), 0);
    pane->center_y = canvas.top - top;
    draw_center(pane, canvas_take_top(&canvas, 1), stats);
    canvas_text(table_name_cell(&pane->table, canvas_take_top(&canvas, 1)), 0, 0, ROLE_HEADING,
                below ? "calls" : "no traced callees");
    pane->callees.y = canvas.top - top;
    draw_side(pane, &pane->callees, canvas, pane->callers.rows.count + 1);
}

/* The cursor's, or NULL for the center. A center without source shows its costliest call. */
static const Row *row_in_source(const CallersPane *pane)
{
    const Row *row = row_at(pane, pane->cursor.cursor);
    bool has_source = *catalog_function(pane->shared->catalog, pane->center)->file;
    return row || has_source || !pane->callers.rows.count ? row : pane->callers.rows.items;
}

/* The function in whose body the cursor's call is made; for the center, itself. */
static const FunctionLines *current_costs(CallersPane *pane)
{
    const Row *row = row_in_source(pane);
    FunctionId function = row && row->edge->caller != NO_ID ? row->edge->caller : pane->center;
    if (function != pane->costs.function) {
        function_lines_free(&pane->costs);
        pane->costs = query_function_lines(&pane->graph, function);
    }
    return &pane->costs;
}

/* The call's line, or for the center its costliest. */
static SourceLine current_line(CallersPane *pane)
{
    const Row *row = row_in_source(pane);
    const CallLine *call = !row ? NULL : row->line ? row->line : row->edge->lines.items;
    if (call && *call->line.file)
        return call->line;
    FunctionId id = function_at(pane, pane->cursor.cursor);
    const Function *function =
        catalog_function(pane->shared->catalog, id == NO_ID ? pane->center : id);
    const LineCost *top =
        row ? NULL : function_line_ranked_next(current_costs(pane), NULL, false, false);
    return (SourceLine){function->location, function->file,
                        top && top->total ? top->line : function->line};
}

static void draw_source(CallersPane *pane, Canvas canvas)
{
    SourceLine line = current_line(pane);
    const FunctionLines *costs = current_costs(pane);
    const Function *costed = catalog_function(pane->shared->catalog, costs->function);
    char *title = *line.file ? string_format("%s:%u", path_base_name(line.file), line.line)
                             : string_copy(line.location);
    bool has_costs = costs->largest && string_equal(line.file, costed->file);
    draw_rule(canvas_take_top(&canvas, 1), title);
    free(title);
    if (has_costs)
        source_view_draw_heading(canvas_take_top(&canvas, 1), costs, "");
    source_view_draw(&pane->source, canvas, line, costed->unit, has_costs ? costs : NULL);
}

static void draw(void *state, Canvas canvas)
{
    CallersPane *pane = state;
    FunctionId selected = pane->shared->function;
    if (!browser_has_focus(pane->browser) && selected != NO_ID &&
        (selected != pane->center || row_at(pane, pane->cursor.cursor)))
        center_on(pane, selected);
    const FunctionStats *stats = profile_function(pane->shared->profile, pane->center);
    if (!stats) {
        draw_explanation(
            canvas, "the selected function did not run in this time range and these threads", NULL);
        return;
    }
    if (string_equal(browser_pane(pane->browser), "source")) { /* which has the same lines */
        draw_sites(pane, canvas, stats);
        return;
    }
    int wanted = (int)MIN(pane->cursor.count + 3, (size_t)canvas.height);
    Canvas source = canvas_take_bottom(
        &canvas, MAX(canvas.height * 3 / 10, MIN(canvas.height - wanted, canvas.height * 3 / 5)));
    draw_sites(pane, canvas, stats);
    draw_source(pane, source);
}

static void go_to_match(CallersPane *pane, bool forward)
{
    size_t count = pane->cursor.count, row = pane->cursor.cursor;
    do
        row = (row + (forward ? 1 : count - 1)) % count;
    while (row != pane->cursor.cursor &&
           style_role(browser_name_style(pane->browser, function_at(pane, row))) != ROLE_MATCH);
    list_move_to(&pane->cursor, row);
}

static void walk(CallersPane *pane)
{
    FunctionId function = function_at(pane, pane->cursor.cursor);
    if (function == NO_ID || function == pane->center)
        return;
    bool goes_up = pane->cursor.cursor < pane->callers.rows.count;
    browser_remember(pane->browser);
    center_on(pane, function);
    /* On to the heaviest in the same direction, so that Enter alone walks a whole path. */
    list_move_to(&pane->cursor, goes_up ? 0 : pane->callers.rows.count + 1);
}

/* The cursor stays on its function. */
static void toggle_lines(CallersPane *pane)
{
    FunctionId function = function_at(pane, pane->cursor.cursor);
    int side = COMPARE(pane->cursor.cursor, pane->callers.rows.count);
    pane->shows_lines = !pane->shows_lines;
    query_sites(pane);
    for (size_t row = pane->cursor.count; row-- > 0;)
        if (function_at(pane, row) == function && COMPARE(row, pane->callers.rows.count) == side)
            list_move_to(&pane->cursor, row);
}

static bool handle(void *state, Action action)
{
    CallersPane *pane = state;
    if (pane->center == NO_ID)
        return false;
    bool is_taken = true;
    pane->cursor.height = pane->callees.list.height;
    if (action == ACTION_OPEN)
        walk(pane);
    else if (action == ACTION_TOGGLE)
        toggle_lines(pane);
    else if (action == ACTION_LEFT || action == ACTION_RIGHT)
        list_move_to(&pane->cursor, action == ACTION_LEFT ? 0 : pane->callers.rows.count + 1);
    else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH)
        go_to_match(pane, action == ACTION_NEXT_MATCH);
    else
        is_taken = list_handle(&pane->cursor, action);
    select_current(pane);
    return is_taken;
}

static bool mouse(void *state, Mouse event)
{
    CallersPane *pane = state;
    size_t above = pane->callers.rows.count;
    if (event.kind != MOUSE_CLICK || !profile_function(pane->shared->profile, pane->center))
        return false;
    if (event.y == pane->center_y)
        list_move_to(&pane->cursor, above);
    else if (list_click(&pane->callers.list, event.y - pane->callers.y))
        list_move_to(&pane->cursor, pane->callers.list.cursor);
    else if (list_click(&pane->callees.list, event.y - pane->callees.y))
        list_move_to(&pane->cursor, above + 1 + pane->callees.list.cursor);
    select_current(pane);
    return true;
}

static const Hint *hints(void *state)
{
    (void)state;
    static const Hint all[] = {{ACTION_OPEN, "walk there"},
                               {ACTION_TOGGLE, "by line"},
                               {ACTION_SOURCE, "source"},
                               {ACTION_BACK, "back"},
                               {ACTION_EDIT, "edit"},
                               {ACTION_SLOWEST_CALL, "slowest call"},
                               {ACTION_EXCLUDE, "exclude"},
                               {ACTION_FIND_FUNCTION, "find"},
                               {ACTION_LEFT, "top caller"},
                               {ACTION_RIGHT, "top callee"},
                               {0}};
    return all;
}

static void target(void *state, Target *found)
{
    CallersPane *pane = state;
    if (pane->center == NO_ID)
        return;
    SourceLine line = current_line(pane);
    if (string_equal(line.file, pane->source.path) && pane->source.line_starts.count)
        line = source_view_place(&pane->source, line.line);
    found->file = line.file;
    found->line = line.line;
}

static void save(void *state, Place *place)
{
    const CallersPane *pane = state;
    *place = (Place){
        {pane->center_key, pane->cursor.cursor, pane->center, pane->shared->view->trace_number}};
}

static void restore(void *state, const Place *place)
{
    CallersPane *pane = state;
    const SessionView *view = pane->shared->view;
    FunctionId center = place->values[3] == view->trace_number
                            ? (FunctionId)place->values[2]
                            : function_with_key(view->whole, place->values[0]);
    if (center == NO_ID)
        return;
    center_on(pane, center);
    list_move_to(&pane->cursor, place->values[1]);
    select_current(pane);
}

const Pane pane_callers = {
    .name = "callers",
    .title = "Callers",
    .needs = CAN_SHOW_PATHS,
    .beside = "tree",
    .size = sizeof(CallersPane),
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .target = target,
    .save = save,
    .restore = restore,
};
