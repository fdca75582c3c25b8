/* The call tree as an icicle graph: each call below its caller, as wide as its share of the time.
 */
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"
#include "tui/widgets/tree_cursor.h"

#include <math.h>

/* A node, or the children of one that are too narrow to show. */
typedef struct {
    uint32_t node; /* NO_ID for the latter */
    int level;     /* 0 is the node that is zoomed to */
    double left;   /* in columns, before rounding */
    int from, to;
    Role role;
} Block;

typedef struct {
    TreeCursor cursor;
    ARRAY(Block) blocks; /* by level, and then from left to right */
    int first_level, levels_shown;
    double matched_share;
} FlamePane;

static void destroy(void *state)
{
    FlamePane *pane = state;
    tree_cursor_free(&pane->cursor);
    ARRAY_FREE(&pane->blocks);
}

static void update(void *state, unsigned changes)
{
    FlamePane *pane = state;
    const Profile *profile = pane->cursor.shared->profile;
    if (changes & CHANGED_PROFILE)
        tree_cursor_rebuild(&pane->cursor);
    if (changes & (CHANGED_PROFILE | CHANGED_FILTER) && pane->cursor.shared->filter) {
        CallTree matched = query_tree(profile, &(TreeQuery){.filter = pane->cursor.shared->filter,
                                                            .measure = pane->cursor.query.measure});
        pane->matched_share = tree_cursor_share(&pane->cursor, matched.items[0].total);
        ARRAY_FREE(&matched);
    }
    tree_cursor_follow(&pane->cursor, changes);
}

static void add_block(FlamePane *pane, uint32_t node, Block parent, double left, double width)
{
    FunctionId function = node == NO_ID ? NO_ID : tree_node(&pane->cursor, node)->function;
    Block block = {node,       parent.level + 1, left, (int)lround(left), (int)lround(left + width),
                   ROLE_FOLDED};
    if (function != NO_ID)
        block.role = role_of_block(catalog_function(pane->cursor.shared->catalog, function)->name,
                                   parent.role);
    if (block.to > block.from)
        ARRAY_PUSH(&pane->blocks, block);
}

static void add_children(FlamePane *pane, Block parent, double columns_a_unit)
{
    double left = parent.left, narrow = 0;
    for (uint32_t child = tree_node(&pane->cursor, parent.node)->first_child; child != NO_ID;
         child = tree_node(&pane->cursor, child)->next_sibling) {
        double width = (double)tree_node(&pane->cursor, child)->total * columns_a_unit;
        if (width >= 1) {
            add_block(pane, child, parent, left, width);
            left += width;
        } else {
            narrow += width;
        }
    }
    add_block(pane, NO_ID, parent, left, narrow);
}

static void lay_out(FlamePane *pane, int width)
{
    uint32_t top = pane->cursor.top;
    double columns_a_unit = width / (double)MAX(tree_node(&pane->cursor, top)->total, 1);
    pane->blocks.count = 0;
    add_block(pane, top, (Block){.level = -1}, 0, width);
    for (size_t i = 0; i < pane->blocks.count; i++) {
        Block block = pane->blocks.items[i];
        if (block.node != NO_ID && block.level + 1 < pane->first_level + pane->levels_shown)
            add_children(pane, block, columns_a_unit);
    }
}

/* The cursor, or its nearest ancestor that is wide enough to be drawn. */
static uint32_t visible_cursor(const FlamePane *pane, int width)
{
    double least = (double)tree_node(&pane->cursor, pane->cursor.top)->total / width;
    uint32_t node = pane->cursor.node;
    while (node != pane->cursor.top && (double)tree_node(&pane->cursor, node)->total < least)
        node = tree_node(&pane->cursor, node)->parent;
    return node;
}

static void scroll_to(FlamePane *pane, uint32_t node, int rows)
{
    int level = (int)(tree_node(&pane->cursor, node)->depth -
                      tree_node(&pane->cursor, pane->cursor.top)->depth);
    pane->levels_shown = rows;
    pane->first_level = MAX(MIN(pane->first_level, level - 2), MAX(level + 3 - rows, 0));
}

