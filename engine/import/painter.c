#include "engine/import/painter.h"

size_t stacks_shared_depth(const ImportedStack *a, const ImportedStack *b)
{
    size_t depth = 0;
    while (depth < a->count && depth < b->count && a->items[depth] == b->items[depth])
        depth++;
    return depth;
}

static void close_down_to(Painter *painter, size_t depth)
{
    for (; painter->open.count > depth; painter->open.count--)
        trace_write_exit(painter->track, painter->now);
}

void painter_draw(Painter *painter, const ImportedStack *stack, uint64_t ns, uint64_t samples)
{
    close_down_to(painter, stacks_shared_depth(&painter->open, stack));
    for (size_t depth = painter->open.count; depth < stack->count; depth++) {
        trace_write_enter(painter->track, painter->now,
                          importer_site(painter->importer, stack->items[depth]));
        ARRAY_PUSH(&painter->open, stack->items[depth]);
    }
    if (samples)
        trace_write_mark(painter->track, painter->now,
                         &(Mark){MARK_SAMPLE, .amount = samples, .weight_ns = ns});
    painter->now = MIN(painter->now + ns, MAX_IMPORTED_NS);
}

void painter_lift(Painter *painter)
{
    close_down_to(painter, 0);
    ARRAY_FREE(&painter->open);
}
