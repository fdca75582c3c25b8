#include "engine/scan/source_files.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/base/pattern.h"
#include "engine/base/private_files.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    NOTES_SIZE_LIMIT = 16 << 20
};

/* `extensions` has a dot after each. */
static bool has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path_base_name(path), '.');
    if (!dot)
        return false;
    size_t length = strlen(dot);
    for (const char *at = extensions; (at = strstr(at, dot)); at++)
        if (at[length] == '.')
            return true;
    return false;
}

bool path_is_source(const char *path)
{
    return has_extension(path, ".c.cc.cpp.cxx.c++.cp.C.CPP.cppm.ccm.cxxm.c++m.ixx.");
}

bool path_is_header(const char *path)
{
    return has_extension(path, ".h.hh.hpp.hxx.h++.H.inl.ipp.tcc.tpp.inc.");
}

static bool is_generated_folder(const char *path, const StringList *names)
{
    bool is_our_copy =
        string_list_has(names, "Makefile.callsight") || string_list_has(names, "CallSight.cmake");
    return (is_our_copy && string_list_has(names, "trace.c")) ||
           string_list_has(names, "CMakeCache.txt") || string_list_has(names, "meson-private") ||
           strcmp(path_base_name(path), "CMakeFiles") == 0;
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* A folder below the root that cannot be opened holds nothing that we could build. */
static bool walk(const char *folder, bool is_root, const Progress *progress, StringList *paths,
                 Error *error)
{
    StringList names = {0};
    bool ok = (folder_list(folder, &names, is_root ? error : NULL) || !is_root) &&
              progress_report(progress, 0, 0, error);
    size_t count = is_root || !is_generated_folder(folder, &names) ? names.count : 0;
    for (size_t i = 0; ok && i < count; i++) {
        char *path = path_join(folder, names.items[i]);
        struct stat status;
        if (names.items[i][0] != '.' && lstat(path, &status) == 0) {
            if (S_ISDIR(status.st_mode))
                ok = walk(path, false, progress, paths, error);
            else if ((path_is_source(path) || path_is_header(path)) && is_regular_file(path))
                string_list_add(paths, path);
        }
        free(path);
    }
    string_list_free(&names);
    return ok;
}

char *project_cache_path(const char *root, const char *suffix)
{
    char *folder = private_home_folder("projects", NULL);
    if (!folder)
        return NULL;
    char *path =
        string_format("%s/%016" PRIx64 ".%s", folder, hash_string(HASH_SEED, root), suffix);
    free(folder);
    return path;
}

static void read_notes(const char *root, StringList *sources)
{
    char *path = project_cache_path(root, "sources");
    Text text = {0};
    if (path && file_read(path, NOTES_SIZE_LIMIT, &text, NULL))
        string_list_split(sources, text.data, "\n");
    text_free(&text);
    free(path);
}

static void add_headers_in(const char *folder, StringList *paths)
{
    StringList names = {0};
    folder_list(folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = path_join(folder, *name);
        if (path_is_header(path) && is_regular_file(path))
            string_list_add(paths, path);
        free(path);
    }
    string_list_free(&names);
}

static void add_noted(const char *root, StringList *paths)
{
    StringList sources = {0}, folders = {0};
    read_notes(root, &sources);
    string_list_sort(&sources);
    for (size_t i = 0; i < sources.count; i++) {
        const char *source = sources.items[i];
        if ((i && strcmp(source, sources.items[i - 1]) == 0) || !is_regular_file(source))
            continue;
        string_list_add(paths, source);
        char *folder = path_folder(source);
        string_list_add_once(&folders, folder);
        free(folder);
    }
    ARRAY_EACH(folder, &folders)
        add_headers_in(*folder, paths);
    string_list_free(&folders);
    string_list_free(&sources);
}

bool source_files_find(const char *root, const Progress *progress, StringList *paths, Error *error)
{
    char *absolute = path_absolute(root);
    bool ok = walk(absolute, true, progress, paths, error);
    string_list_sort(paths);
    add_noted(absolute, paths);
    free(absolute);
    return ok;
}

static void append_note(const char *root, const char *source)
{
    char *path = project_cache_path(root, "sources");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (file) {
        fprintf(file, "%s\n", source);
        fclose(file);
    }
    free(path);
}

void source_files_note(const char *root, const char *source)
{
    char *folder = path_absolute(root), *path = path_absolute(source);
    if (path_below(folder, path) == path && path_is_source(path) && !strchr(path, '\n')) {
        StringList known = {0};
        read_notes(folder, &known);
        if (!string_list_has(&known, path))
            append_note(folder, path);
        string_list_free(&known);
    }
    free(path);
    free(folder);
}
