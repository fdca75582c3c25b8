/* The order of a build: find the files, start over if the set-up changed, copy, outdate what the
 * selection changes, run the build system, and list what it made. */
#include "engine/build/build.h"

#include "engine/base/hash.h"
#include "engine/base/private_files.h"
#include "engine/build/products.h"
#include "engine/build/stand_ins.h"
#include "engine/build/systems.h"
#include "engine/build/writable.h"
#include "engine/compile/invocation.h"
#include "engine/compile/journal.h"
#include "engine/scan/source_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* In the state folder. */
#define STATE_SET_UP "set-up"
#define STATE_DIGEST "digest"
#define STATE_ARGUMENTS "arguments"
#define STATE_TARGETS "targets"
#define STATE_RECIPES "recipes"
#define STATE_SYSTEM "system"

typedef struct {
    const BuildOptions *options;
    BuildResult *result;
    Workspace space;
    Copy copy;
    BuildLog log;
    StringList arguments, targets; /* given now or remembered */
} Build;

static Selection *open_selection(const Build *build, Error *error)
{
    if (build->options->config_path)
        return selection_open(build->options->config_path, build->space.project, error);
    const char *folder = build->options->folder;
    char *path = path_join(folder && strcmp(folder, ".") != 0 ? folder : "", CONFIG_FILE_NAME);
    Selection *selection =
        selection_open(path_exists(path) ? path : NULL, build->space.project, error);
    free(path);
    return selection;
}

/* The file holds each word with a NUL after it. */
static StringList given_or_recalled(const Build *build, const StringList *given, const char *name)
{
    if (given->count || build->options->clean)
        return string_list_copy(given);
    StringList words = {0};
    Text stored = {0};
    workspace_recall(&build->space, name, &stored);
    for (size_t at = 0; at < stored.length; at += strlen(stored.data + at) + 1)
        string_list_add(&words, stored.data + at);
    text_free(&stored);
    return words;
}

static bool keep_words(const Build *build, const char *name, const StringList *words, Error *error)
{
    Text stored = {0};
    ARRAY_EACH(word, words)
        text_add_bytes(&stored, *word, strlen(*word) + 1);
    bool ok = workspace_keep(&build->space, name, text_string(&stored), stored.length, error);
    text_free(&stored);
    return ok;
}

static void choose_targets(Build *build)
{
    build->targets = given_or_recalled(build, &build->options->targets, STATE_TARGETS);
    if (build->options->targets.count || !build->targets.count)
        return;
    char *names = string_list_join(&build->targets, ", ");
    build_log_say(&build->log, "building %s, as before; --target or --clean changes that", names);
    free(names);
}

/* All that no build system notices by itself, and that nothing built before survives. */
static uint64_t digest_of_set_up(const Build *build)
{
    static const char *const variables[] = {"CC",       "CXX",      "CFLAGS",
                                            "CXXFLAGS", "CPPFLAGS", "LDFLAGS"};
    uint64_t hash =
        hash_number(1 + 2 * build->result->system + (build->space.hooks == CONFIG_HOOKS_SOURCE));
    if (!build->space.copy)
        return hash;
    hash = hash_string(hash_string(hash_string(hash, build->space.self), build->space.project),
                       build->space.origin);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        hash = hash_string(hash, value ? value : "");
    }
    ARRAY_EACH(argument, &build->arguments)
        hash = hash_string(hash, *argument);
    return hash;
}

static bool start_over(Build *build, Error *error)
{
    if (!build->space.copy)
        return products_outdate(&build->space, NULL, error);
    if (folder_holds(build->space.state, STATE_SET_UP) && !build->options->clean)
        build_log_say(&build->log,
                      "the compiler, its flags or the hooks have changed; building from the start");
    char *source = workspace_path(&build->space, FOLDER_SOURCE);
    bool ok = path_remove_tree(build->space.state, error) && path_remove_tree(source, error) &&
              path_remove_tree(build->space.output, error) &&
              folder_create(build->space.state, error);
    free(source);
    return ok;
}

/* An earlier --system holds as an earlier --arg does, since those arguments are for it. */
static BuildSystem chosen_system(const Build *build)
{
    if (build->options->system || build->options->clean)
        return build->options->system;
    Text name = {0};
    workspace_recall(&build->space, STATE_SYSTEM, &name);
    BuildSystem system = build_system_named(text_string(&name));
    text_free(&name);
    return system;
}

