/* The differential flame graph of the Diff pane. */
#ifndef TUI_PANES_DIFF_ICICLE_H
#define TUI_PANES_DIFF_ICICLE_H

#include "engine/query/diff/flame.h"
#include "tui/browser/browser.h"

typedef struct {
    uint32_t node;
    int level; /* 0 is the node that is zoomed to */
    double left;
    int from, to;
} IcicleBlock;

typedef struct {
    Browser *browser;
    const Diff *diff;
    DiffFlame flame; /* empty if there is none, and then `problem` says why */
    Error problem;
    uint32_t top, cursor;
    ARRAY(IcicleBlock) blocks; /* as drawn last: by level, and then from left to right */
    int first_level;
} Icicle;

/* The cursor goes to the largest change. `diff` may be NULL. */
void icicle_rebuild(Icicle *icicle, const Diff *diff);
void icicle_draw(Icicle *icicle, Canvas canvas);
bool icicle_handle(Icicle *icicle, Action action);
/* Whether there is a block there. */
bool icicle_click(Icicle *icicle, int x, int y);
void icicle_free(Icicle *icicle);

#endif
