/* The copy of the project, in which it is built. */
#ifndef ENGINE_BUILD_COPY_H
#define ENGINE_BUILD_COPY_H

#include "engine/build/files.h"
#include "engine/build/workspace.h"

typedef struct {
    const Workspace *space;
    const Progress *progress;
    ProjectFiles files;
    bool links_large_data; /* safe only where the kernel keeps the build from writing through a link
                            */
} Copy;

typedef enum {
    COPY_SOURCES,       /* leaves out objects, archives and programs: the build makes its own */
    COPY_ALSO_BINARIES, /* for those that it turns out not to make */
} CopyScope;

/* Brings the copy up to date. `*copied_binaries` says whether any came. */
bool copy_update(const Copy *copy, CopyScope scope, bool *copied_binaries, Error *error);
/* Copies the large files that are linked and that `text` names, so that the build can write them.
 * `*copied` says whether there were any. */
bool copy_large_files_named(const Copy *copy, const char *text, bool *copied, Error *error);
/* Takes the C and C++ files out of the copy until the next build, or a `find . -name '*.c'` in the
 * project's own Makefile, and every editor, would see them twice. */
void copy_put_away(const Workspace *space);

#endif
