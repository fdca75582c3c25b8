/* The parent's side of the annex (runtime/format/annex.h): it makes the file, and keeps real blocks
 * ahead of the processes that write to it. It never touches their chunks. */
#ifndef ENGINE_RECORD_ANNEX_H
#define ENGINE_RECORD_ANNEX_H

#include "engine/base/text.h"

#include <stdint.h>

typedef struct Annex Annex;

/* Adds its variable to the environment of the program. NULL if the file cannot be made. It leaves
 * `min_free` bytes of the disk free. */
Annex *annex_create(const char *folder, uint64_t min_free, StringList *environment);
/* Once the program's process exists, and has its own copy of the descriptor. */
void annex_close_inherited(Annex *annex);
/* Leaves an ordinary trace file if anything was written, and else none. */
void annex_close(Annex *annex);
/* Closes it, if that is still to do. It may be NULL. */
void annex_free(Annex *annex);

#endif
