#include "engine/build/writable.h"

#include "engine/base/private_files.h"
#include "engine/compile/cache.h"
#include "engine/process/tool.h"

#include <sys/stat.h>

static const char system_folders[] = "/dev /dev/shm /proc /tmp /var/tmp";
/* A tool creates its cache, which it could not do in a folder that is closed to it. */
static const char cache_variables[] = "XDG_CACHE_HOME CCACHE_DIR CCACHE_TEMPDIR SCCACHE_DIR "
                                      "BUILDCACHE_DIR DISTCC_DIR CPM_SOURCE_CACHE GOCACHE";
static const char tool_variables[] =
    "XDG_RUNTIME_DIR CCACHE_LOGFILE CARGO_HOME CONAN_HOME GOPATH VCPKG_ROOT " WRITABLE_VARIABLE;

static void allow(WriteRules *rules, const char *path)
{
    char *real = path ? realpath(path, NULL) : NULL;
    if (real && real[1] && !write_rules_find(rules, real))
        ARRAY_PUSH(rules, (WriteRule){real, true});
    else
        free(real);
}

static void allow_each(WriteRules *rules, const char *list, const char *separators)
{
    StringList paths = {0};
    string_list_split(&paths, list ? list : "", separators);
    ARRAY_EACH(path, &paths)
        allow(rules, *path);
    string_list_free(&paths);
}

static void allow_variables(WriteRules *rules, const char *list, bool creates)
{
    StringList names = {0};
    string_list_split(&names, list, " ");
    ARRAY_EACH(name, &names) {
        const char *value = getenv(*name);
        if (creates && value && value[0] == '/')
            folder_create(value, NULL);
        allow_each(rules, value, ":");
    }
    string_list_free(&names);
}

static void allow_caches(WriteRules *rules)
{
    allow_variables(rules, cache_variables, true);
    allow_variables(rules, tool_variables, false);
    char *own = cache_folder(NULL);
    allow(rules, own);
    free(own);
    ToolResult configured = {0};
    ToolCall call = {.argv = (char *const[]){"ccache", "--get-config", "cache_dir", NULL}};
    if (tool_run(&call, &configured, NULL) && configured.status == 0)
        allow_each(rules, text_string(&configured.output), "\n");
    tool_result_free(&configured);
}

static void forbid(WriteRules *rules, const char *real)
{
    if (!write_rules_find(rules, real) && write_rules_allow(rules, real))
        ARRAY_PUSH(rules, (WriteRule){string_copy(real), false});
}

/* Tools keep their state under hidden names in the home folder. All else there is the user's. */
static void allow_hidden_in_home(WriteRules *rules, const char *home)
{
    StringList names = {0};
    bool is_temporary = write_rules_find(rules, home) != NULL;
    char *cache = path_join(home, ".cache");
    allow(rules, home);
    /* Under Landlock, nothing can be added to the home folder later. */
    if (!is_temporary && write_rules_allow(rules, cache))
        mkdir(cache, S_IRWXU);
    free(cache);
    folder_list(home, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = path_join(home, *name), *real = realpath(path, NULL);
        bool is_link = !string_equal(path, real);
        if (string_equal(*name, ".cache") || (**name == '.' && is_link && path_is_folder(path)))
            allow(rules, path);
        else if (**name != '.' && !is_link && !is_temporary)
            forbid(rules, path);
        free(real);
        free(path);
    }
    string_list_free(&names);
}

/* A folder such as /tmp has to stay open, so there the folders in it are closed one by one. */
static void forbid_folder(WriteRules *rules, const char *folder)
{
    const WriteRule *rule = write_rules_find(rules, folder);
    StringList names = {0};
    if (rule && rule->is_writable)
        folder_list(folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = path_join(folder, *name);
        struct stat status;
        if (**name != '.' && lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
            forbid(rules, path);
        free(path);
    }
    string_list_free(&names);
    forbid(rules, folder);
}

/* A build can ask git for the top of its repository, and write from there. */
static void forbid_surroundings(WriteRules *rules, const Workspace *space)
{
    char *parent = path_folder(space->project), *above = string_copy(space->project);
    for (char *slash; (slash = strrchr(above, '/')) != above;) {
        *slash = '\0';
        if (string_equal(above, parent) || string_equal(above, space->origin) ||
            folder_holds(above, ".git"))
            forbid_folder(rules, above);
    }
    free(above);
    free(parent);
}

static int compare_rules(const void *left, const void *right)
{
    return strcmp(((const WriteRule *)left)->path, ((const WriteRule *)right)->path);
}

/* The first rule for a path stands, so nothing that follows can open the project itself. */
void writable_places(const Workspace *space, const StringList *linked, WriteRules *rules)
{
    ARRAY_PUSH(rules, (WriteRule){string_copy(space->project), false});
    char *own = workspace_path(space, ""), *temporary = realpath(temporary_folder(), NULL);
    char *home = getenv("HOME") ? realpath(getenv("HOME"), NULL) : NULL;
    allow(rules, own);
    allow_each(rules, system_folders, " ");
    if (temporary && !path_within(temporary, space->project))
        allow(rules, temporary);
    allow_caches(rules);
    if (home && home[1])
        allow_hidden_in_home(rules, home);
    forbid_surroundings(rules, space);
    ARRAY_EACH(target, linked)
        if (!string_starts_with(*target, "/dev/") || string_starts_with(*target, "/dev/shm/"))
            forbid(rules, *target);
    ARRAY_SORT(rules, compare_rules);
    free(home);
    free(temporary);
    free(own);
}
