#include "tui/widgets/tree_cursor.h"

#include "engine/base/hash.h"
#include "engine/query/hot_path.h"
#include "tui/dialogs/dialogs.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"

typedef ARRAY(uint64_t) KeyList;

void tree_cursor_start(void *pane)
{
    ((TreeCursor *)pane)->query.fold_recursion = true;
}

static void compute_keys(TreeCursor *cursor)
{
    const Profile *profile = cursor->shared->profile;
    uint64_t *function_keys = memory_alloc(profile->functions.count + 1, sizeof(uint64_t));
    cursor->keys.count = 0;
    ARRAY_EACH(node, &cursor->tree) {
        const ThreadStats *thread =
            node->thread == NO_ID ? NULL : profile_thread(profile, node->thread);
        const FunctionStats *stats = profile_function(profile, node->function);
        if (stats && !function_keys[node->function])
            function_keys[node->function] = function_key(stats->identity);
        uint64_t own = stats    ? function_keys[node->function]
                       : thread ? thread->tid
                                : cursor->query.bottom_up;
        uint64_t above = node->parent == NO_ID ? HASH_SEED : cursor->keys.items[node->parent];
        ARRAY_PUSH(&cursor->keys, hash_number(hash_number(above) + own));
    }
    free(function_keys);
}

/* From the node up to, but without, the root. */
static KeyList path_keys(const TreeCursor *cursor, uint32_t node)
{
    KeyList path = {0};
    for (; node; node = tree_node(cursor, node)->parent)
        ARRAY_PUSH(&path, cursor->keys.items[node]);
    return path;
}

/* Frees the path. */
static uint32_t deepest_on_path(const TreeCursor *cursor, KeyList path)
{
    uint32_t node = 0;
    for (size_t i = path.count; i-- > 0;) {
        uint32_t child = tree_node(cursor, node)->first_child;
        while (child != NO_ID && cursor->keys.items[child] != path.items[i])
            child = tree_node(cursor, child)->next_sibling;
        if (child == NO_ID)
            break;
        node = child;
    }
    ARRAY_FREE(&path);
    return node;
}

void tree_cursor_rebuild(TreeCursor *cursor)
{
    KeyList to_node = path_keys(cursor, cursor->node), to_top = path_keys(cursor, cursor->top);
    ARRAY_FREE(&cursor->tree);
    cursor->query.measure = cursor->shared->measure;
    cursor->tree = query_tree(cursor->shared->profile, &cursor->query);
    compute_keys(cursor);
    cursor->top = deepest_on_path(cursor, to_top);
    tree_cursor_move(cursor, deepest_on_path(cursor, to_node));
}

void tree_cursor_free(TreeCursor *cursor)
{
    ARRAY_FREE(&cursor->tree);
    ARRAY_FREE(&cursor->keys);
}

void tree_cursor_move(TreeCursor *cursor, uint32_t node)
{
    if (node == NO_ID)
        return;
    cursor->node = node;
    while (node && node != cursor->top)
        node = tree_node(cursor, node)->parent;
    cursor->top = node;
}

void tree_cursor_select(const TreeCursor *cursor)
{
    browser_select_function(cursor->browser, tree_node(cursor, cursor->node)->function);
}

static bool is_match(const TreeCursor *cursor, uint32_t node)
{
    return style_role(browser_name_style(cursor->browser, tree_node(cursor, node)->function)) ==
           ROLE_MATCH;
}

static uint32_t heaviest_match(const TreeCursor *cursor)
{
    uint32_t best = NO_ID;
    for (uint32_t node = 1; node < cursor->tree.count; node++)
        if ((best == NO_ID || tree_node(cursor, node)->total > tree_node(cursor, best)->total) &&
            is_match(cursor, node))
            best = node;
    return best;
}

void tree_cursor_follow(TreeCursor *cursor, unsigned changes)
{
    const Shared *shared = cursor->shared;
    bool has_focus = browser_has_focus(cursor->browser);

    if (changes & CHANGED_FILTER && shared->filter && has_focus &&
        !(changes & (CHANGED_FOCUS | CHANGED_SELECTION))) {
        tree_cursor_move(cursor, heaviest_match(cursor));
        tree_cursor_select(cursor);
    } else if (shared->function != NO_ID &&
               shared->function != tree_node(cursor, cursor->node)->function) {
        tree_cursor_move(cursor, tree_heaviest_node(&cursor->tree, shared->function));
    } else if (has_focus) {
        tree_cursor_select(cursor);
    }
}

/* In depth-first order, and around the ends. */
static void go_to_match(TreeCursor *cursor, bool forward)
{
    if (!cursor->shared->filter) {
        browser_say(cursor->browser, "press %s to search first",
                    browser_key(cursor->browser, ACTION_FILTER));
        return;
    }
    uint32_t found = NO_ID, node = cursor->node;
    do {
        node = tree_next(&cursor->tree, node, 0, true);
        node = node == NO_ID ? 0 : node;
        if (node != cursor->node && is_match(cursor, node))
            found = node;
    } while (node != cursor->node && !(forward && found != NO_ID));
    if (found == NO_ID)
        browser_say(cursor->browser, "there is no other match");
    tree_cursor_move(cursor, found);
}

/* Each press goes on from where the last one stopped. */
static void follow_hot_path(TreeCursor *cursor)
{
    if (cursor->query.bottom_up)
        tree_cursor_move(cursor, tree_hot_path_end(&cursor->tree, cursor->node));
    else
        tree_cursor_move(cursor, hot_path_end(&cursor->tree, cursor->node));
}

