/* The selected function's source, with what each line costs; below, what makes up one line's. */
#include "tui/widgets/source.h"
#include "engine/base/files.h"
#include "tui/dialogs/dialogs.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/function_list.h"

#include <sys/stat.h>

enum {
    COLUMNS_A_SCROLL = 8,
    NAME_COLUMN = 26
};

typedef struct {
    PANE_START;
    EdgeCosts graph;
    FunctionLines costs;
    uint64_t function_key;
    SourceView source;
    List list; /* over the file's lines; without the file, over those that have a cost */
    uint32_t line;
    bool ranks_by_self;
    bool was_moved;    /* until then, the cursor follows the costliest line as figures change */
    bool wants_centre; /* the cursor has jumped */
} SourcePane;

static const FunctionStats *shown_stats(const SourcePane *pane)
{
    return profile_function(pane->shared->profile, pane->costs.function);
}

static void jump_to(SourcePane *pane, uint32_t line)
{
    pane->wants_centre |= line != pane->line;
    pane->line = line;
}

static void go_to_costliest(SourcePane *pane)
{
    const LineCost *top = function_line_ranked_next(&pane->costs, NULL, pane->ranks_by_self, false);
    if (shown_stats(pane))
        jump_to(pane, top && top->total ? top->line : shown_stats(pane)->identity->line);
    pane->was_moved = false;
}

static void show_function(SourcePane *pane, FunctionId function)
{
    uint64_t key =
        function == NO_ID ? 0 : function_key(catalog_function(pane->shared->catalog, function));
    bool keeps_line =
        pane->was_moved && key == pane->function_key && pane->costs.measure == pane->graph.measure;
    function_lines_free(&pane->costs);
    pane->costs = query_function_lines(&pane->graph, function);
    pane->function_key = key;
    if (!keeps_line)
        go_to_costliest(pane);
}

static void destroy(void *state)
{
    SourcePane *pane = state;
    edge_costs_free(&pane->graph);
    function_lines_free(&pane->costs);
    source_view_free(&pane->source);
}

static void update(void *state, unsigned changes)
{
    SourcePane *pane = state;
    if (changes & CHANGED_PROFILE) {
        edge_costs_free(&pane->graph);
        pane->graph = query_edge_costs(pane->shared->profile, pane->shared->measure);
    }
    show_function(pane, selected_or_costliest_function(pane->shared));
    if (browser_has_focus(pane->browser))
        browser_select_function(pane->browser, pane->costs.function);
}

static bool has_text(const SourcePane *pane)
{
    return pane->source.line_starts.count > 0;
}

static uint32_t line_in_row(const SourcePane *pane, size_t row)
{
    return has_text(pane) ? (uint32_t)row + 1 : pane->costs.lines.items[row].line;
}

static void lay_out(SourcePane *pane, Canvas canvas)
{
    const FunctionLines *costs = &pane->costs;
    const LineCost *cost = function_line_cost(costs, pane->line);
    size_t last = costs->lines.count ? ARRAY_LAST(&costs->lines)->line : 0;
    List *list = &pane->list;
    list_set_count(list,
                   has_text(pane) ? MAX(pane->source.line_starts.count, last) : costs->lines.count);
    list_move_to(list, has_text(pane) ? subtract_or_zero(pane->line, 1)
                       : cost         ? (size_t)(cost - costs->lines.items)
                                      : 0);
    if (pane->wants_centre)
        list->top = subtract_or_zero(list->cursor, (uint64_t)canvas.height / 2);
    pane->wants_centre = false;
    list_layout(list, canvas);
    /* Not with every step, or the text would shake as it scrolls. */
    if (!browser_is_scrolling(pane->browser))
        source_view_unindent(&pane->source, (uint32_t)list->top + 1, canvas.height);
}

