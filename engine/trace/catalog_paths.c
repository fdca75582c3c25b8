#include "engine/trace/catalog_paths.h"

#include "engine/base/files.h"

enum {
    FOLDERS_TRIED = 3
};

static const char *path_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length > 1 && strncmp(path, folder, length) == 0 && path[length] == '/'
               ? path + length + 1
               : NULL;
}

const char *source_path_shown(const char *file, const char *current_folder,
                              const char *compiler_folder)
{
    const char *shown = path_below(file, current_folder);
    if (!shown)
        shown = path_below(file, compiler_folder);
    return shown ? shown : file;
}

char *source_path_to_open(const char *file, const char *binary_path)
{
    if (file[0] == '/' || !*binary_path || path_exists(file))
        return string_copy(file);
    char *folder = path_absolute(binary_path), *found = NULL;
    for (int i = 0; i < FOLDERS_TRIED && !found; i++) {
        char *parent = path_folder(folder);
        free(folder);
        folder = parent;
        char *candidate = path_join(folder, file);
        if (path_exists(candidate))
            found = candidate;
        else
            free(candidate);
    }
    free(folder);
    return found ? found : string_copy(file);
}
