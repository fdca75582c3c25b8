/* The first screen: findings in plain words, the hot path and the hottest functions, each a link.
 */
#include "engine/query/findings.h"
#include "engine/query/hot_path.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/function_list.h"

enum {
    HOT_FUNCTIONS = 20,
    MIN_PATH_ROWS = 4,
    MIN_FUNCTION_ROWS = 3,
    NAME_COLUMN = 32
};

typedef enum {
    LINE_TITLE,
    LINE_BLANK,
    LINE_FINDING,
    LINE_MORE_OF_FINDING,
    LINE_STEP, /* of the hot path */
    LINE_FUNCTION,
} LineKind;

typedef struct {
    LineKind kind;
    size_t index; /* of its finding, step or function */
    FunctionId function;
    char *text;
} Line;

typedef struct {
    PANE_START;
    FindingList findings;
    ARRAY(TreeNode) path;
    FunctionList hottest;
    Measure measure;
    bool has_estimates; /* whose mark takes a column */
    ShareBasis basis;
    ARRAY(Line) lines; /* made for the latest size */
    List list;
    LineKind cursor_kind; /* the cursor, in a way that outlasts the lines */
    size_t cursor_index;
} OverviewPane;

static bool is_link(const Line *line)
{
    return line->kind == LINE_FINDING || line->kind == LINE_STEP || line->kind == LINE_FUNCTION;
}

static void clear_lines(OverviewPane *pane)
{
    ARRAY_EACH(line, &pane->lines)
        free(line->text);
    ARRAY_FREE(&pane->lines);
    pane->list.count = 0;
}

static void clear_figures(void *state)
{
    OverviewPane *pane = state;
    clear_lines(pane);
    findings_free(&pane->findings);
    ARRAY_FREE(&pane->path);
    ARRAY_FREE(&pane->hottest);
}

static void find_hot_path(OverviewPane *pane)
{
    CallTree tree = query_tree(pane->shared->profile, &(TreeQuery){.fold_recursion = true,
                                                                   .filter = pane->shared->filter,
                                                                   .measure = pane->measure});
    uint32_t node = tree.items[0].total ? hot_path_end(&tree, 0) : 0;
    ARRAY_EXTEND(&pane->path, tree.items[node].depth);
    for (; node; node = tree.items[node].parent)
        pane->path.items[tree.items[node].depth - 1] = tree.items[node];
    ARRAY_FREE(&tree);
}

static void update(void *state, unsigned changes)
{
    OverviewPane *pane = state;
    const Profile *profile = pane->shared->profile;
    if (!(changes & (CHANGED_PROFILE | CHANGED_FILTER)))
        return;
    clear_figures(pane);
    pane->measure = pane->shared->measure;
    pane->has_estimates = profile_has_estimates(profile);
    pane->findings = query_findings(profile, pane->shared->filter);
    if (profile->info.capabilities & CAN_SHOW_PATHS)
        find_hot_path(pane);
    FunctionQuery query = {by_self(pane->measure), .filter = pane->shared->filter,
                           .limit = HOT_FUNCTIONS};
    pane->hottest = query_functions(profile, &query);
    while (pane->hottest.count > 1 &&
           !function_self(profile_function(profile, *ARRAY_LAST(&pane->hottest)), pane->measure))
        pane->hottest.count--;
    pane->basis = share_basis(profile, query.order);
}

/* Takes over `text`. */
static void add_line(OverviewPane *pane, LineKind kind, size_t index, FunctionId function,
                     char *text)
{
    ARRAY_PUSH(&pane->lines, (Line){kind, index, function, text});
}

static void add_title(OverviewPane *pane, const char *title, bool is_airy)
{
    if (is_airy && pane->lines.count)
        add_line(pane, LINE_BLANK, 0, NO_ID, NULL);
    add_line(pane, LINE_TITLE, 0, NO_ID, string_copy(title));
}

static void add_findings(OverviewPane *pane, int width)
{
    for (size_t i = 0; i < pane->findings.count; i++) {
        const Finding *finding = &pane->findings.items[i];
        char *plain = finding_sentence(finding, browser_name(pane->browser, finding->function));
        char *sentence = browser_advice(pane->browser, plain);
        free(plain);
        for (const char *at = sentence, *rest; *at; at = rest) {
            size_t length = wrap_line(at, width, &rest);
            add_line(pane, at == sentence ? LINE_FINDING : LINE_MORE_OF_FINDING, i,
                     finding->function, string_copy_bytes(at, length));
        }
        free(sentence);
    }
}

