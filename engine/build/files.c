#include "engine/build/files.h"

#include "engine/base/files.h"
#include "engine/build/workspace.h"
#include "engine/compile/invocation.h"
#include "engine/scan/source_files.h"

#include <ctype.h>
#include <unistd.h>

enum {
    MAX_SCANNED_BYTES = 4 << 20,
    MAX_FOLDER_DEPTH = 64,
    MAX_FILES = 1000000
};

typedef struct {
    const char *project;
    const Progress *progress;
    ProjectFileList *files;
    StringList roots; /* the project, then its neighbours as they are found */
    bool is_configured;
} Finder;

bool is_build_script(const char *path)
{
    const char *name = path_base_name(path), *extension = strrchr(name, '.');
    return word_is_among(name,
                         "Makefile* makefile* GNUmakefile Make.* CMakeLists.txt meson.build") ||
           (extension && word_is_among(extension, ".mk .mak .make .cmake"));
}

static bool is_other_build(const char *folder)
{
    return (folder_holds(folder, "CMakeCache.txt") && !folder_holds(folder, "CMakeLists.txt")) ||
           folder_holds(folder, "meson-private") ||
           (folder_holds(folder, "config.status") && !folder_holds(folder, "configure"));
}

/* What ./configure wrote belongs to the normal build. */
static bool is_from_configure(const char *path)
{
    char *template = string_format("%s.in", path);
    bool has_template = path_exists(template);
    free(template);
    return has_template || string_ends_with(path, ".lo") || string_ends_with(path, ".la") ||
           word_is_among(path_base_name(path),
                         "config.status config.log config.cache libtool stamp-h* .deps .dirstamp");
}

static bool is_left_out(const Finder *finder, const char *path)
{
    const char *name = path_base_name(path);
    return word_is_among(name, BUILD_FOLDER_NAME " .git .hg .svn .libs autom4te.cache CMakeFiles "
                                                 "CMakeCache.txt") ||
           (string_starts_with(name, "trace.") && string_ends_with(name, ".bin")) ||
           (finder->is_configured && is_from_configure(path));
}

static bool is_listed(const Finder *finder, const char *path)
{
    ARRAY_EACH(root, &finder->roots)
        if (path_within(path, *root))
            return true;
    return false;
}

/* With `TOP = ..` and `$(TOP)/common`, only the name tells which neighbour is meant. */
static void add_neighbours_named(Finder *finder, const char *folder, const char *text)
{
    StringList names = {0};
    folder_list(folder, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = path_join(folder, *name);
        char *in_make = string_format(")/%s", *name), *in_cmake = string_format("}/%s", *name);
        if ((strstr(text, in_make) || strstr(text, in_cmake)) && !is_listed(finder, path) &&
            !path_within(finder->project, path))
            string_list_add(&finder->roots, path);
        free(in_make);
        free(in_cmake);
        free(path);
    }
    string_list_free(&names);
}

/* The neighbour is the whole folder beside the project, or beside one of its parents. */
static void add_neighbour(Finder *finder, char *path, const char *text)
{
    const char *project = finder->project;
    if (is_listed(finder, path))
        return;
    if (path_within(project, path)) {
        add_neighbours_named(finder, path, text);
        return;
    }
    size_t shared = 0;
    for (size_t i = 0; path[i] && path[i] == project[i]; i++)
        if (path[i] == '/')
            shared = i;
    path[shared + 1 + strcspn(path + shared + 1, "/")] = '\0';
    /* /usr is no neighbour, however many ".." lead there. */
    if (shared > 0 && path_exists(path))
        string_list_add(&finder->roots, path);
}

static bool starts_reference(const char *text, const char *at, bool is_script)
{
    if (!is_script)
        return at - text >= 10 && strncmp(at - 9, "include \"", 9) == 0;
    if (at[2] == '.' || isalnum((unsigned char)at[2]))
        return false;
    if (at == text)
        return true;
    /* After a variable, such as $(CURDIR)/.., it most likely starts here too. */
    return at[-1] == '/' ? at - text >= 2 && strchr(")}", at[-2]) : at[-1] != '.';
}

static void follow_references(Finder *finder, const char *file)
{
    bool is_script = is_build_script(file);
    Text text = {0};
    if ((is_script || path_is_source(file) || path_is_header(file)) &&
        file_read(file, MAX_SCANNED_BYTES, &text, NULL)) {
        char *folder = path_folder(file);
        const char *start = text_string(&text);
        for (const char *at = start; (at = strstr(at, "..")); at += 2) {
            if (!starts_reference(start, at, is_script))
                continue;
            char *joined =
                string_format("%s/%.*s", folder, (int)strcspn(at, " \t\r\n\"'$(){}:;,*%\\"), at);
            char *path = path_absolute(joined);
            add_neighbour(finder, path, is_script ? start : "");
            free(path);
            free(joined);
        }
        free(folder);
    }
    text_free(&text);
}

/* A link stays a link unless the build could write through it into the real files. */
static bool stays_a_link(const Finder *finder, const char *path)
{
    char first = 0, *target = realpath(path, NULL), *folder = path_folder(path);
    char *real_folder = realpath(folder, NULL);
    bool is_relative = readlink(path, &first, 1) == 1 && first != '/';
    bool stays = !target || (real_folder && path_within(real_folder, target)) ||
                 (is_relative && path_within(target, finder->project));
    free(real_folder);
    free(folder);
    free(target);
    return stays;
}

static bool add_tree(Finder *finder, const char *path, int depth, Error *error)
{
    ProjectFileList *files = finder->files;
    struct stat status;
    if (lstat(path, &status) != 0 || depth > MAX_FOLDER_DEPTH ||
        (S_ISLNK(status.st_mode) && !stays_a_link(finder, path) && stat(path, &status) != 0) ||
        (S_ISDIR(status.st_mode) && depth > 0 && is_other_build(path)))
        return true;
    if (files->count == MAX_FILES) {
        error_set(error, ERROR_UNSUPPORTED, "the project has over %d files to copy", MAX_FILES);
        return error_hint(error, "build it in place: callsight build -- make");
    }
    ARRAY_PUSH(files, (ProjectFile){string_copy(path), status});
    if (S_ISREG(status.st_mode))
        follow_references(finder, path);
    StringList names = {0};
    if (S_ISDIR(status.st_mode))
        folder_list(path, &names, NULL);
    bool ok = progress_report(finder->progress, 0, 0, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *inner = path_join(path, names.items[i]);
        ok = is_left_out(finder, inner) || add_tree(finder, inner, depth + 1, error);
        free(inner);
    }
    string_list_free(&names);
    return ok;
}

bool project_files_find(const char *project, bool is_configured, const Progress *progress,
                        ProjectFileList *files, char **origin, Error *error)
{
    Finder finder = {project, progress, files, .is_configured = is_configured};
    string_list_add(&finder.roots, project);
    *origin = string_copy(project);
    bool ok = true;
    for (size_t i = 0; ok && i < finder.roots.count; i++) {
        while (!path_within(finder.roots.items[i], *origin))
            *strrchr(*origin, '/') = '\0';
        ok = add_tree(&finder, finder.roots.items[i], 0, error);
    }
    string_list_free(&finder.roots);
    return ok;
}

void project_files_free(ProjectFileList *files)
{
    ARRAY_EACH(file, files)
        free(file->path);
    ARRAY_FREE(files);
}
