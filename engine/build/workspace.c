#include "engine/build/workspace.h"

#include "engine/base/files.h"

#include <inttypes.h>

char *workspace_path(const Workspace *space, const char *name)
{
    return string_format("%s/" BUILD_FOLDER_NAME "/%s", space->project, name);
}

bool workspace_owns(const Workspace *space, const char *path)
{
    char *own = workspace_path(space, ""), *folder = path_folder(path);
    char *real_own = realpath(own, NULL), *real_folder = realpath(folder, NULL);
    own[strlen(own) - 1] = '\0';
    const char *inside = path_within(folder, own);
    bool is_owned = inside && real_own && real_folder &&
                    string_equal(path_within(real_folder, real_own), inside);
    free(real_folder);
    free(real_own);
    free(folder);
    free(own);
    return is_owned;
}

void workspace_free(Workspace *space)
{
    char *paths[] = {space->self, space->project,      space->state, space->origin,
                     space->copy, space->project_copy, space->output};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        free(paths[i]);
}

void workspace_recall(const Workspace *space, const char *name, Text *value)
{
    char *path = path_join(space->state, name);
    file_read(path, SIZE_MAX / 2, value, NULL);
    free(path);
}

bool workspace_keep(const Workspace *space, const char *name, const char *value, size_t size,
                    Error *error)
{
    char *path = path_join(space->state, name);
    bool ok = file_write_if_changed(path, value, size, error);
    free(path);
    return ok;
}

bool workspace_number_differs(const Workspace *space, const char *name, uint64_t value)
{
    Text kept = {0};
    workspace_recall(space, name, &kept);
    bool differs = !kept.length || strtoull(kept.data, NULL, 16) != value;
    text_free(&kept);
    return differs;
}

bool workspace_keep_number(const Workspace *space, const char *name, uint64_t value, Error *error)
{
    char *text = string_format("%" PRIx64 "\n", value);
    bool ok = workspace_keep(space, name, text, strlen(text), error);
    free(text);
    return ok;
}

bool folder_holds(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    bool exists = path_exists(path);
    free(path);
    return exists;
}
