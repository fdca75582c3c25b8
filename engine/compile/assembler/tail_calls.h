/* Gives a program its tail calls back, after the compiler has made them ordinary calls.
 *
 * A hook must run after the callee, or a wrapper would lose its time. But some programs make
 * endless chains of tail calls, and need them to be jumps. So each call in tail position gets both
 * forms. As a call, it leaves a count on top of its frame, just above the callee's return address.
 * The callee's own tail call reads that count and passes on one less. At zero it takes its frame
 * down, calls the exit hook and jumps, which leaves the count in place for the next. A short chain
 * is thus recorded as it is written, and a long one needs no more stack than a short one. */
#ifndef ENGINE_COMPILE_ASSEMBLER_TAIL_CALLS_H
#define ENGINE_COMPILE_ASSEMBLER_TAIL_CALLS_H

#include "engine/base/text.h"

/* `text` is x86-64 assembly. Returns false, and adds nothing, if it has no such call. */
bool tail_calls_restore(const char *text, Text *result);

#endif
