#include "engine/build/products.h"

#include "engine/base/files.h"
#include "engine/build/build.h"
#include "engine/compile/invocation.h"
#include "engine/compile/journal.h"
#include "engine/symbols/binary.h"
#include "engine/symbols/hookless.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_SEARCH_DEPTH = 32
};

#define PROBE_FOLDERS "CMakeFiles meson-private"

/* For programs that the build renamed or copied after linking them. */
static void add_executables(const char *path, int depth, StringList *candidates)
{
    struct stat status;
    if (lstat(path, &status) != 0 || word_is_among(path_base_name(path), PROBE_FOLDERS))
        return;
    if (S_ISREG(status.st_mode) && status.st_mode & S_IXUSR)
        string_list_add(candidates, path);
    StringList names = {0};
    if (S_ISDIR(status.st_mode) && depth < MAX_SEARCH_DEPTH)
        folder_list(path, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *inner = path_join(path, *name);
        add_executables(inner, depth + 1, candidates);
        free(inner);
    }
    string_list_free(&names);
}

/* libtool's script sets the library path for the program that it keeps in .libs/. */
static char *path_to_run(const char *program)
{
    const char *hidden = strstr(program, "/.libs/");
    if (!hidden)
        return string_copy(program);
    const char *name = hidden + strlen("/.libs/");
    name += string_starts_with(name, "lt-") ? strlen("lt-") : 0;
    return string_format("%.*s/%s", (int)(hidden - program), program, name);
}

/* Lower is likelier to be the project's main program. */
static size_t rank_of(const char *project, const char *program)
{
    const char *inside = path_within(program, project), *name = path_base_name(program);
    inside = inside ? inside : name;
    bool is_aside = strstr(inside, "test") || strstr(inside, "example") || strstr(inside, "bench");
    bool is_namesake = string_starts_with(path_base_name(project), name);
    return (is_namesake ? 0 : is_aside ? 2 : 1) * (size_t)100000 + strlen(inside);
}

static void put_likeliest_first(const char *project, StringList *programs)
{
    size_t best = 0;
    for (size_t i = 1; i < programs->count; i++)
        if (rank_of(project, programs->items[i]) < rank_of(project, programs->items[best]))
            best = i;
    if (best == 0)
        return;
    char *likeliest = programs->items[best];
    memmove(programs->items + 1, programs->items, best * sizeof likeliest);
    programs->items[0] = likeliest;
}

/* A binary that the project ships has been backdated, and was never meant to have hooks. */
static void warn_of_missing_hooks(const char *project, Binary *binary, StringList *warnings)
{
    const char *path = binary_path(binary), *inside = path_within(path, project);
    char *hookless = hookless_notice(path);
    struct stat status;
    if (hookless)
        string_list_take(warnings, hookless);
    else if (!binary_has_runtime(binary) && stat(path, &status) == 0 &&
             status.st_mtime != BACKDATED_SECONDS)
        string_list_addf(warnings,
                         "%s was linked without callsight's runtime; link it with $(CC), or put "
                         "`callsight cc` before the compiler",
                         inside ? inside : path);
}

void products_find(const char *project, const char *state, const char *output, StringList *programs,
                   StringList *libraries, StringList *warnings)
{
    ProductList products = {0};
    StringList candidates = {0};
    journal_read(state, &products);
    ARRAY_EACH(product, &products)
        if (product->kind != PRODUCT_OBJECT && !strstr(product->path, "/CMakeFiles/") &&
            !strstr(product->path, "/meson-private/"))
            string_list_add(&candidates, product->path);
    if (output)
        add_executables(output, 0, &candidates);
    string_list_sort(&candidates);
    for (size_t i = 0; i < candidates.count; i++) {
        const char *path = candidates.items[i];
        Binary *binary =
            i && string_equal(path, candidates.items[i - 1]) ? NULL : binary_open(path, NULL, NULL);
        if (!binary)
            continue;
        char *to_run = path_to_run(path);
        if (binary_has_runtime(binary) && binary_is_program(binary))
            string_list_add_once(programs, path_exists(to_run) ? to_run : path);
        else if (binary_has_runtime(binary) && libraries)
            string_list_add(libraries, path);
        if (warnings)
            warn_of_missing_hooks(project, binary, warnings);
        free(to_run);
        binary_close(binary);
    }
    put_likeliest_first(project, programs);
    string_list_free(&candidates);
    product_list_free(&products);
}

void build_list_programs(const char *folder, StringList *programs)
{
    char *project = realpath(folder, NULL);
    if (!project)
        return;
    char *output = path_join(project, BUILD_FOLDER_NAME "/" FOLDER_OUTPUT);
    char *state = path_join(project, BUILD_FOLDER_NAME "/" FOLDER_STATE);
    char *state_in_place = path_join(project, BUILD_FOLDER_NAME "/" FOLDER_STATE_IN_PLACE);
    products_find(project, state, output, programs, NULL, NULL);
    products_find(project, state_in_place, NULL, programs, NULL, NULL);
    free(state_in_place);
    free(state);
    free(output);
    free(project);
}

/* In place, a file is only backdated: this build may not be the one that makes it. */
static void outdate(const Workspace *space, const char *path)
{
    static const struct timespec long_ago[] = {{BACKDATED_SECONDS, 0}, {BACKDATED_SECONDS, 0}};
    if (space->copy && !workspace_owns(space, path))
        return;
    if (space->copy)
        unlink(path);
    else
        utimensat(AT_FDCWD, path, long_ago, 0);
    /* libtool's rules name the files that stand for its products. */
    char *stand_in = path_to_run(path), *extension = strchr(path_base_name(stand_in), '.');
    if (!string_equal(stand_in, path)) {
        bool is_object = string_ends_with(path, ".o"),
             is_library = strstr(path_base_name(path), ".so");
        if (is_object || is_library)
            *(is_object ? strrchr(stand_in, '.') : strstr(extension, ".so")) = '\0';
        char *name = string_format("%s%s", stand_in, is_object ? ".lo" : is_library ? ".la" : "");
        utimensat(AT_FDCWD, name, long_ago, AT_SYMLINK_NOFOLLOW);
        free(name);
    }
    free(stand_in);
}

bool products_outdate(const Workspace *space, const Selection *selection, Error *error)
{
    ProductList products = {0};
    journal_read(space->state, &products);
    ARRAY_EACH(product, &products)
        if (!selection || product_is_stale(product, selection))
            outdate(space, product->path);
    bool ok = journal_replace(space->state, &products, error);
    product_list_free(&products);
    return ok;
}
