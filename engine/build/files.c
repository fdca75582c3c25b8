/* Real folders are walked first, and links wait until those are done. A link to something that is
 * already listed becomes a link to its copy, so each folder is walked once, whatever cycles there
 * are. Any other link is followed if the build seems to need its target, and else leads to the
 * real file, which the build can only read. */
#include "engine/build/files.h"

#include "engine/base/files.h"
#include "engine/base/string_pool.h"
#include "engine/build/workspace.h"
#include "engine/compile/invocation.h"
#include "engine/scan/source_files.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

enum {
    MAX_SCANNED_BYTES = 4 << 20,
    MAX_FOLDER_DEPTH = 64,
    MAX_FILES = 1000000
};

typedef struct {
    const char *project;
    const Progress *progress;
    ProjectFiles *files;
    StringList roots; /* the project, then its neighbours as they are found */
    bool is_configured;
    StringList links;     /* that were met, in order */
    StringPool listed;    /* real paths */
    ARRAY(size_t) places; /* by the id of such a path: its index in the list */
} Finder;

bool is_build_script(const char *path)
{
    const char *name = path_base_name(path), *extension = strrchr(name, '.');
    return word_is_among(name,
                         "Makefile* makefile* GNUmakefile Make.* CMakeLists.txt meson.build") ||
           (extension && word_is_among(extension, ".mk .mak .make .cmake"));
}

bool is_code(const char *path)
{
    return path_is_source(path) || path_is_header(path) || string_ends_with(path, ".S") ||
           string_ends_with(path, ".s");
}

static bool holds_code(const char *path, int depth)
{
    struct stat status;
    StringList names = {0};
    bool is_found = is_code(path) || is_build_script(path);
    if (!is_found && depth < MAX_FOLDER_DEPTH && (depth ? lstat : stat)(path, &status) == 0 &&
        S_ISDIR(status.st_mode))
        folder_list(path, &names, NULL);
    for (size_t i = 0; !is_found && i < names.count; i++) {
        char *inner = path_join(path, names.items[i]);
        is_found = names.items[i][0] != '.' && holds_code(inner, depth + 1);
        free(inner);
    }
    string_list_free(&names);
    return is_found;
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

/* Code may include anything near it, so a folder beside the project, or beside one of its parents,
 * is taken whole if it holds code. Of any other, only the path that is named is taken. */
static void add_neighbour(Finder *finder, const char *path, const char *text)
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
    char *whole = string_copy_bytes(path, shared + 1 + strcspn(path + shared + 1, "/"));
    /* /usr is no neighbour, however many ".." lead there. */
    if (shared > 0 && path_exists(whole))
        string_list_add(&finder->roots, holds_code(whole, 0) ? whole : path);
    free(whole);
}

static bool follows_slashes(const char *text, const char *at)
{
    for (; at > text && *at != '\n'; at--)
        if (at[0] == '/' && at[-1] == '/')
            return true;
    return false;
}

