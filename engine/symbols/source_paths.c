#include "engine/symbols/source_paths.h"

#include "engine/base/text.h"

static void add_part(Text *path, const char *part, size_t root_length)
{
    if (strcmp(part, ".") == 0)
        return;
    const char *slash = strrchr(path->data, '/');
    const char *last = slash ? slash + 1 : path->data;
    if (strcmp(part, "..") == 0 && (*last || root_length) && strcmp(last, "..") != 0) {
        text_truncate(path, MAX(root_length, slash ? (size_t)(slash - path->data) : 0));
        return;
    }
    if (path->length > root_length)
        text_add_char(path, '/');
    text_add(path, part);
}

uint32_t source_path_id(StringPool *paths, const char *folder, const char *name)
{
    /* libdw has already put the folder before some names. */
    bool has_folder =
        name[0] == '/' || (string_starts_with(name, folder) && name[strlen(folder)] == '/');
    StringList parts = {0};
    if (!has_folder)
        string_list_split(&parts, folder, "/");
    string_list_split(&parts, name, "/");
    Text path = {0};
    text_add(&path, name[0] == '/' || folder[0] == '/' ? "/" : "");
    size_t root_length = path.length;
    ARRAY_EACH(part, &parts)
        add_part(&path, *part, root_length);
    uint32_t id = string_pool_id(paths, path.data, path.length);
    text_free(&path);
    string_list_free(&parts);
    return id;
}