static void draw_part(const SourcePane *pane, Canvas row, const LinePart *part)
{
    const FunctionStats *callee = profile_function(pane->shared->profile, part->callee);
    draw_share(canvas_part(row, 1, 0, 6, 1), share_of(part->amount, pane->costs.whole));
    canvas_text_right(row, NAME_COLUMN - 8, 0, ROLE_TEXT,
                      (callee ? format_total(callee, pane->costs.measure, part->amount)
                              : format_own_line_cost(&pane->costs, part->amount))
                          .text);
    if (!callee) {
        canvas_textf(row, NAME_COLUMN + 2, 0, ROLE_TEXT, "%s%s",
                     *part->inlined ? part->inlined : "its own code",
                     *part->inlined ? ", inlined" : "");
        return;
    }
    if (function_has_calls(pane->shared->profile, callee))
        canvas_textf(row, NAME_COLUMN - 7, 0, ROLE_DIM, "%6s×",
                     marked_path_calls(callee, format_count(part->calls)).text);
    draw_name_and_note(pane->browser, row, NAME_COLUMN + 2, part->callee, "");
}

static void draw_parts(const SourcePane *pane, Canvas canvas)
{
    const LineCost *cost = function_line_cost(&pane->costs, pane->line);
    size_t count = cost ? cost->parts.count : 0, room = (size_t)MAX(canvas.height - 1, 0);
    Text title = {0};
    text_addf(&title, "line %u", pane->line);
    if (count > room)
        text_addf(&title, ", %zu of its %zu parts", room, count);
    draw_rule(canvas_take_top(&canvas, 1), text_string(&title));
    text_free(&title);
    for (size_t i = 0; i < MIN(count, room); i++)
        draw_part(pane, canvas_row(canvas, (int)i), &cost->parts.items[i]);
    if (!count)
        canvas_text(canvas, 1, 0, ROLE_DIM, "No call and no sample was seen on this line.");
}

static bool was_edited_since_build(const SourcePane *pane, const Function *function)
{
    struct stat binary;
    return has_text(pane) && stat(function->module, &binary) == 0 &&
           pane->source.modified.tv_sec > binary.st_mtim.tv_sec;
}

/* What the gutter does not tell. The caller frees it; NULL if there is nothing. */
static char *remark(const SourcePane *pane, const Function *function)
{
    const FunctionLines *costs = &pane->costs;
    if (!has_text(pane))
        return string_format("%s is not on this machine", path_base_name(function->file));
    if (was_edited_since_build(pane, function))
        return string_copy("edited since the build: the lines may have moved");
    if (costs->without_line * 100 <= edge_costs_total(&pane->graph, costs->function))
        return NULL;
    return string_format("%s more is on no known line",
                         format_measure(costs->measure, costs->without_line).text);
}

static void draw(void *state, Canvas canvas)
{
    SourcePane *pane = state;
    const FunctionStats *stats = shown_stats(pane);
    pane->list.count = 0;
    if (!stats) {
        draw_explanation(
            canvas, "the selected function did not run in this time range and these threads", NULL);
        return;
    }
    draw_function_rule(pane->browser, canvas_take_top(&canvas, 1), pane->costs.function);
    if (!*stats->identity->file) {
        char *callers = string_format("press %s for the lines that call it",
                                      browser_key(pane->browser, ACTION_OPEN));
        draw_explanation(canvas, "no source is known for this function",
                         stats->identity->kind == FUNCTION_CODE ? "build with -g, and run again"
                                                                : callers);
        free(callers);
        return;
    }
    source_view_load(&pane->source, stats->identity->file, stats->identity->unit);
    char *note = remark(pane, stats->identity);
    source_view_draw_heading(canvas_take_top(&canvas, 1), &pane->costs, note ? note : "");
    free(note);
    draw_parts(pane, canvas_take_bottom(&canvas, MAX(canvas.height / 5, 3)));
    lay_out(pane, canvas);
    for (size_t row = pane->list.top; row < list_end(&pane->list); row++)
        source_view_draw_line(&pane->source, canvas_row(canvas, (int)(row - pane->list.top)),
                              line_in_row(pane, row), &pane->costs, false);
    list_draw_cursor(&pane->list, canvas, browser_has_focus(pane->browser));
}

