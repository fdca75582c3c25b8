/* Programs that hold the runtime of callsight 0.3 to 0.5, which leaves no note in them. */
#ifndef ENGINE_SYMBOLS_EARLIER_RUNTIME_H
#define ENGINE_SYMBOLS_EARLIER_RUNTIME_H

#include "engine/symbols/binary.h"

/* Follows the name of such a program. */
#define EARLIER_RUNTIME_ADVICE                                                                     \
    "has the runtime of callsight 0.5 or earlier, which times every call and ignores newer "       \
    "options; `callsight init` and a rebuild replace it"

bool binary_has_earlier_runtime(Binary *binary);

#endif
