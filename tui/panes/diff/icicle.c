#include "tui/panes/diff/icicle.h"

#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"

#include <math.h>

enum {
    LEGEND_WIDTH = 33
};

void icicle_free(Icicle *icicle)
{
    diff_flame_free(&icicle->flame);
    ARRAY_FREE(&icicle->blocks);
}

static const TreeNode *node_at(const Icicle *icicle, uint32_t node)
{
    return &icicle->flame.tree.items[node];
}

void icicle_rebuild(Icicle *icicle, const Diff *diff)
{
    icicle_free(icicle);
    icicle->diff = diff;
    icicle->top = icicle->cursor = 0;
    icicle->first_level = 0;
    if (!diff || !diff_flame_create(diff, &icicle->flame, &icicle->problem))
        return;
    const PathChange *changes = icicle->flame.changes.items;
    for (uint32_t node = 1; node < icicle->flame.tree.count; node++)
        if (fabs(changes[node].heat) > fabs(changes[icicle->cursor].heat))
            icicle->cursor = node;
}

static void lay_out(Icicle *icicle, int width)
{
    double scale = width / (double)MAX(node_at(icicle, icicle->top)->total, 1);
    icicle->blocks.count = 0;
    ARRAY_PUSH(&icicle->blocks, (IcicleBlock){icicle->top, .to = width});
    for (size_t i = 0; i < icicle->blocks.count; i++) {
        IcicleBlock parent = icicle->blocks.items[i];
        double left = parent.left;
        for (uint32_t child = node_at(icicle, parent.node)->first_child; child != NO_ID;
             child = node_at(icicle, child)->next_sibling) {
            double right = left + (double)node_at(icicle, child)->total * scale;
            if (right - left < 1)
                continue;
            ARRAY_PUSH(&icicle->blocks, (IcicleBlock){child, parent.level + 1, left,
                                                      (int)lround(left), (int)lround(right)});
            left = right;
        }
    }
}

/* That of the cursor, or of its nearest caller that is wide enough to be drawn. */
static const IcicleBlock *cursor_block(const Icicle *icicle)
{
    for (uint32_t node = icicle->cursor; node != NO_ID; node = node_at(icicle, node)->parent)
        ARRAY_EACH(block, &icicle->blocks)
            if (block->node == node)
                return block;
    return icicle->blocks.items;
}

/* What did not change has two greys, so that a call stands out from its caller. */
static Style style_of(double heat, int level)
{
    if (heat == 0)
        return level % 2 ? ROLE_MARKED : ROLE_FOLDED;
    uint32_t pale = (uint32_t)lround(190 - 95 * fabs(heat));
    return heat > 0 ? style_tinted(ROLE_BLOCK_6, 0xff0000 | pale << 8 | pale)
                    : style_tinted(ROLE_BLOCK_2, pale << 16 | 0xd700 | pale);
}

static void draw_name(const Icicle *icicle, Canvas row, int x, Style style, uint32_t node)
{
    if (node_at(icicle, node)->function != NO_ID) {
        browser_draw_name(icicle->browser, row, x, style, node_at(icicle, node)->function);
        return;
    }
    char *name = name_shortened(icicle->flame.changes.items[node].function);
    canvas_text_squeezed(row, x, 0, row.width - x, style, name);
    free(name);
}

/* The sign tells the direction where there are no colours. */
static void draw_block(const Icicle *icicle, Canvas cell, const IcicleBlock *block,
                       bool is_selected)
{
    const PathChange *change = &icicle->flame.changes.items[block->node];
    Style style = is_selected ? ROLE_BLOCK_SELECTED : style_of(change->heat, block->level);
    canvas_fill(cell, style, " ");
    int x = canvas_text(cell, 0, 0, style, change->heat > 0 ? "+" : change->heat < 0 ? "-" : "▏");
    if (name_is_legible_in(change->function, cell.width - x))
        draw_name(icicle, cell, x, style, block->node);
}

