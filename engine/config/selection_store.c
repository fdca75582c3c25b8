/* A resolved selection as a file: NUL-separated, since paths and configs hold any other byte.
 * The fields are a header, the root, the config's path and text, and each function reached. */
#include "engine/config/selection_state.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/version.h"
#include "engine/scan/source_files.h"
#include "engine/scan/source_index.h"

#include <inttypes.h>
#include <sys/stat.h>

#define SELECTION_HEADER "callsight selection " CALLSIGHT_VERSION

enum {
    SELECTION_SIZE_LIMIT = 256 << 20
};

static void add_field(Text *text, const char *field)
{
    text_add_bytes(text, field, strlen(field) + 1);
}

static bool save_with_header(const Selection *selection, const char *header, const char *path,
                             Error *error)
{
    Text text = {0};
    add_field(&text, header);
    add_field(&text, selection->root);
    add_field(&text, selection->config.path ? selection->config.path : CONFIG_FILE_NAME);
    add_field(&text, text_string(&selection->config.text));
    ARRAY_EACH(key, &selection->reached.strings)
        add_field(&text, *key);
    char *folder = path_folder(path);
    bool ok =
        folder_create(folder, error) && file_write_if_changed(path, text.data, text.length, error);
    free(folder);
    text_free(&text);
    return ok;
}

static Selection *restore_with_header(const char *header, const char *path, Error *error)
{
    Text text = {0};
    ARRAY(const char *) fields = {0};
    bool ok = file_read(path, SELECTION_SIZE_LIMIT, &text, error);
    for (size_t at = 0; ok && at < text.length; at += strlen(text.data + at) + 1)
        ARRAY_PUSH(&fields, text.data + at);
    Selection *selection = NULL;
    if (fields.count >= 4 && strcmp(fields.items[0], header) == 0) {
        selection = NEW(Selection);
        selection->root = string_copy(fields.items[1]);
        for (size_t i = 4; i < fields.count; i++)
            string_pool_add(&selection->reached, fields.items[i]);
        if (!config_parse(&selection->config, fields.items[2], fields.items[3], error)) {
            selection_free(selection);
            selection = NULL;
        }
    } else if (ok) {
        error_set(error, ERROR_BAD_INPUT, "%s is not a selection of this version", path);
        error_hint(error, "run `callsight build` again");
    }
    ARRAY_FREE(&fields);
    text_free(&text);
    return selection;
}

bool selection_save(const Selection *selection, const char *path, Error *error)
{
    return save_with_header(selection, SELECTION_HEADER, path, error);
}

Selection *selection_restore(const char *path, Error *error)
{
    return restore_with_header(SELECTION_HEADER, path, error);
}

/* Changes when the config or any source does. */
static char *cache_header(const Config *config, const char *root)
{
    uint64_t hash = hash_string(hash_string(HASH_SEED, config->path), text_string(&config->text));
    StringList paths = {0};
    source_files_find(root, NULL, &paths, NULL);
    ARRAY_EACH(path, &paths) {
        struct stat status = {0};
        stat(*path, &status);
        int64_t stamp[] = {status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
        hash = hash_bytes(hash_string(hash, *path), stamp, sizeof stamp);
    }
    string_list_free(&paths);
    return string_format(SELECTION_HEADER " %016" PRIx64, hash);
}

static Selection *resolve_through_cache(Config *config, const char *root, Error *error)
{
    char *header = cache_header(config, root), *path = project_cache_path(root, "selection");
    Selection *selection = path ? restore_with_header(header, path, NULL) : NULL;
    SourceIndex *index = selection ? NULL : source_index_read(root, (ScanOptions){0}, error);
    if (index) {
        selection = selection_create(config, index);
        if (path) /* without a cache it is only slower */
            save_with_header(selection, header, path, NULL);
    }
    source_index_free(index);
    free(path);
    free(header);
    return selection;
}

Selection *selection_open(const char *config_path, const char *root, Error *error)
{
    Config config = {0};
    char *folder = root ? string_copy(root) : path_folder(config_path ? config_path : "");
    SourceIndex no_sources = {.root = path_absolute(folder)};
    Selection *selection = NULL;
    if (!config_path)
        selection = selection_create(&config, &no_sources);
    else if (config_load(&config, config_path, error))
        selection = config_follows_calls(&config)
                        ? resolve_through_cache(&config, no_sources.root, error)
                        : selection_create(&config, &no_sources);
    config_free(&config);
    free(no_sources.root);
    free(folder);
    return selection;
}