/* Make, CMake and Meson agree on "#". Within quotes or a word it may be something else. */
static void blank_comments(char *script)
{
    char quote = 0;
    for (char *at = script; *at; at++) {
        if (*at == '\n' || *at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (!quote && *at == '#' && (at == script || isspace((unsigned char)at[-1])))
            memset(at, ' ', strcspn(at, "\n"));
    }
}

static bool starts_reference(const char *text, const char *at, bool is_script)
{
    if (!is_script)
        return at - text >= 10 && strncmp(at - 9, "include \"", 9) == 0 &&
               !follows_slashes(text, at);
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
        if (is_script) {
            blank_comments(text.data);
            text_add(&finder->files->scripts, text.data);
        }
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

/* The copy lies in the project, so only folders that are not above the project can close it. */
static bool is_behind_closed_folder(const Finder *finder, const char *real)
{
    char *folder = string_copy(real);
    bool is_closed = false;
    for (char *slash; !is_closed && (slash = strrchr(folder, '/')) != folder;) {
        *slash = '\0';
        struct stat status;
        is_closed = !path_within(finder->project, folder) && stat(folder, &status) == 0 &&
                    (~status.st_mode & (S_IXGRP | S_IXOTH));
    }
    free(folder);
    return is_closed;
}

/* The way from the folder of one absolute path to another. */
static char *relative_path(const char *from, const char *to)
{
    char *folder = path_folder(from);
    Text way = {0};
    while (!path_within(to, folder)) {
        *strrchr(folder, '/') = '\0';
        text_add(&way, "../");
    }
    text_add(&way, path_within(to, folder));
    text_add(&way, way.length ? "" : ".");
    free(folder);
    return text_take(&way);
}

/* Takes over `target`. */
static void add_link(Finder *finder, const char *path, char *target)
{
    ProjectFile file = {string_copy(path), target};
    lstat(path, &file.status);
    ARRAY_PUSH(&finder->files->list, file);
}

static bool link_to_copy_of(Finder *finder, const char *path, const char *real)
{
    uint32_t id = string_pool_find(&finder->listed, real, strlen(real));
    if (id == NO_ID)
        return false;
    const char *listed = finder->files->list.items[finder->places.items[id]].path;
    if (!string_equal(listed, path))
        add_link(finder, path, relative_path(path, listed));
    return true;
}

/* `real` is `path` without the links on its way. */
static bool add_tree(Finder *finder, const char *path, const char *real, int depth, Error *error)
{
    struct stat status;
    if (lstat(real, &status) != 0 || depth > MAX_FOLDER_DEPTH ||
        (S_ISDIR(status.st_mode) && !string_list_has(&finder->roots, path) && is_other_build(path)))
        return true;
    if (S_ISLNK(status.st_mode))
        string_list_add(&finder->links, path);
    if (S_ISLNK(status.st_mode) || link_to_copy_of(finder, path, real))
        return true;
    size_t place = finder->files->list.count;
    if (place >= MAX_FILES) {
        error_set(error, ERROR_UNSUPPORTED, "the project has over %d files to copy", MAX_FILES);
        return error_hint(error, "build it in place: callsight build -- make");
    }
    if (depth == 0 && is_behind_closed_folder(finder, real))
        status.st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
    string_pool_add(&finder->listed, real);
    ARRAY_PUSH(&finder->places, place);
    ARRAY_PUSH(&finder->files->list, (ProjectFile){string_copy(path), NULL, status});
    if (S_ISREG(status.st_mode))
        follow_references(finder, path);
    StringList names = {0};
    if (S_ISDIR(status.st_mode))
        folder_list(path, &names, NULL);
    bool ok = progress_report(finder->progress, 0, 0, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *inner = path_join(path, names.items[i]),
             *real_inner = path_join(real, names.items[i]);
        ok = is_left_out(finder, inner) || add_tree(finder, inner, real_inner, depth + 1, error);
        free(real_inner);
        free(inner);
    }
    string_list_free(&names);
    return ok;
}

/* A link whose target is missing, or is left out of the copy, may be to something that the build
 * makes. One to a folder above the project would bring in all that is around it. */
static void add_unfollowed_link(Finder *finder, const char *path)
{
    char target[PATH_MAX] = {0};
    if (readlink(path, target, sizeof target - 1) > 0)
        add_link(finder, path,
                 path_within(target, finder->project) ? relative_path(path, target)
                                                      : string_copy(target));
}

static bool settle_link(Finder *finder, const char *path, Error *error)
{
    char first = 0, *real = realpath(path, NULL);
    const char *inside = real ? path_within(real, finder->project) : NULL;
    bool is_relative = readlink(path, &first, 1) == 1 && first != '/', ok = true;
    if (real && !inside)
        string_list_add(&finder->files->linked, real);
    if (real && link_to_copy_of(finder, path, real)) {
        free(real);
        return true;
    }
    struct stat status;
    if (!real || stat(real, &status) != 0 ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
        path_within(finder->project, real) ||
        (inside && (is_relative || path_within(inside, BUILD_FOLDER_NAME))))
        add_unfollowed_link(finder, path);
    else if (strstr(text_string(&finder->files->scripts), path_base_name(path)) ||
             holds_code(path, 0))
        ok = add_tree(finder, path, real, 0, error);
    else
        add_link(finder, path, string_copy(real));
    free(real);
    return ok;
}

/* A root that is missing is something that the build makes, in a folder that it expects. */
static bool add_root(Finder *finder, const char *root, Error *error)
{
    char *folder = path_folder(root), *real_folder = realpath(folder, NULL);
    char *real = real_folder ? path_join(real_folder, path_base_name(root)) : NULL;
    ProjectFile parent = {0};
    if (!path_within(finder->project, folder) && real_folder && stat(folder, &parent.status) == 0) {
        parent.path = string_copy(folder);
        ARRAY_PUSH(&finder->files->list, parent);
    }
    bool ok = !real || add_tree(finder, root, real, 0, error);
    free(real);
    free(real_folder);
    free(folder);
    return ok;
}

bool project_files_find(const char *project, bool is_configured, const Progress *progress,
                        ProjectFiles *files, char **origin, Error *error)
{
    Finder finder = {project, progress, files, .is_configured = is_configured};
    string_list_add(&finder.roots, project);
    *origin = string_copy(project);
    bool ok = true;
    for (size_t roots = 0, links = 0;
         ok && roots + links < finder.roots.count + finder.links.count;) {
        if (roots == finder.roots.count) {
            ok = settle_link(&finder, finder.links.items[links++], error);
            continue;
        }
        while (!path_within(finder.roots.items[roots], *origin))
            *strrchr(*origin, '/') = '\0';
        ok = add_root(&finder, finder.roots.items[roots++], error);
    }
    string_list_free(&finder.roots);
    string_list_free(&finder.links);
    string_pool_free(&finder.listed);
    ARRAY_FREE(&finder.places);
    return ok;
}

const char *project_files_first_changed(const ProjectFiles *files)
{
    ARRAY_EACH(file, &files->list) {
        struct stat now;
        if (!file->link && S_ISREG(file->status.st_mode) &&
            (stat(file->path, &now) != 0 || now.st_ctim.tv_sec != file->status.st_ctim.tv_sec ||
             now.st_ctim.tv_nsec != file->status.st_ctim.tv_nsec))
            return file->path;
    }
    return NULL;
}

void project_files_free(ProjectFiles *files)
{
    ARRAY_EACH(file, &files->list) {
        free(file->path);
        free(file->link);
    }
    ARRAY_FREE(&files->list);
    string_list_free(&files->linked);
    text_free(&files->scripts);
}