static void add_path(OverviewPane *pane, size_t rows, bool is_airy)
{
    Text title = {0};
    text_addf(&title, "Hot path by %s", measure_title(&pane->shared->profile->info, pane->measure));
    if (pane->path.count > rows)
        text_addf(&title, ", %zu of its %zu calls", rows, pane->path.count);
    add_title(pane, title.data, is_airy);
    text_free(&title);
    for (size_t i = 0; i < pane->path.count; i++)
        if (hot_path_keeps_step(pane->path.items, pane->path.count, i, rows))
            add_line(pane, LINE_STEP, i, pane->path.items[i].function, NULL);
}

static void place_cursor(OverviewPane *pane)
{
    size_t row = SIZE_MAX;
    for (size_t i = 0; i < pane->lines.count; i++) {
        const Line *line = &pane->lines.items[i];
        if (is_link(line) && (row == SIZE_MAX || (line->kind == pane->cursor_kind &&
                                                  line->index <= pane->cursor_index)))
            row = i;
    }
    list_set_count(&pane->list, pane->lines.count);
    list_move_to(&pane->list, row);
}

static void make_lines(OverviewPane *pane, Canvas canvas)
{
    clear_lines(pane);
    if (pane->findings.count)
        add_title(pane, "Findings", false);
    add_findings(pane, MAX(canvas.width - 5, 1));
    int room = canvas.height - (int)pane->lines.count - 2;
    bool is_airy = room >= MIN_PATH_ROWS + MIN_FUNCTION_ROWS + 4;
    room -= 2 * is_airy;
    if (pane->path.count)
        add_path(pane, MAX(MIN_PATH_ROWS, room - MAX(MIN_FUNCTION_ROWS, room * 2 / 5)), is_airy);
    char *title = string_format("Most %s in their own code",
                                measure_title(&pane->shared->profile->info, pane->measure));
    add_title(pane, title, is_airy);
    free(title);
    size_t rows = MAX(MIN_FUNCTION_ROWS, canvas.height - (int)pane->lines.count);
    for (size_t i = 0; i < MIN(rows, pane->hottest.count); i++)
        add_line(pane, LINE_FUNCTION, i, pane->hottest.items[i], NULL);
    place_cursor(pane);
}

static void draw_finding(const OverviewPane *pane, Canvas row, const Line *line)
{
    const Finding *finding = &pane->findings.items[line->index];
    canvas_text(row, 3, 0, ROLE_TEXT, line->text);
    if (line->kind != LINE_FINDING)
        return;
    if (finding->kind >= FINDING_HOT_SPOT && finding->kind <= FINDING_BUSY_CPUS)
        canvas_text(row, 1, 0, ROLE_KEY, "•");
    else
        canvas_text(row, 1, 0, finding->kind <= FINDING_ENDING ? ROLE_BAD : ROLE_WARNING, "!");
    const char *name = browser_name(pane->browser, finding->function);
    if (finding->follows_name && string_starts_with(line->text, name))
        canvas_text(row, 3, 0, ROLE_STRONG, name);
}

static void draw_figures(const OverviewPane *pane, Canvas row, Figure weight, Figure calls)
{
    canvas_text_right(row, 23, 0, ROLE_TEXT, weight.text);
    if (counts_calls(pane->shared->profile) && !string_equal(calls.text, "-"))
        canvas_textf(row, 23, 0, ROLE_DIM, "%*s×", 6 + pane->has_estimates, calls.text);
}

static void draw_line(const OverviewPane *pane, Canvas row, const Line *line)
{
    const Profile *profile = pane->shared->profile;
    Canvas share_cell = canvas_part(row, 1, 0, 14, 1);
    const FunctionStats *stats = profile_function(profile, line->function);
    int x = NAME_COLUMN + pane->has_estimates;
    if (line->kind == LINE_TITLE) {
        draw_rule(row, line->text);
    } else if (line->kind == LINE_FINDING || line->kind == LINE_MORE_OF_FINDING) {
        draw_finding(pane, row, line);
    } else if (line->kind == LINE_STEP) {
        const TreeNode *node = &pane->path.items[line->index];
        const char *arrow = line->index && line[-1].index + 1 < line->index ? "⋮ " : "↳ ";
        draw_share(share_cell, share_of(node->total, profile_total(profile, pane->measure)));
        draw_figures(pane, row, format_cost(stats, pane->measure, node->total),
                     marked_path_calls(stats, format_count(node->calls)));
        draw_name_and_note(pane->browser, row,
                           line->index ? canvas_text(row, x, 0, ROLE_DIM, arrow) : x,
                           line->function, "");
    } else if (line->kind == LINE_FUNCTION) {
        draw_share_beside(share_cell, function_share(stats, pane->basis), pane->basis.largest);
        draw_figures(pane, row, format_self(stats, pane->measure),
                     marked_calls(stats, format_count(stats->calls)));
        draw_name_and_note(pane->browser, row, x, line->function, function_note(profile, stats));
    }
}

