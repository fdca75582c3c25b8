/* The planner's two questions about the flow of control. Private to engine/symbols/patch. */
#ifndef ENGINE_SYMBOLS_PATCH_FLOW_H
#define ENGINE_SYMBOLS_PATCH_FLOW_H

#include "engine/symbols/patch/code.h"
#include "engine/symbols/patch/metadata.h"

/* Joins cold parts to their functions, and marks each instruction that control can reach other
 * than from the one before. */
void flow_find_arrivals(Code *code, const Metadata *metadata);
/* Marks each function's exits and the padding, and judges the functions that cannot be trusted. */
void flow_find_exits(Code *code, Metadata *metadata);

/* Whether every way into the middle of the function is known, so that its code may be moved. */
static inline bool flow_is_known(const Code *code, const Piece *piece)
{
    const Piece *function = code_function_of(code, piece);
    return piece_is_function(function) && function->verdict < PLAN_UNKNOWN_JUMPS;
}

#endif
