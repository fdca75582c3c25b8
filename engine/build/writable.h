/* Decides where a build in the copy may write: under .callsight/, and in the temporary folders and
 * caches that tools need, less what of those is the project or lies beside it. */
#ifndef ENGINE_BUILD_WRITABLE_H
#define ENGINE_BUILD_WRITABLE_H

#include "engine/build/workspace.h"
#include "engine/compile/write_rules.h"

/* More folders that a build may write, parted by colons. */
#define WRITABLE_VARIABLE "CALLSIGHT_BUILD_WRITABLE"

/* `linked` names what the project's links lead to. A folder's rule comes before those below it. */
void writable_places(const Workspace *space, const StringList *linked, WriteRules *rules);

#endif
