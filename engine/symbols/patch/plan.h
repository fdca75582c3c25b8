/* Plans hooks for an x86-64 binary that has none. docs/limits.md says what that promises, and
 * runtime/format/plan.h what a plan holds. */
#ifndef ENGINE_SYMBOLS_PATCH_PLAN_H
#define ENGINE_SYMBOLS_PATCH_PLAN_H

#include "engine/symbols/binary.h"
#include "runtime/format/plan.h"

/* The first fails if the runtime cannot be preloaded beside the binary, and the second also if none
 * of its functions can be patched. The message goes on from the binary's name ("is stripped"), and
 * the hint says what would give exact counts. */
bool patch_check_loadable(Binary *binary, Error *error);
bool patch_check_binary(Binary *binary, Error *error);

/* `is_wanted` may be NULL, or has a value for each of the binary's functions. */
bool patch_plan_make(Binary *binary, const bool *is_wanted, Text *plan, Error *error);

/* Why a function with this verdict is not timed, as a phrase: "is too short for a jump". */
const char *patch_verdict_reason(enum plan_verdict verdict);

#endif
