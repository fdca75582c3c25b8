/* Sources that were compiled without hooks: found in the objects of a link, and noted in the binary
 * so that a report can name them. */
#ifndef ENGINE_SYMBOLS_HOOKLESS_H
#define ENGINE_SYMBOLS_HOOKLESS_H

#include "engine/base/string_pool.h"
#include "engine/base/text.h"

/* The launcher puts this in the debug info of an object from which a selection may take all hooks.
 */
#define SELECTION_MARK "callsight-selection-"

typedef struct {
    const char *binary;
    StringPool linked_functions; /* of that binary, read when first needed */
} HooklessSearch;

/* Adds the name of each source that has functions but no hook in `input`, an object or an archive.
 * Members of an archive that the link did not take do not count. */
void hookless_sources_in(HooklessSearch *search, const char *input, StringList *sources);
void hookless_search_free(HooklessSearch *search);

bool hookless_note_write(const char *binary, const StringList *sources, Error *error);
/* A sentence that names those of the note, with the next step, or NULL. The caller frees it. */
char *hookless_notice(const char *binary);

#endif