static bool set_up(Build *build, Error *error)
{
    build->arguments = given_or_recalled(build, &build->options->arguments, STATE_ARGUMENTS);
    choose_targets(build);
    const char *chosen = build_system_name(chosen_system(build));
    uint64_t digest = digest_of_set_up(build);
    bool is_new =
        build->options->clean || workspace_number_differs(&build->space, STATE_SET_UP, digest);
    return folder_create(build->space.state, error) && (!is_new || start_over(build, error)) &&
           keep_words(build, STATE_ARGUMENTS, &build->arguments, error) &&
           keep_words(build, STATE_TARGETS, &build->targets, error) &&
           workspace_keep(&build->space, STATE_SYSTEM, chosen, strlen(chosen), error) &&
           workspace_keep_number(&build->space, STATE_SET_UP, digest, error) &&
           stand_ins_write(&build->space, &build->log.environment, error);
}

static bool raise_fence(Build *build, Error *error)
{
    WriteRules rules = {0};
    writable_places(&build->space, &build->copy.files.linked, &rules);
    Fence *fence = build->log.fence = fence_create(&rules);
    build->copy.links_large_data = fence->kind != FENCE_NONE;
    if (fence->kind == FENCE_NONE)
        build_log_say(&build->log, "this system allows neither a mount namespace nor Landlock, so "
                                   "only compilers are kept from writing outside the copy");
    bool ok = write_rules_save(&fence->rules, build->space.state, error);
    if (ok && !fence_leaves_open(fence, temporary_folder())) {
        char *own = path_join(build->space.state, "tmp");
        ok = path_remove_tree(own, error) && private_folder_create(own, error);
        string_list_addf(&build->log.environment, "TMPDIR=%s", own);
        free(own);
    }
    return ok;
}

/* What a weaker fence lets through must at least not go unnoticed. */
static void warn_of_changes(const Build *build)
{
    const Fence *fence = build->log.fence;
    const char *changed = fence && fence->kind != FENCE_MOUNTS
                              ? project_files_first_changed(&build->copy.files)
                              : NULL;
    if (changed)
        string_list_addf(&build->result->warnings,
                         "%s was changed while the build ran; unless you did that, the build did, "
                         "which this system does not let callsight prevent",
                         changed);
}

/* Another callsight brings another runtime, which also calls for a new link. */
static bool publish_selection(Build *build, const Selection *selection, bool must_link,
                              Error *error)
{
    struct stat self = {0};
    stat(build->space.self, &self);
    uint64_t digest = selection_digest(selection) ^ hash_number((uint64_t)self.st_mtime);
    char *path = path_join(build->space.state, STATE_SELECTION);
    bool ok = true;
    if (must_link || workspace_number_differs(&build->space, STATE_DIGEST, digest))
        ok = products_outdate(&build->space, selection, error);
    ok = ok && selection_save(selection, path, error) &&
         workspace_keep_number(&build->space, STATE_DIGEST, digest, error);
    free(path);
    return ok;
}

/* Make notices neither new flags nor a header that no rule names. Its users run `make clean` then,
 * which does not reach the copy. */
static uint64_t digest_of_recipes(const ProjectFiles *files)
{
    StringList words = {0};
    string_list_split(&words, text_string(&files->scripts), " \t\r\n");
    uint64_t digest = HASH_SEED;
    bool tracks_headers = false;
    ARRAY_EACH(word, &words) {
        digest = hash_string(digest, *word);
        tracks_headers |= word_is_among(*word, "-M -MM -MD -MMD -Wp,-M*");
    }
    ARRAY_EACH(file, &files->list)
        if (!tracks_headers && path_is_header(file->path) &&
            !strstr(text_string(&files->scripts), path_base_name(file->path)))
            digest = hash_bytes(digest, &file->status.st_mtim, sizeof file->status.st_mtim);
    string_list_free(&words);
    return digest;
}

static bool follow_recipes(Build *build, Error *error)
{
    if (build->result->system != BUILD_SYSTEM_MAKE)
        return true;
    uint64_t digest = digest_of_recipes(&build->copy.files);
    return !workspace_number_differs(&build->space, STATE_RECIPES, digest) ||
           (products_outdate(&build->space, NULL, error) &&
            workspace_keep_number(&build->space, STATE_RECIPES, digest, error));
}