/* NULL if there is none. */
static const Line *current_link(const OverviewPane *pane)
{
    const Line *line = pane->list.count ? &pane->lines.items[pane->list.cursor] : NULL;
    return line && is_link(line) ? line : NULL;
}

static void select_current(OverviewPane *pane)
{
    const Line *line = current_link(pane);
    if (!line)
        return;
    pane->cursor_kind = line->kind;
    pane->cursor_index = line->index;
    browser_select_function(pane->browser, line->function);
}

static void draw(void *state, Canvas canvas)
{
    OverviewPane *pane = state;
    if (!pane->hottest.count) {
        draw_no_rows(pane->browser, canvas);
        return;
    }
    make_lines(pane, canvas);
    list_layout(&pane->list, canvas);
    for (size_t i = pane->list.top; i < list_end(&pane->list); i++)
        draw_line(pane, canvas_part(canvas, 0, (int)(i - pane->list.top), canvas.width - 1, 1),
                  &pane->lines.items[i]);
    list_draw_cursor(&pane->list, canvas, true);
}

/* From a title or a second line to the nearest link, by preference in that direction. */
static void settle_on_link(OverviewPane *pane, bool downwards)
{
    for (int turn = 0; turn < 2; turn++, downwards = !downwards) {
        for (size_t row = pane->list.cursor; row < pane->list.count;
             row += downwards ? 1 : SIZE_MAX) {
            if (is_link(&pane->lines.items[row])) {
                pane->list.cursor = row;
                select_current(pane);
                return;
            }
        }
    }
}

static void open_link(OverviewPane *pane, const Line *line)
{
    const Finding *finding = line->kind == LINE_FINDING ? &pane->findings.items[line->index] : NULL;
    bool has_timeline = pane->shared->profile->info.capabilities & CAN_SHOW_TIMELINE;
    if (finding && finding->call.thread != NO_ID && has_timeline) {
        browser_open_call(pane->browser, line->function, finding->call);
    } else if (line->function == NO_ID && finding && finding_is_notice(finding)) {
        browser_do(pane->browser, ACTION_NOTICES);
    } else {
        browser_remember(pane->browser);
        browser_show_pane(pane->browser, line->kind == LINE_STEP ? "tree" : "functions");
    }
}

static bool handle(void *state, Action action)
{
    OverviewPane *pane = state;
    size_t before = pane->list.cursor;
    if (list_handle(&pane->list, action)) {
        settle_on_link(pane, pane->list.cursor > before);
        return true;
    }
    if (action_uses_selection(action))
        select_current(pane);
    if (action == ACTION_HOT_PATH && pane->path.count)
        browser_select_function(pane->browser, pane->path.items[0].function);
    if (action == ACTION_OPEN && current_link(pane))
        open_link(pane, current_link(pane));
    return action == ACTION_OPEN;
}

static bool mouse(void *state, Mouse event)
{
    OverviewPane *pane = state;
    if (event.kind == MOUSE_CLICK && list_click(&pane->list, event.y))
        settle_on_link(pane, pane->lines.items[pane->list.cursor].kind != LINE_MORE_OF_FINDING);
    return false;
}

static const Hint *hints(void *state)
{
    (void)state;
    static const Hint all[] = {{ACTION_OPEN, "open"},
                               {ACTION_SLOWEST_CALL, "slowest call"},
                               {ACTION_NEXT_MEASURE, "measure"},
                               {ACTION_FIND_FUNCTION, "find"},
                               {ACTION_EXCLUDE, "exclude"},
                               {ACTION_RUN, "run again"},
                               {ACTION_QUIT, "quit"},
                               {ACTION_HOT_PATH, "hot path"},
                               {ACTION_THREADS, "threads"},
                               {ACTION_PALETTE, "commands"},
                               {0}};
    return all;
}

const Pane pane_overview = {
    .name = "overview",
    .title = "Overview",
    .beside = "flame",
    .size = sizeof(OverviewPane),
    .destroy = clear_figures,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
};
