/* The call tree as an outline that folds. */
#include "engine/query/hot_path.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/function_list.h"
#include "tui/widgets/table.h"
#include "tui/widgets/tree_cursor.h"

enum {
    COLUMN_SHARE,
    COLUMN_TIME,
    COLUMN_SELF,
    COLUMN_CALLS,
    COLUMN_P99,
    COLUMN_COUNT,
    ROOM_FOR_A_NAME = 26,
    ROOM_FOR_A_LONG_NAME = 32,
};

typedef struct {
    TreeCursor cursor;
    IdMap unfolded[2]; /* by key, 1 or 0; the second is for the filtered tree */
    bool was_used;     /* until then, the hot path is unfolded again as figures come in */
    ARRAY(uint32_t) rows;
    uint32_t deepest; /* of the rows */
    List list;
    Table table;
    int indent, hidden_levels; /* columns a level; levels that are scrolled off to the left */
} TreePane;

static bool is_unfolded(const TreePane *pane, uint32_t node)
{
    return node == 0 || id_map_get(&pane->unfolded[pane->cursor.shared->filter != NULL],
                                   pane->cursor.keys.items[node]) == 1;
}

static void set_unfolded(TreePane *pane, uint32_t node, bool unfolded)
{
    id_map_put(&pane->unfolded[pane->cursor.shared->filter != NULL], pane->cursor.keys.items[node],
               unfolded);
}

static void reveal(TreePane *pane, uint32_t node)
{
    while (node && (node = tree_node(&pane->cursor, node)->parent))
        set_unfolded(pane, node, true);
}

/* The root has no row, unless it is all that there is. */
static void list_rows(TreePane *pane)
{
    TreeCursor *cursor = &pane->cursor;
    if (!cursor->node)
        tree_cursor_move(cursor, tree_node(&pane->cursor, 0)->first_child);
    reveal(pane, cursor->node);
    pane->rows.count = pane->deepest = 0;
    for (uint32_t node = cursor->top; node != NO_ID;
         node = tree_next(&cursor->tree, node, cursor->top, is_unfolded(pane, node))) {
        if (node == cursor->node)
            pane->list.cursor = pane->rows.count;
        if (node)
            ARRAY_PUSH(&pane->rows, node);
        pane->deepest = MAX(pane->deepest, tree_node(&pane->cursor, node)->depth);
    }
    list_set_count(&pane->list, pane->rows.count);
}

static void destroy(void *state)
{
    TreePane *pane = state;
    tree_cursor_free(&pane->cursor);
    id_map_free(&pane->unfolded[0]);
    id_map_free(&pane->unfolded[1]);
    ARRAY_FREE(&pane->rows);
}

static void update(void *state, unsigned changes)
{
    TreePane *pane = state;
    TreeCursor *cursor = &pane->cursor;
    if (changes & CHANGED_FILTER)
        id_map_free(&pane->unfolded[1]);
    if (changes & (CHANGED_PROFILE | CHANGED_FILTER)) {
        cursor->query.filter = pane->cursor.shared->filter;
        tree_cursor_rebuild(cursor);
        if (!pane->was_used)
            reveal(pane, hot_path_end(&cursor->tree, 0));
        if (!cursor->node)
            tree_cursor_move(cursor, tree_node(&pane->cursor, 0)->first_child);
    }
    tree_cursor_follow(cursor, changes);
    list_rows(pane);
}

/* A deep tree is indented less, and slides left so that the cursor's name has room. */
static void choose_indent(TreePane *pane, int name_width)
{
    int first = (int)tree_node(&pane->cursor, pane->rows.items[0])->depth;
    int room = MAX(name_width - ROOM_FOR_A_NAME, 6);
    int level = (int)tree_node(&pane->cursor, pane->cursor.node)->depth - first;
    int all = (int)pane->deepest - first;
    pane->indent = all * 2 <= name_width - ROOM_FOR_A_LONG_NAME ? 2 : 1;
    if (level < pane->hidden_levels || level > pane->hidden_levels + room)
        pane->hidden_levels = level - room / 2;
    pane->hidden_levels = MAX(0, MIN(pane->hidden_levels, all - room));
}

/* The column of the fold mark; negative if that is scrolled off. */
static int mark_column(const TreePane *pane, uint32_t node)
{
    int level = (int)(tree_node(&pane->cursor, node)->depth -
                      tree_node(&pane->cursor, pane->rows.items[0])->depth);
    return (level - pane->hidden_levels) * pane->indent;
}

