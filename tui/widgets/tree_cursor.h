/* A call tree with a cursor and a zoom, which the Tree and Flame panes each draw in their own way.
 * Nodes are also known by a key made of the names on their path, so the place outlasts new figures,
 * other filters and the next run. */
#ifndef TUI_WIDGETS_TREE_CURSOR_H
#define TUI_WIDGETS_TREE_CURSOR_H

#include "engine/base/units.h"
#include "engine/query/tree.h"
#include "tui/browser/browser.h"

typedef struct {
    PANE_START; /* a cursor is the first member of its pane, so the two have one address */
    TreeQuery query;
    CallTree tree;
    ARRAY(uint64_t) keys; /* by node */
    uint32_t node;        /* the cursor: `top`, or a node below it */
    uint32_t top;         /* the node that is zoomed to */
} TreeCursor;

static inline const TreeNode *tree_node(const TreeCursor *cursor, uint32_t node)
{
    return &cursor->tree.items[node];
}

void tree_cursor_start(void *pane);
/* Queries the profile again. A place that is gone gives way to its nearest ancestor. */
void tree_cursor_rebuild(TreeCursor *cursor);
void tree_cursor_free(TreeCursor *cursor);

/* Zooms out as far as it must. */
void tree_cursor_move(TreeCursor *cursor, uint32_t node);
/* Makes the cursor's function the selected one. */
void tree_cursor_select(const TreeCursor *cursor);
/* From the pane's update: goes to the filter's heaviest match, or to the selected function. */
void tree_cursor_follow(TreeCursor *cursor, unsigned changes);
/* Zooming, the hot path, matches, and the ways of building the tree. */
bool tree_cursor_handle(TreeCursor *cursor, Action action);

/* These use the first four values. */
void tree_cursor_save(void *pane, Place *place);
void tree_cursor_restore(void *pane, const Place *place);

/* For the root and for threads, which have no function. */
Figure tree_cursor_group_name(const TreeCursor *cursor, uint32_t node);
/* Two rows: a rule with the cursor's function, and its figures. */
void tree_cursor_draw_detail(const TreeCursor *cursor, Canvas canvas);
/* In the measure of the tree, and marked if it is an estimate. */
Figure tree_cursor_total(const TreeCursor *cursor, const TreeNode *node);
/* Of the whole profile, from 0 to 1. */
double tree_cursor_share(const TreeCursor *cursor, uint64_t amount);

#endif
