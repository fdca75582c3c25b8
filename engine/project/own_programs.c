/* Finds the programs that lie in a folder already. It may be a home folder, so the search is
 * shallow and bounded. */
#include "engine/base/files.h"
#include "engine/project/loop.h"
#include "engine/symbols/binary.h"

#include <sys/stat.h>

enum {
    MAX_DEPTH = 2, /* as in build/bin/app */
    MAX_ENTRIES = 5000,
    MAX_PROGRAMS = 50
};

typedef struct {
    char *path;
    time_t changed;
} Found;

typedef struct {
    const StringList *instrumented;
    ARRAY(Found) found;
    StringList folders; /* of the next level */
    size_t entries;
} Search;

static bool is_program(const char *path)
{
    Binary *binary = strstr(path_base_name(path), ".so") ? NULL : binary_open(path, NULL, NULL);
    if (!binary)
        return false;
    bool runs = binary_is_program(binary);
    binary_close(binary);
    return runs;
}

static void search_folder(Search *search, const char *folder)
{
    StringList names = {0};
    folder_list(folder, &names, NULL);
    for (size_t i = 0; i < names.count && search->entries++ < MAX_ENTRIES; i++) {
        const char *name = names.items[i];
        char *path = path_join(folder, name);
        struct stat status;
        if (*name != '.' && !string_equal(name, "CMakeFiles") &&
            !string_equal(name, "meson-private") && lstat(path, &status) == 0) {
            if (S_ISDIR(status.st_mode))
                string_list_add(&search->folders, path);
            else if (S_ISREG(status.st_mode) && status.st_mode & S_IXUSR &&
                     search->found.count < MAX_PROGRAMS &&
                     !string_list_has(search->instrumented, path) && is_program(path))
                ARRAY_PUSH(&search->found, (Found){string_copy(path), status.st_mtime});
        }
        free(path);
    }
    string_list_free(&names);
}

static int compare_newest_first(const void *left, const void *right)
{
    const Found *a = left, *b = right;
    return a->changed != b->changed ? COMPARE(b->changed, a->changed) : strcmp(a->path, b->path);
}

void loop_list_own_programs(const char *project, const StringList *instrumented,
                            StringList *programs)
{
    Search search = {instrumented};
    string_list_take(&search.folders, path_absolute(project));
    for (int depth = 0; depth <= MAX_DEPTH && programs->count < MAX_PROGRAMS; depth++) {
        StringList level = search.folders;
        search.folders = (StringList){0};
        for (size_t i = 0; i < level.count && search.entries < MAX_ENTRIES; i++)
            search_folder(&search, level.items[i]);
        string_list_free(&level);
        ARRAY_SORT(&search.found, compare_newest_first);
        ARRAY_EACH(found, &search.found)
            string_list_take(programs, found->path);
        ARRAY_FREE(&search.found);
    }
    string_list_free(&search.folders);
}