static void draw_name(const TreePane *pane, Canvas cell, uint32_t index)
{
    const TreeNode *node = tree_node(&pane->cursor, index);
    int x = mark_column(pane, index);
    const char *mark = node->first_child == NO_ID ? "·" : is_unfolded(pane, index) ? "▾" : "▸";
    if (x < 0 || x > cell.width - 14)
        mark = x < 0 ? "‹" : "›";
    x = canvas_textf(cell, MAX(MIN(x, cell.width - 14), 0), 0, ROLE_DIM, "%s ", mark);
    if (node->function == NO_ID) {
        canvas_text(cell, x, 0, ROLE_TITLE, tree_cursor_group_name(&pane->cursor, index).text);
        return;
    }
    const Browser *browser = pane->cursor.browser;
    Canvas room = canvas_part(cell, 0, 0, cell.width - 2 * node->is_recursive, 1);
    x = browser_draw_name(browser, room, x, browser_name_style(browser, node->function),
                          node->function);
    if (node->is_recursive)
        canvas_text(cell, x + 1, 0, ROLE_KEY, "↻");
}

static void draw_row(const TreePane *pane, Canvas row, uint32_t index)
{
    const Profile *profile = pane->cursor.shared->profile;
    const TreeNode *node = tree_node(&pane->cursor, index);
    const FunctionStats *stats = profile_function(profile, node->function);
    const Table *table = &pane->table;
    draw_share(table_cell(table, row, COLUMN_SHARE), tree_cursor_share(&pane->cursor, node->total));
    table_draw_cell(table, row, COLUMN_TIME, ROLE_TEXT,
                    tree_cursor_total(&pane->cursor, node).text);
    if (stats) {
        double self = tree_cursor_share(&pane->cursor, node->self);
        table_draw_cell(table, row, COLUMN_SELF, self < 0.0005 ? ROLE_DIM : role_of_share(self),
                        format_share(self).text);
        table_draw_cell(table, row, COLUMN_CALLS, ROLE_TEXT,
                        marked_path_calls(stats, format_count(node->calls)).text);
        table_draw_cell(
            table, row, COLUMN_P99, ROLE_TEXT,
            stats->timed_calls ? marked_figure(stats, format_duration(stats->p99_ns)).text : "-");
    }
    draw_name(pane, table_name_cell(table, row), index);
}

static void draw_heading(TreePane *pane, Canvas row)
{
    const Profile *profile = pane->cursor.shared->profile;
    const TreeQuery *query = &pane->cursor.query;
    const Column columns[COLUMN_COUNT] = {
        {query->bottom_up ? " self        " : "total        ", 13, 1},
        {measure_heading(query->measure), 7, 4},
        {"self", 5, query->bottom_up ? 0 : 2},
        {"calls", 5 + profile_has_estimates(profile), counts_calls(profile) ? 3 : 0},
        {"p99", 7, counts_calls(profile) && row.width >= 110 ? 5 : 0},
    };
    table_layout(&pane->table, columns, COLUMN_COUNT, row.width);
    char *title = string_format("%s%s%s",
                                query->bottom_up    ? "function, then its callers"
                                : query->per_thread ? "thread, then its calls"
                                                    : "function",
                                pane->cursor.top ? " · zoomed" : "",
                                query->fold_recursion ? "" : " · recursion unfolded");
    table_draw_heading(&pane->table, row, title, -1, false);
    free(title);
}

static void draw(void *state, Canvas canvas)
{
    TreePane *pane = state;
    if (!pane->rows.count) {
        draw_no_rows(pane->cursor.browser, canvas);
        return;
    }
    tree_cursor_draw_detail(&pane->cursor, canvas_take_bottom(&canvas, 2));
    draw_heading(pane, canvas_take_top(&canvas, 1));
    choose_indent(pane, table_name_cell(&pane->table, canvas).width);
    list_layout(&pane->list, canvas);
    for (size_t i = pane->list.top; i < list_end(&pane->list); i++)
        draw_row(pane, canvas_row(canvas, (int)(i - pane->list.top)), pane->rows.items[i]);
    list_draw_cursor(&pane->list, canvas, browser_has_focus(pane->cursor.browser));
}

static void set_subtree_unfolded(TreePane *pane, uint32_t top, bool unfolded)
{
    for (uint32_t node = top; node != NO_ID; node = tree_next(&pane->cursor.tree, node, top, true))
        if (tree_node(&pane->cursor, node)->first_child != NO_ID)
            set_unfolded(pane, node, unfolded);
}