/* Under a search, what does not match is grey. The marks say the same without colour. */
static void draw_block(const FlamePane *pane, Canvas cell, const Block *block, bool is_cursor)
{
    uint32_t index = block->node;
    const Browser *browser = pane->cursor.browser;
    const TreeNode *node = tree_node(&pane->cursor, index);
    bool is_match = style_role(browser_name_style(browser, node->function)) == ROLE_MATCH;
    Style style = ROLE_FOLDED;
    if (is_cursor) {
        style = ROLE_BLOCK_SELECTED;
    } else if (node->function != NO_ID && (is_match || !pane->cursor.shared->filter)) {
        const Function *function = catalog_function(pane->cursor.shared->catalog, node->function);
        style = style_tinted(block->role, function->color);
    }
    canvas_fill(cell, style, " ");
    int x = canvas_text(cell, 0, 0, style, is_cursor ? "▶" : is_match ? "*" : "▏");
    if (!name_is_legible_in(browser_name(browser, node->function), cell.width - x))
        return;
    if (node->function == NO_ID)
        x = canvas_text(cell, x, 0, style, tree_cursor_group_name(&pane->cursor, index).text);
    else
        x = browser_draw_name(browser, cell, x, style, node->function);
    Figure share = format_share(tree_cursor_share(&pane->cursor, node->total));
    if (cost_is_estimated(profile_function(pane->cursor.shared->profile, node->function),
                          pane->cursor.query.measure))
        share = estimated_figure(share);
    if (x + text_width(share.text) + 2 <= cell.width)
        canvas_text(cell, x + 1, 0, style, share.text);
}

static void draw_heading(const FlamePane *pane, Canvas row, bool is_cursor_hidden)
{
    const TreeCursor *cursor = &pane->cursor;
    Text text = {0};
    text_add(&text,
             cursor->query.bottom_up ? "own cost, above its callers" : "callers above their calls");
    if (cursor->top)
        text_addf(&text, " · zoomed %u deep", tree_node(&pane->cursor, cursor->top)->depth);
    if (pane->first_level)
        text_addf(&text, " · ↑ %d more", pane->first_level);
    Canvas left = row;
    if (is_cursor_hidden)
        left.width = canvas_text_right(row, row.width, 0, ROLE_WARNING,
                                       "  the selection is too narrow to see");
    else if (pane->cursor.shared->filter)
        left.width = canvas_text_right(row,
                                       canvas_text_right(row, row.width, 0, ROLE_MATCH,
                                                         format_share(pane->matched_share).text),
                                       0, ROLE_MATCH, "  * matches take ");
    canvas_text(left, 0, 0, ROLE_HEADING, text_string(&text));
    text_free(&text);
}

static void draw(void *state, Canvas canvas)
{
    FlamePane *pane = state;
    pane->blocks.count = 0;
    if (pane->cursor.tree.count < 2) {
        draw_no_rows(pane->cursor.browser, canvas);
        return;
    }
    tree_cursor_draw_detail(&pane->cursor, canvas_take_bottom(&canvas, 2));
    canvas = canvas_inset(canvas, 1);
    Canvas heading = canvas_take_top(&canvas, 1);
    uint32_t shown = visible_cursor(pane, MAX(canvas.width, 1));
    scroll_to(pane, shown, canvas.height);
    draw_heading(pane, heading, shown != pane->cursor.node);
    lay_out(pane, canvas.width);
    ARRAY_EACH(block, &pane->blocks) {
        Canvas cell = canvas_part(canvas, block->from, block->level - pane->first_level,
                                  block->to - block->from, 1);
        if (block->node == NO_ID)
            canvas_fill(cell, ROLE_DIM, "░");
        else
            draw_block(pane, cell, block,
                       block->node == shown && (shown || browser_has_focus(pane->cursor.browser)));
    }
}