static void take_cursor(SourcePane *pane)
{
    pane->line = line_in_row(pane, pane->list.cursor);
    pane->was_moved = true;
}

static void go_by_rank(SourcePane *pane, bool backward)
{
    const LineCost *next = function_line_ranked_next(
        &pane->costs, function_line_cost(&pane->costs, pane->line), pane->ranks_by_self, backward);
    if (next)
        jump_to(pane, next->line);
    else
        browser_say(pane->browser, "no line costs %s", backward ? "more" : "less");
    pane->was_moved = true;
}

static void open_callee(SourcePane *pane)
{
    const LineCost *cost = function_line_cost(&pane->costs, pane->line);
    for (size_t i = 0; cost && i < cost->parts.count; i++) {
        FunctionId callee = cost->parts.items[i].callee;
        if (callee == NO_ID || callee == pane->costs.function)
            continue;
        browser_remember(pane->browser);
        browser_select_function(pane->browser, callee);
        show_function(pane, callee);
        return;
    }
    browser_say(pane->browser, "this line calls no other traced function");
}

static bool handle(void *state, Action action)
{
    SourcePane *pane = state;
    size_t *hidden = &pane->source.hidden_columns;
    if (!pane->list.count && action == ACTION_OPEN)
        open_callers(pane->browser);
    if (!pane->list.count)
        return action == ACTION_OPEN;
    if (list_handle(&pane->list, action)) {
        take_cursor(pane);
    } else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH) {
        go_by_rank(pane, action == ACTION_PREVIOUS_MATCH);
    } else if (action == ACTION_HOT_PATH || action == ACTION_SORT) {
        pane->ranks_by_self ^= action == ACTION_SORT;
        go_to_costliest(pane);
    } else if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        *hidden = action == ACTION_LEFT ? subtract_or_zero(*hidden, COLUMNS_A_SCROLL)
                                        : *hidden + COLUMNS_A_SCROLL;
    } else if (action == ACTION_OPEN) {
        open_callee(pane);
    } else {
        return false;
    }
    return true;
}

static bool mouse(void *state, Mouse event)
{
    SourcePane *pane = state;
    if (event.kind == MOUSE_CLICK && list_click(&pane->list, event.y - 2))
        take_cursor(pane);
    return false;
}

static const Hint *hints(void *state)
{
    static const Hint by_total[] = {{ACTION_NEXT_MATCH, "next costliest"},
                                    {ACTION_SORT, "by self"},
                                    {ACTION_OPEN, "callee"},
                                    {ACTION_EDIT, "edit"},
                                    {ACTION_BACK, "back"},
                                    {ACTION_NEXT_MEASURE, "measure"},
                                    {0}};
    static const Hint by_self[] = {{ACTION_NEXT_MATCH, "next by self"},
                                   {ACTION_SORT, "by total"},
                                   {ACTION_OPEN, "callee"},
                                   {ACTION_EDIT, "edit"},
                                   {ACTION_BACK, "back"},
                                   {ACTION_NEXT_MEASURE, "measure"},
                                   {0}};
    return ((SourcePane *)state)->ranks_by_self ? by_self : by_total;
}

static void target(void *state, Target *found)
{
    const SourcePane *pane = state;
    found->line = pane->line;
    if (pane->list.count && has_text(pane)) {
        SourceLine place = source_view_place(&pane->source, pane->line);
        *found = (Target){place.file, place.line, found->text};
    }
}

static void save(void *state, Place *place)
{
    const SourcePane *pane = state;
    *place = (Place){{pane->function_key, pane->line, pane->list.top}};
}

static void restore(void *state, const Place *place)
{
    SourcePane *pane = state;
    if (place->values[0] != pane->function_key)
        return;
    pane->line = (uint32_t)place->values[1];
    pane->list.top = place->values[2];
    pane->was_moved = true;
    pane->wants_centre = false;
}

const Pane pane_source = {
    .name = "source",
    .title = "Source",
    .beside = "callers",
    .size = sizeof(SourcePane),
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
