/* Whether a function still returns its result. Private to this folder. */
#ifndef ENGINE_SYMBOLS_ARGUMENTS_RESULTS_H
#define ENGINE_SYMBOLS_ARGUMENTS_RESULTS_H

#include "engine/symbols/arguments/home.h"
#include "engine/symbols/binary.h"

/* An optimiser drops the result of a local function that no caller needs, and the debug info does
 * not say so. This looks for proof that it has not: code that reads the result after a call, or
 * that takes the function's address. For x86-64. */
bool result_is_used(Binary *binary, uint64_t function, const Home *result);

#endif