static bool build_once(Build *build, const Selection *selection, Error *error)
{
    CopyScope scope =
        builds_among_sources(build->result->system) ? COPY_SOURCES : COPY_ALSO_BINARIES;
    bool copied_binaries = false;
    if ((build->space.copy && !copy_update(&build->copy, scope, &copied_binaries, error)) ||
        !publish_selection(build, selection, copied_binaries, error))
        return false;
    uint64_t entries_before = journal_size(build->space.state);
    SystemRun run = {build->result->system, build->options, &build->arguments, &build->targets,
                     &build->space,         &build->copy,   &build->log};
    bool ok = build->space.copy ? build_system_run(&run, error)
                                : build_log_run(&build->log, build->space.project,
                                                build->options->command, error);
    build->result->was_up_to_date &= journal_size(build->space.state) == entries_before;
    return ok;
}

/* Only a build shows which sources outside the project `include-func` has to follow calls into. */
static void note_outside_sources(const Build *build)
{
    ProductList products = {0};
    journal_read(build->space.state, &products);
    ARRAY_EACH(product, &products)
        if (product->source[0] && !strstr(product->path, "/CMakeFiles/cmTC_") &&
            path_exists(product->path) && path_exists(product->source))
            source_files_note(build->space.project, product->source);
    product_list_free(&products);
}

static bool build_until_settled(Build *build, const Selection *selection, Error *error)
{
    if (!build_once(build, selection, error))
        return false;
    note_outside_sources(build);
    Selection *wider = open_selection(build, error);
    bool ok = wider != NULL;
    if (ok && build->space.copy && selection_digest(wider) != selection_digest(selection)) {
        build_log_say(&build->log,
                      "the selection has grown with what the build showed; building again");
        ok = build_once(build, wider, error);
    }
    if (ok)
        selection_find_warnings(wider, &build->result->warnings);
    selection_free(wider);
    return ok;
}

/* What another compiler made in the copy would look up to date to every later build. */
static void forget_set_up(const Build *build)
{
    char *path = path_join(build->space.state, STATE_SET_UP);
    unlink(path);
    free(path);
}

static bool list_products(Build *build, Error *error)
{
    BuildResult *result = build->result;
    products_find(build->space.project, build->space.state, build->space.output, &result->programs,
                  &result->libraries, &result->warnings);
    if (result->programs.count + result->libraries.count > 0)
        return true;
    if (!result->was_up_to_date || (build->space.copy && journal_size(build->space.state))) {
        string_list_add(&result->warnings, "the build linked no program and no shared library; "
                                           "link its objects through `callsight cc`");
        return true;
    }
    error_set(error, ERROR_NOT_FOUND, "nothing was compiled through callsight");
    if (build->space.copy) {
        forget_set_up(build);
        return error_hint(
            error, "name what to build with --target, or the compiler with --arg CC=gcc; if its "
                   "outputs are outside the copy, clean them and use `callsight build -- CMD`");
    }
    return error_hint(error,
                      "if the build was up to date, clean it first; if it names its compiler "
                      "by path, put `callsight cc` before that");
}

static bool lay_out_copy(Build *build, Error *error)
{
    bool is_configured = build->result->system == BUILD_SYSTEM_AUTOTOOLS &&
                         folder_holds(build->space.project, "config.status");
    if (!project_files_find(build->space.project, is_configured, build->copy.progress,
                            &build->copy.files, &build->space.origin, error))
        return false;
    build->space.output = workspace_path(&build->space, FOLDER_OUTPUT);
    build->space.copy = workspace_path(
        &build->space, builds_among_sources(build->result->system) ? FOLDER_OUTPUT : FOLDER_SOURCE);
    const char *inside = path_within(build->space.project, build->space.origin);
    build->space.project_copy =
        *inside ? path_join(build->space.copy, inside) : string_copy(build->space.copy);
    return true;
}

