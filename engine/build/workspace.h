/* Where a build works, and the small values that it keeps there from one build to the next. */
#ifndef ENGINE_BUILD_WORKSPACE_H
#define ENGINE_BUILD_WORKSPACE_H

#include "engine/config/config.h"

#define BUILD_FOLDER_NAME ".callsight"

/* Under .callsight/. A build in place keeps its state apart, since it has other products. */
#define FOLDER_OUTPUT "build"
#define FOLDER_SOURCE "source"
#define FOLDER_STATE "state"
#define FOLDER_STATE_IN_PLACE "state-in-place"

/* Old enough for any build system to make the file again. */
enum {
    BACKDATED_SECONDS = 86400
};

/* All paths are absolute. */
typedef struct {
    char *self; /* this program */
    char *project, *state;
    char *origin;       /* the project, or above it if it reaches for its neighbours */
    char *copy;         /* of the origin; this and the next two are NULL in place */
    char *project_copy; /* inside the copy */
    char *output;
    ConfigHooks hooks;
} Workspace;

/* The path of `name` under .callsight/. */
char *workspace_path(const Workspace *space, const char *name);
/* Whether `path` lies under .callsight/, in a folder that exists, with no link on the way. */
bool workspace_owns(const Workspace *space, const char *path);
void workspace_free(Workspace *space);

/* Each value is a file of the state folder. One that was never kept is empty, and differs. */
void workspace_recall(const Workspace *space, const char *name, Text *value);
bool workspace_keep(const Workspace *space, const char *name, const char *value, size_t size,
                    Error *error);
bool workspace_number_differs(const Workspace *space, const char *name, uint64_t value);
bool workspace_keep_number(const Workspace *space, const char *name, uint64_t value, Error *error);

bool folder_holds(const char *folder, const char *name);

#endif
