/* Selection under GCC. Its own exclude lists match substrings, and it has none for hooks after
 * inlining, so the hook calls of unselected functions are overwritten in the linked binary.
 * That is exact whatever the optimiser did, and a new selection needs only a new link. */
#ifndef ENGINE_PROJECT_LAUNCHER_UNHOOK_H
#define ENGINE_PROJECT_LAUNCHER_UNHOOK_H

#include "engine/project/selection.h"

/* Fails with ERROR_UNSUPPORTED, changing nothing, where the calls cannot be found. */
bool unhook_binary(const char *path, const Selection *selection, Error *error);

#endif