/* Gives the descriptor that holds the lock, or -1. */
static int lock_project(const Build *build, Error *error)
{
    char *folder = workspace_path(&build->space, ""),
         *ignore = workspace_path(&build->space, ".gitignore");
    char *path = workspace_path(&build->space, "build.lock");
    int fd = -1;
    if (folder_create(folder, error) &&
        (path_exists(ignore) || file_write(ignore, "*\n", 2, error)) &&
        (fd = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0666)) < 0)
        error_from_errno(error, "cannot write %s", path);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        error_set(error, ERROR_SYSTEM, "another callsight is building this project");
        error_hint(error, "wait for it to end");
        close(fd);
        fd = -1;
    }
    free(path);
    free(ignore);
    free(folder);
    return fd;
}

static bool explain_no_system(const Build *build, Error *error)
{
    error_set(error, ERROR_NOT_FOUND,
              "%s has no Makefile, CMakeLists.txt, meson.build or configure", build->space.project);
    error_hint(error, "give the command that builds it: callsight build -- gcc -O2 main.c");
    StringList names = {0}, candidates = {0};
    folder_list(build->space.project, &names, NULL);
    ARRAY_EACH(name, &names) {
        char *path = path_join(build->options->folder ? build->options->folder : "", *name);
        if (**name != '.' && build_system_detect(path) != BUILD_SYSTEM_NONE)
            string_list_add(&candidates, path);
        free(path);
    }
    if (candidates.count == 1) {
        Text word = {0};
        text_add_shell_word(&word, candidates.items[0]);
        error_hint(error, "a folder in it has one: callsight build %s", word.data);
        text_free(&word);
    }
    string_list_free(&candidates);
    string_list_free(&names);
    return false;
}

static bool identify_project(Build *build, Error *error)
{
    const BuildOptions *options = build->options;
    const char *folder = options->folder ? options->folder : ".";
    if (!path_is_folder(folder) || !(build->space.project = realpath(folder, NULL))) {
        error_set(error, ERROR_NOT_FOUND, "there is no folder '%s'", folder);
        return error_hint(error, "name the project's folder, or put a build command after --");
    }
    if (strchr(build->space.project, ':')) {
        error_set(error, ERROR_UNSUPPORTED, "%s has a colon in its name, which PATH cannot hold",
                  build->space.project);
        return error_hint(error, "build with CC='callsight cc gcc' instead");
    }
    if (!(build->space.self = path_of_self()))
        return error_from_errno(error, "cannot find the callsight program itself");
    build->space.state =
        workspace_path(&build->space, options->command ? FOLDER_STATE_IN_PLACE : FOLDER_STATE);
    if (options->command)
        return true;
    BuildSystem chosen = chosen_system(build);
    build->result->system = chosen ? chosen : build_system_detect(build->space.project);
    return build->result->system != BUILD_SYSTEM_NONE || explain_no_system(build, error);
}

static bool build_project(Build *build, const Selection *selection, Error *error)
{
    int lock = lock_project(build, error);
    if (lock < 0)
        return false;
    build->space.hooks =
        build->options->hooks ? build->options->hooks : selection_config(selection)->hooks;
    bool ok = (build->options->command || lay_out_copy(build, error)) && set_up(build, error) &&
              (!build->space.copy || raise_fence(build, error)) && follow_recipes(build, error) &&
              build_until_settled(build, selection, error) && list_products(build, error);
    if (build->space.copy)
        copy_put_away(&build->space);
    warn_of_changes(build);
    close(lock);
    return ok;
}

bool build_run(const BuildOptions *options, const Progress *progress, BuildResult *result,
               Error *error)
{
    *result = (BuildResult){.was_up_to_date = true};
    Build build = {.options = options, .result = result};
    build.copy = (Copy){&build.space, progress};
    build.log = (BuildLog){&build.space, options, progress, result};
    Error own_error;
    error = error ? error : &own_error;
    Selection *selection = identify_project(&build, error) ? open_selection(&build, error) : NULL;
    bool ok = selection && build_project(&build, selection, error);
    selection_free(selection);
    project_files_free(&build.copy.files);
    string_list_free(&build.arguments);
    string_list_free(&build.targets);
    build_log_free(&build.log);
    workspace_free(&build.space);
    return ok;
}

void build_result_free(BuildResult *result)
{
    string_list_free(&result->programs);
    string_list_free(&result->libraries);
    string_list_free(&result->warnings);
    free(result->first_error.file);
    free(result->first_error.message);
    *result = (BuildResult){0};
}
