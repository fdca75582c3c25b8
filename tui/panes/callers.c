/* One function between its callers and its callees, by call site, above the source of the site. */
#include "engine/base/files.h"
#include "engine/query/call_sites.h"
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

/* The callers or the callees. */
typedef struct {
    CallSiteList sites;
    List list;
    int y; /* of its first row */
} Side;

typedef struct {
    PANE_START;
    FunctionId center;
    uint64_t center_key;
    Side callers, callees;
    List cursor; /* over the callers, the center and the callees */
    int center_y;
    Table table;
    SourceView source;
} CallersPane;

/* NULL for the center. */
static const CallSiteStats *site_at(const CallersPane *pane, size_t row)
{
    size_t above = pane->callers.sites.count;
    if (row == above)
        return NULL;
    return row < above ? pane->callers.sites.items[row]
                       : pane->callees.sites.items[row - above - 1];
}

static FunctionId function_at(const CallersPane *pane, size_t row)
{
    const CallSiteStats *site = site_at(pane, row);
    return !site ? pane->center : row < pane->callers.sites.count ? site->caller : site->callee;
}

static void select_current(const CallersPane *pane)
{
    FunctionId function = function_at(pane, pane->cursor.cursor);
    browser_select_function(pane->browser, function == NO_ID ? pane->center : function);
}

/* Keeps the cursor as far from the center as it was. */
static void query_sites(CallersPane *pane)
{
    size_t former_above = pane->callers.sites.count;
    ARRAY_FREE(&pane->callers.sites);
    ARRAY_FREE(&pane->callees.sites);
    if (pane->center != NO_ID) {
        pane->callers.sites = query_callers(pane->shared->profile, pane->center);
        pane->callees.sites = query_callees(pane->shared->profile, pane->center);
        pane->center_key = function_key(catalog_function(pane->shared->catalog, pane->center));
    }
    if (pane->cursor.cursor >= former_above)
        pane->cursor.cursor += pane->callers.sites.count - former_above;
    list_set_count(&pane->cursor, pane->callers.sites.count + 1 + pane->callees.sites.count);
}

static void center_on(CallersPane *pane, FunctionId function)
{
    pane->center = function;
    query_sites(pane);
    pane->callers.list = pane->callees.list = (List){0};
    list_move_to(&pane->cursor, pane->callers.sites.count);
}

static void destroy(void *state)
{
    CallersPane *pane = state;
    ARRAY_FREE(&pane->callers.sites);
    ARRAY_FREE(&pane->callees.sites);
    source_view_free(&pane->source);
}

static FunctionId hottest_function(const Profile *profile)
{
    FunctionList top =
        query_functions(profile, &(FunctionQuery){by_self(leading_measure(profile)), .limit = 1});
    FunctionId function = top.count ? top.items[0] : NO_ID;
    ARRAY_FREE(&top);
    return function;
}

static void update(void *state, unsigned changes)
{
    CallersPane *pane = state;
    FunctionId selected = pane->shared->function;
    if (changes & CHANGED_TRACE)
        pane->center = function_with_key(pane->shared->view->whole, pane->center_key);
    if (changes & CHANGED_PROFILE)
        query_sites(pane);
    if (selected != NO_ID &&
        (changes & (CHANGED_SELECTION | CHANGED_FOCUS) || pane->center == NO_ID))
        center_on(pane, selected);
    else if (pane->center == NO_ID)
        center_on(pane, hottest_function(pane->shared->profile));
    if (browser_has_focus(pane->browser))
        select_current(pane);
}

static void draw_figures(const CallersPane *pane, Canvas row, const FunctionStats *callee,
                         uint64_t ns, Figure calls)
{
    const Profile *profile = pane->shared->profile;
    draw_share(table_cell(&pane->table, row, COLUMN_SHARE), share_of(ns, profile->traced_ns));
    table_draw_cell(&pane->table, row, COLUMN_TIME, ROLE_TEXT,
                    marked_figure(callee, format_duration(ns)).text);
    table_draw_cell(&pane->table, row, COLUMN_CALLS, ROLE_TEXT, calls.text);
}

/* Two sites of one function differ by their line, so that much always shows. A line alone would
 * pass for one of the caller's file, so a site in inlined code keeps the end of its file's name. */
static void draw_short_place(const CallersPane *pane, Canvas *cell, const CallSiteStats *site)
{
    const char *place = path_base_name(site->line.location), *colon = strrchr(place, ':');
    const FunctionStats *caller = profile_function(pane->shared->profile, site->caller);
    bool is_own_file = caller && strncmp(path_base_name(caller->identity->location), place,
                                         (size_t)(colon + 1 - place)) == 0;
    const char *shown = is_own_file ? colon : place;
    int width = MIN(text_width(shown), MAX(cell->width / 3, text_width(colon) + 1));
    Canvas room = canvas_take_right(cell, width + 1);
    if (width == text_width(shown)) {
        canvas_text(room, 1, 0, ROLE_DIM, shown);
        return;
    }
    while (text_width(shown) >= width || ((unsigned char)*shown & 0xc0) == 0x80)
        shown++;
    canvas_textf(room, 1, 0, ROLE_DIM, "…%s", shown);
}

