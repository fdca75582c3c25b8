/* What a build has made: listing it for the user, and outdating it when the selection changes. */
#ifndef ENGINE_BUILD_PRODUCTS_H
#define ENGINE_BUILD_PRODUCTS_H

#include "engine/build/workspace.h"
#include "engine/config/selection.h"

/* `output` is searched too, if it is not NULL. `warnings` names what got past the launcher. It and
 * `libraries` may both be NULL. */
void products_find(const char *project, const char *state, const char *output, StringList *programs,
                   StringList *libraries, StringList *warnings);
/* Has the build system make again what `selection` changes; NULL stands for everything. */
bool products_outdate(const Workspace *space, const Selection *selection, Error *error);

#endif