static void switch_query(TreeCursor *cursor, bool *setting)
{
    FunctionId function = tree_node(cursor, cursor->node)->function;
    browser_remember(cursor->browser);
    *setting = !*setting;
    if (cursor->query.bottom_up && cursor->query.per_thread)
        *(setting == &cursor->query.bottom_up ? &cursor->query.per_thread
                                              : &cursor->query.bottom_up) = false;
    tree_cursor_rebuild(cursor);
    if (function != NO_ID && function != tree_node(cursor, cursor->node)->function)
        tree_cursor_move(cursor, tree_heaviest_node(&cursor->tree, function));
}

/* The child of `top` on the way to the cursor; `top` itself if the cursor is there. */
static uint32_t step_in(const TreeCursor *cursor)
{
    uint32_t node = cursor->node;
    while (node != cursor->top && tree_node(cursor, node)->parent != cursor->top)
        node = tree_node(cursor, node)->parent;
    return node;
}

static void zoom_to(TreeCursor *cursor, uint32_t top)
{
    if (top == cursor->top)
        return;
    browser_remember(cursor->browser);
    cursor->top = top;
}

bool tree_cursor_handle(TreeCursor *cursor, Action action)
{
    switch (action) {
    case ACTION_ZOOM_SELECTION:
    case ACTION_ZOOM_ALL:
        zoom_to(cursor, action == ACTION_ZOOM_ALL ? 0 : cursor->node);
        return true;
    case ACTION_ZOOM_IN:
        cursor->top = step_in(cursor);
        return true;
    case ACTION_ZOOM_OUT:
        cursor->top = cursor->top ? tree_node(cursor, cursor->top)->parent : 0;
        return true;
    case ACTION_HOT_PATH:
        follow_hot_path(cursor);
        return true;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        go_to_match(cursor, action == ACTION_NEXT_MATCH);
        return true;
    case ACTION_BOTTOM_UP:
        switch_query(cursor, &cursor->query.bottom_up);
        return true;
    case ACTION_PER_THREAD:
        switch_query(cursor, &cursor->query.per_thread);
        return true;
    case ACTION_FOLD_RECURSION:
        switch_query(cursor, &cursor->query.fold_recursion);
        return true;
    default:
        return false;
    }
}

static uint64_t query_bits(const TreeQuery *query)
{
    return (uint64_t)(query->bottom_up | query->per_thread << 1 | query->fold_recursion << 2);
}

void tree_cursor_save(void *pane, Place *place)
{
    const TreeCursor *cursor = pane;
    *place = (Place){{cursor->keys.items[cursor->node], cursor->keys.items[cursor->top],
                      query_bits(&cursor->query)}};
}

void tree_cursor_restore(void *pane, const Place *place)
{
    TreeCursor *cursor = pane;
    uint64_t bits = place->values[2];
    if (bits != query_bits(&cursor->query)) {
        cursor->query = (TreeQuery){.bottom_up = bits & 1,
                                    .per_thread = bits & 2,
                                    .fold_recursion = bits & 4,
                                    .filter = cursor->query.filter};
        tree_cursor_rebuild(cursor);
    }
    uint32_t node = cursor->node;
    for (uint32_t i = 0; i < cursor->keys.count; i++) {
        if (cursor->keys.items[i] == place->values[0])
            node = i;
        if (cursor->keys.items[i] == place->values[1])
            cursor->top = i;
    }
    tree_cursor_move(cursor, node);
}

Figure tree_cursor_group_name(const TreeCursor *cursor, uint32_t node)
{
    if (tree_node(cursor, node)->thread == NO_ID)
        return (Figure){"all"};
    return format_thread(cursor->shared->profile, tree_node(cursor, node)->thread);
}

Figure tree_cursor_total(const TreeCursor *cursor, const TreeNode *node)
{
    const Profile *profile = browser_shared(cursor->browser)->profile;
    return format_cost(profile_function(profile, node->function), cursor->query.measure,
                       node->total);
}

double tree_cursor_share(const TreeCursor *cursor, uint64_t amount)
{
    const Profile *profile = browser_shared(cursor->browser)->profile;
    return share_of(amount, profile_total(profile, cursor->query.measure));
}

void tree_cursor_draw_detail(const TreeCursor *cursor, Canvas canvas)
{
    const Profile *profile = cursor->shared->profile;
    const TreeNode *node = tree_node(cursor, cursor->node);
    const FunctionStats *stats = profile_function(profile, node->function);
    if (stats)
        draw_function_rule(cursor->browser, canvas_take_top(&canvas, 1), node->function);
    else
        draw_rule(canvas_take_top(&canvas, 1), tree_cursor_group_name(cursor, cursor->node).text);
    canvas = canvas_inset(canvas, 1);
    int x = canvas_textf(canvas, 0, 0, ROLE_TEXT, "here %s %s, %s",
                         tree_cursor_total(cursor, node).text,
                         measure_name(&profile->info, cursor->query.measure),
                         format_share(tree_cursor_share(cursor, node->total)).text);
    if (!stats || !counts_calls(profile) || stats->timed_calls < 2)
        return;
    if (function_is_estimated(stats))
        x = canvas_textf(canvas, x, 0, ROLE_DIM, "  first %s calls ",
                         format_count(stats->timed_calls).text);
    else
        x = canvas_text(canvas, x, 0, ROLE_DIM, "  all calls ");
    canvas_take_left(&canvas, x);
    canvas_take_left(&canvas, draw_percentiles(canvas_part(canvas, 0, 0, 40, 1), stats) + 2);
    if (canvas.width >= 6)
        draw_latency_histogram(canvas_take_left(&canvas, 24), stats);
}