static void draw_site(const CallersPane *pane, Canvas row, size_t index)
{
    const CallSiteStats *site = site_at(pane, index);
    FunctionId function = function_at(pane, index);
    Canvas cell = table_name_cell(&pane->table, row);
    const FunctionStats *callee = profile_function(pane->shared->profile, site->callee);
    draw_figures(pane, row, callee, site->incl_ns,
                 marked_path_calls(callee, format_count(site->calls)));
    const char *place = path_base_name(site->line.location);
    if (strchr(place, ':') &&
        text_width(browser_name(pane->browser, function)) + text_width(place) + 4 > cell.width) {
        draw_short_place(pane, &cell, site);
        place = "";
    }
    if (function == NO_ID)
        canvas_text(cell, 2, 0, ROLE_DIM, "no traced caller");
    else
        draw_name_and_note(pane->browser, cell, 2, function, place);
}

/* `first` is the cursor's row number for the side's first site. */
static void draw_side(CallersPane *pane, Side *side, Canvas canvas, size_t first)
{
    size_t own_row = pane->cursor.cursor - first;
    bool has_cursor = pane->cursor.cursor >= first && own_row < side->sites.count;
    side->list.cursor = has_cursor ? own_row : 0;
    list_set_count(&side->list, side->sites.count);
    list_layout(&side->list, canvas);
    for (size_t i = side->list.top; i < list_end(&side->list); i++)
        draw_site(pane, canvas_row(canvas, (int)(i - side->list.top)), first + i);
    List shown = side->list;
    shown.cursor = has_cursor ? own_row : SIZE_MAX;
    list_draw_cursor(&shown, canvas, true);
}

static void draw_center(CallersPane *pane, Canvas row, const FunctionStats *stats)
{
    draw_figures(pane, row, stats, stats->incl_ns, marked_calls(stats, format_count(stats->calls)));
    Canvas cell = table_name_cell(&pane->table, row);
    int x = canvas_text(cell, 0, 0, ROLE_TITLE, "● ");
    x = browser_draw_name(pane->browser, cell, x, ROLE_TITLE, pane->center);
    char *self = string_format(
        "self %s", format_share(share_of(stats->self_ns, pane->shared->profile->traced_ns)).text);
    if (x + text_width(self) + 2 <= cell.width)
        canvas_text_right(cell, cell.width, 0, ROLE_DIM, self);
    free(self);
    if (!site_at(pane, pane->cursor.cursor) && browser_has_focus(pane->browser))
        list_draw_cursor(&(List){.count = 1, .height = 1}, row, true);
}

static void draw_sites(CallersPane *pane, Canvas canvas, const FunctionStats *stats)
{
    const Profile *profile = pane->shared->profile;
    const Column columns[COLUMN_COUNT] = {
        {"total      ", 11, 1},
        {"time", 7, profile->info.mode == MODE_SAMPLED ? 0 : 3},
        {"calls", 5 + profile_has_estimates(pane->shared->profile), counts_calls(profile) ? 2 : 0}};
    int top = canvas.top, room = canvas.height - 3;
    int above = (int)MIN(pane->callers.sites.count, (size_t)room),
        below = (int)MIN(pane->callees.sites.count, (size_t)room);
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
    draw_side(pane, &pane->callees, canvas, pane->callers.sites.count + 1);
}

/* The call's line, or for the center that of the function. */
static SourceLine current_line(const CallersPane *pane)
{
    const CallSiteStats *site = site_at(pane, pane->cursor.cursor);
    if (site && *site->line.file)
        return site->line;
    FunctionId id = function_at(pane, pane->cursor.cursor);
    const Function *function =
        catalog_function(pane->shared->catalog, id == NO_ID ? pane->center : id);
    return (SourceLine){function->location, function->file, function->line};
}

static void draw(void *state, Canvas canvas)
{
    CallersPane *pane = state;
    FunctionId selected = pane->shared->function;
    if (!browser_has_focus(pane->browser) && selected != NO_ID &&
        (selected != pane->center || site_at(pane, pane->cursor.cursor)))
        center_on(pane, selected);
    const FunctionStats *stats = profile_function(pane->shared->profile, pane->center);
    if (!stats) {
        draw_explanation(
            canvas, "the selected function did not run in this time range and these threads", NULL);
        return;
    }
    int wanted = (int)MIN(pane->cursor.count + 3, (size_t)canvas.height);
    Canvas source = canvas_take_bottom(
        &canvas, MAX(canvas.height * 3 / 10, MIN(canvas.height - wanted, canvas.height * 3 / 5)));
    draw_sites(pane, canvas, stats);
    SourceLine line = current_line(pane);
    draw_rule(canvas_take_top(&source, 1), line.location);
    source_view_draw(&pane->source, source, line.file, line.line);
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
    bool goes_up = pane->cursor.cursor < pane->callers.sites.count;
    browser_remember(pane->browser);
    center_on(pane, function);
    /* On to the heaviest in the same direction, so that Enter alone walks a whole path. */
    list_move_to(&pane->cursor, goes_up ? 0 : pane->callers.sites.count + 1);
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
    else if (action == ACTION_LEFT || action == ACTION_RIGHT)
        list_move_to(&pane->cursor, action == ACTION_LEFT ? 0 : pane->callers.sites.count + 1);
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
    size_t above = pane->callers.sites.count;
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
    const CallersPane *pane = state;
    if (pane->center == NO_ID)
        return;
    found->file = current_line(pane).file;
    found->line = current_line(pane).line;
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