static void draw_legend(Canvas row)
{
    int x = canvas_text_right(row, row.width - 1, 0, style_of(0, 0), " within noise ");
    x = canvas_text_right(row, x, 0, style_of(-1, 0), " - shrank ");
    canvas_text_right(row, x, 0, style_of(1, 0), " + grew ");
}

static void draw_detail(const Icicle *icicle, Canvas canvas, uint32_t node)
{
    const PathChange *change = &icicle->flame.changes.items[node];
    const DiffReport *report = icicle->diff->current;
    char *name = name_shortened(change->function);
    Canvas rule = canvas_take_top(&canvas, 1);
    if (draw_rule(rule, name) + LEGEND_WIDTH < rule.width)
        draw_legend(rule);
    free(name);
    int x = canvas_textf(canvas, 1, 0, ROLE_TEXT, "%stotal %s → %s   self %s → %s  ",
                         icicle->diff->has_intervals ? "last runs: " : "",
                         diff_format_amount(report, change->base_total).text,
                         diff_format_amount(report, change->total).text,
                         diff_format_amount(report, change->base_self).text,
                         diff_format_amount(report, change->self).text);
    if (change->heat != 0)
        canvas_text(canvas, x, 0, change->heat > 0 ? ROLE_HOT : ROLE_GOOD,
                    change->heat > 0 ? "grew" : "shrank");
    else if (change->self != change->base_self)
        canvas_text(canvas, x, 0, ROLE_DIM, "within noise");
}

void icicle_draw(Icicle *icicle, Canvas canvas)
{
    if (!icicle->flame.tree.count) {
        draw_problem(icicle->browser, canvas, icicle->problem.message, icicle->problem.hint);
        return;
    }
    lay_out(icicle, canvas.width);
    const IcicleBlock *cursor = cursor_block(icicle);
    draw_detail(icicle, canvas_take_bottom(&canvas, 2), cursor->node);
    icicle->first_level =
        MIN(MAX(icicle->first_level, cursor->level - canvas.height + 1), cursor->level);
    ARRAY_EACH(block, &icicle->blocks) {
        int y = block->level - icicle->first_level;
        if (y >= 0 && y < canvas.height)
            draw_block(icicle, canvas_part(canvas, block->from, y, block->to - block->from, 1),
                       block, block == cursor);
    }
}

static void move_to(Icicle *icicle, uint32_t node)
{
    icicle->cursor = node;
    if (node_at(icicle, node)->function != NO_ID)
        browser_select_function(icicle->browser, node_at(icicle, node)->function);
}

static bool zoom_out(Icicle *icicle, uint32_t top)
{
    bool was_zoomed = icicle->top;
    icicle->top = was_zoomed ? top : 0;
    return was_zoomed;
}

bool icicle_handle(Icicle *icicle, Action action)
{
    if (!icicle->blocks.count)
        return false;
    const IcicleBlock *block = cursor_block(icicle), *last = ARRAY_LAST(&icicle->blocks);
    const TreeNode *node = node_at(icicle, block->node);
    switch (action) {
    case ACTION_UP:
        if (block->node == icicle->top)
            zoom_out(icicle, node->parent);
        move_to(icicle, block->node ? node->parent : 0);
        return true;
    case ACTION_DOWN:
        move_to(icicle, node->first_child == NO_ID ? block->node : node->first_child);
        return true;
    case ACTION_LEFT:
        move_to(icicle, block[-(block->level && block[-1].level == block->level)].node);
        return true;
    case ACTION_RIGHT:
        move_to(icicle, block[block < last && block[1].level == block->level].node);
        return true;
    case ACTION_OPEN:
        move_to(icicle, icicle->top = block->node);
        return true;
    case ACTION_BACK:
        return zoom_out(icicle, 0);
    default:
        return false;
    }
}

bool icicle_click(Icicle *icicle, int x, int y)
{
    ARRAY_EACH(block, &icicle->blocks)
        if (y >= 0 && block->level == icicle->first_level + y && x >= block->from &&
            x < block->to) {
            move_to(icicle, block->node);
            return true;
        }
    return false;
}