/* The block beside the cursor's on its level, and beyond the last block its narrower siblings. */
static uint32_t neighbour(const FlamePane *pane, bool to_the_right)
{
    uint32_t node = pane->cursor.node, found = NO_ID;
    const Block *own = NULL;
    ARRAY_EACH(block, &pane->blocks)
        if (block->node == node)
            own = block;
    ARRAY_EACH(block, &pane->blocks)
        if (own && block->level == own->level && block->node != NO_ID &&
            (to_the_right ? block > own && found == NO_ID : block < own))
            found = block->node;
    if (found != NO_ID || node == pane->cursor.top)
        return found;
    if (to_the_right)
        return tree_node(&pane->cursor, node)->next_sibling;
    found = tree_node(&pane->cursor, tree_node(&pane->cursor, node)->parent)->first_child;
    while (found != NO_ID && tree_node(&pane->cursor, found)->next_sibling != node)
        found = tree_node(&pane->cursor, found)->next_sibling;
    return found;
}

static void climb(FlamePane *pane, int levels)
{
    TreeCursor *cursor = &pane->cursor;
    for (; levels > 0 && cursor->node; levels--) {
        if (cursor->node == cursor->top)
            cursor->top = tree_node(&pane->cursor, cursor->top)->parent;
        cursor->node = tree_node(&pane->cursor, cursor->node)->parent;
    }
    for (; levels < 0; levels++)
        tree_cursor_move(cursor, tree_node(&pane->cursor, cursor->node)->first_child);
}

static bool handle_moving(FlamePane *pane, Action action)
{
    int page = MAX(pane->levels_shown / 2, 1);
    if (action == ACTION_UP || action == ACTION_DOWN)
        climb(pane, action == ACTION_UP ? 1 : -1);
    else if (action == ACTION_PAGE_UP || action == ACTION_HALF_PAGE_UP)
        climb(pane, page);
    else if (action == ACTION_PAGE_DOWN || action == ACTION_HALF_PAGE_DOWN)
        climb(pane, -page);
    else if (action == ACTION_LEFT || action == ACTION_RIGHT)
        tree_cursor_move(&pane->cursor, neighbour(pane, action == ACTION_RIGHT));
    else if (action == ACTION_FIRST)
        tree_cursor_move(&pane->cursor, pane->cursor.top);
    else
        return false;
    return true;
}

static bool handle(void *state, Action action)
{
    FlamePane *pane = state;
    if (action == ACTION_OPEN || action == ACTION_LAST)
        action = action == ACTION_OPEN ? ACTION_ZOOM_SELECTION : ACTION_HOT_PATH;
    bool is_taken = handle_moving(pane, action) || tree_cursor_handle(&pane->cursor, action);
    if (is_taken || action_uses_selection(action))
        tree_cursor_select(&pane->cursor);
    return is_taken;
}

static bool mouse(void *state, Mouse event)
{
    FlamePane *pane = state;
    if (event.kind != MOUSE_CLICK)
        return false;
    ARRAY_EACH(block, &pane->blocks) {
        if (block->level - pane->first_level == event.y - 1 && event.x > block->from &&
            event.x <= block->to) {
            tree_cursor_move(&pane->cursor, block->node);
            tree_cursor_select(&pane->cursor);
        }
    }
    return true;
}

static const Hint *hints(void *state)
{
    (void)state;
    static const Hint all[] = {{ACTION_OPEN, "zoom in"},
                               {ACTION_ZOOM_ALL, "all"},
                               {ACTION_NEXT_MEASURE, "measure"},
                               {ACTION_FILTER, "search"},
                               {ACTION_NEXT_MATCH, "next"},
                               {ACTION_HOT_PATH, "hot path"},
                               {ACTION_SLOWEST_CALL, "slowest call"},
                               {ACTION_BOTTOM_UP, "bottom-up"},
                               {ACTION_PER_THREAD, "threads"},
                               {0}};
    return all;
}

const Pane pane_flame = {
    .name = "flame",
    .title = "Flame",
    .needs = CAN_SHOW_PATHS,
    .size = sizeof(FlamePane),
    .start = tree_cursor_start,
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .save = tree_cursor_save,
    .restore = tree_cursor_restore,
};
