/* Stand-ins for the compilers: small scripts that run `callsight cc`. Being first on PATH, they are
 * reached however a Makefile spells CC and whatever it does with CFLAGS. */
#ifndef ENGINE_BUILD_STAND_INS_H
#define ENGINE_BUILD_STAND_INS_H

#include "engine/build/workspace.h"

/* Writes them, and adds the settings under which a build finds them. */
bool stand_ins_write(const Workspace *space, StringList *environment, Error *error);
/* Adds `text` to `result` with each compiler that it names by its whole path replaced by a
 * stand-in. */
bool stand_ins_redirect(const Workspace *space, const char *text, Text *result, Error *error);

#endif