static bool handle_folding(TreePane *pane, Action action)
{
    uint32_t index = pane->cursor.node;
    const TreeNode *node = tree_node(&pane->cursor, index);
    bool is_open = node->first_child != NO_ID && is_unfolded(pane, index);
    if (action == ACTION_LEFT && !is_open) {
        if (index == pane->cursor.top)
            pane->cursor.top = node->parent;
        tree_cursor_move(&pane->cursor, node->parent ? node->parent : index);
    } else if (action == ACTION_RIGHT && is_open) {
        tree_cursor_move(&pane->cursor, node->first_child);
    } else if (action == ACTION_LEFT || action == ACTION_RIGHT || action == ACTION_TOGGLE ||
               (action == ACTION_OPEN && node->function == NO_ID)) {
        set_unfolded(pane, index, !is_open);
    } else if (action == ACTION_UNFOLD_ALL || action == ACTION_FOLD_ALL) {
        set_subtree_unfolded(pane, index, action == ACTION_UNFOLD_ALL);
    } else {
        return false;
    }
    return true;
}

static void go_to_row(TreePane *pane)
{
    pane->was_used = true;
    pane->cursor.node = pane->rows.items[pane->list.cursor];
    tree_cursor_select(&pane->cursor);
}

static bool handle(void *state, Action action)
{
    TreePane *pane = state;
    if (!pane->rows.count)
        return false;
    if (list_handle(&pane->list, action)) {
        go_to_row(pane);
        return true;
    }
    if (handle_folding(pane, action) || tree_cursor_handle(&pane->cursor, action)) {
        if (action == ACTION_ZOOM_SELECTION)
            set_unfolded(pane, pane->cursor.node, true);
        list_rows(pane);
        go_to_row(pane);
        return true;
    }
    if (action_uses_selection(action))
        tree_cursor_select(&pane->cursor);
    if (action == ACTION_OPEN)
        open_callers(pane->cursor.browser);
    return action == ACTION_OPEN;
}

static bool mouse(void *state, Mouse event)
{
    TreePane *pane = state;
    if (event.kind != MOUSE_CLICK && event.kind != MOUSE_DOUBLE_CLICK)
        return false;
    if (!list_click(&pane->list, event.y - 1))
        return true;
    go_to_row(pane);
    bool is_on_mark = abs(event.x - pane->table.name_x - mark_column(pane, pane->cursor.node)) <= 1;
    if (is_on_mark || event.kind == MOUSE_DOUBLE_CLICK)
        handle(pane, ACTION_TOGGLE);
    return true;
}

static const Hint *hints(void *state)
{
    static const Hint top_down[] = {{ACTION_OPEN, "callers"},
                                    {ACTION_HOT_PATH, "hot path"},
                                    {ACTION_NEXT_MEASURE, "measure"},
                                    {ACTION_SLOWEST_CALL, "slowest"},
                                    {ACTION_BOTTOM_UP, "bottom-up"},
                                    {ACTION_ZOOM_SELECTION, "zoom"},
                                    {ACTION_FILTER, "filter"},
                                    {ACTION_PER_THREAD, "threads"},
                                    {ACTION_EXCLUDE, "exclude"},
                                    {ACTION_RUN, "run"},
                                    {ACTION_EDIT, "edit"},
                                    {0}};
    static const Hint bottom_up[] = {{ACTION_RIGHT, "its callers"},
                                     {ACTION_BOTTOM_UP, "top-down"},
                                     {ACTION_SLOWEST_CALL, "slowest"},
                                     {ACTION_FILTER, "filter"},
                                     {ACTION_EXCLUDE, "exclude"},
                                     {ACTION_RUN, "run"},
                                     {0}};
    return ((TreePane *)state)->cursor.query.bottom_up ? bottom_up : top_down;
}

static void save(void *state, Place *place)
{
    const TreePane *pane = state;
    tree_cursor_save(state, place);
    place->values[4] = pane->list.top;
}

static void restore(void *state, const Place *place)
{
    TreePane *pane = state;
    tree_cursor_restore(&pane->cursor, place);
    list_rows(pane);
    pane->list.top = place->values[4];
}

const Pane pane_tree = {
    .name = "tree",
    .title = "Tree",
    .needs = CAN_SHOW_PATHS,
    .beside = "callers",
    .size = sizeof(TreePane),
    .start = tree_cursor_start,
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .save = save,
    .restore = restore,
};
