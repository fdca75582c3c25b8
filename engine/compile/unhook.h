/* Selection under GCC. Its own exclude lists match substrings, and it has none for hooks after
 * inlining, so the hook calls of unselected functions are overwritten in the linked binary.
 * That is exact whatever the optimiser did, and a new selection needs only a new link. */
#ifndef ENGINE_COMPILE_UNHOOK_H
#define ENGINE_COMPILE_UNHOOK_H

#include "engine/config/selection.h"

/* Keeps the selection in the cache, and adds a flag that names it. The flag does nothing, but GCC
 * records it in the object, so that a link which has no selection of its own can follow this one.
 */
bool unhook_add_reminder(const Selection *selection, StringList *command, Error *error);

/* Also notes the rules in the binary. Fails with ERROR_UNSUPPORTED, changing no code, where the
 * calls cannot be found. */
bool unhook_binary(const char *path, const Selection *selection, Error *error);

#endif
