/* Two things that no flag can tell GCC, said by changing the preprocessed source instead. */
#ifndef ENGINE_COMPILE_PREPROCESSED_H
#define ENGINE_COMPILE_PREPROCESSED_H

#include "engine/base/text.h"

/* A naked function is all assembly, and a hook would destroy its arguments or never see it end. So
 * it is marked to get none.
 *
 * In C, GCC places a function in the system header that declares it even where the program defines
 * it. Source hooks would leave it out with the rest of that header. `moves_declarations`
 * prevents that.
 *
 * Adds `text` to `result` with those changes, and says whether there were any. */
bool preprocessed_mend(const char *text, bool moves_declarations, Text *result);

#endif
