/* How each build system is recognised, configured and run. */
#include "engine/build/steps.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/compile/invocation.h"
#include "engine/process/tool.h"
#include "engine/scan/source_files.h"

#include <unistd.h>

/* In the state folder. It holds the digest of the sources that there were then. */
#define CONFIGURED_MARK "configured"

static const char *const names[] = {"none", "make", "cmake", "meson", "autotools"};

const char *build_system_name(BuildSystem system)
{
    return names[system];
}

BuildSystem build_system_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_equal(name, names[i]))
            return (BuildSystem)i;
    return BUILD_SYSTEM_NONE;
}

bool folder_holds(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    bool exists = path_exists(path);
    free(path);
    return exists;
}

BuildSystem build_system_detect(const char *folder)
{
    if (folder_holds(folder, "CMakeLists.txt"))
        return BUILD_SYSTEM_CMAKE;
    if (folder_holds(folder, "meson.build"))
        return BUILD_SYSTEM_MESON;
    bool has_makefile = folder_holds(folder, "Makefile") || folder_holds(folder, "makefile") ||
                        folder_holds(folder, "GNUmakefile");
    if (folder_holds(folder, "configure.ac") || folder_holds(folder, "configure.in") ||
        (folder_holds(folder, "configure") &&
         (!has_makefile || folder_holds(folder, "config.status"))))
        return BUILD_SYSTEM_AUTOTOOLS;
    return has_makefile ? BUILD_SYSTEM_MAKE : BUILD_SYSTEM_NONE;
}

/* Shows the command, runs it, and frees it. */
static bool run_step(Build *build, const char *folder, StringList *command, Error *error)
{
    Text shown = {0};
    ARRAY_EACH(word, command) {
        const char *in_project = path_within(*word, build->project);
        text_add(&shown, shown.length ? " " : "");
        text_add_shell_word(&shown, in_project && *in_project ? in_project : *word);
    }
    build_say(build, "%s", shown.data);
    bool ok = build_run_command(build, folder, command->items, error);
    if (!ok && error->kind == ERROR_NOT_FOUND)
        error_hint(error, "install it, or choose another build system with --system");
    text_free(&shown);
    string_list_free(command);
    return ok;
}

static bool add_arguments(const Build *build, const StringList *arguments, StringList *command,
                          Error *error)
{
    bool ok = true;
    ARRAY_EACH(argument, arguments) {
        Text word = {0};
        ok = ok && build_redirect_compilers(build, *argument, &word, error);
        string_list_take(command, text_take(&word));
    }
    return ok;
}

static bool has_argument(const Build *build, const char *list)
{
    ARRAY_EACH(argument, &build->arguments)
        if (word_is_among(*argument, list))
            return true;
    return false;
}

/* The options of the project's own ./configure run, if it had one. */
static void add_earlier_options(const Build *build, StringList *options)
{
    ToolCall call = {.argv = (char *const[]){"./config.status", "--config", NULL},
                     .folder = build->project};
    ToolResult result = {0};
    if (folder_holds(build->project, "config.status") && tool_run(&call, &result, NULL) &&
        result.status == 0)
        response_file_split(text_string(&result.output), options);
    tool_result_free(&result);
}

static bool prepare_autotools(Build *build, StringList *command, Error *error)
{
    StringList generate = {0}, earlier = {0};
    if (!folder_holds(build->project_copy, "configure")) {
        string_list_split(&generate, "autoreconf --install", " ");
        if (!run_step(build, build->project_copy, &generate, error))
            return false;
    }
    char *script = path_join(build->project_copy, "configure");
    string_list_split(command, access(script, X_OK) == 0 ? "./configure" : "sh ./configure", " ");
    free(script);
    add_earlier_options(build, &earlier);
    bool ok = add_arguments(build, &earlier, command, error);
    string_list_free(&earlier);
    return ok;
}

/* CMake and Meson do not optimise unless told to, and nobody ships that program. */
static void prepare_cmake(const Build *build, StringList *command)
{
    string_list_split(command, "cmake -S", " ");
    string_list_add(command, build->project_copy);
    string_list_add(command, "-B");
    string_list_add(command, build->output);
    if (!getenv("CMAKE_BUILD_TYPE") && !has_argument(build, "-DCMAKE_BUILD_TYPE*"))
        string_list_add(command, "-DCMAKE_BUILD_TYPE=RelWithDebInfo");
}

static void prepare_meson(const Build *build, StringList *command)
{
    string_list_split(command, "meson setup", " ");
    string_list_add(command, build->output);
    string_list_add(command, build->project_copy);
    if (!has_argument(build, "--buildtype* -Dbuildtype* -Doptimization*"))
        string_list_add(command, "--buildtype=debugoptimized");
}

static uint64_t digest_of_source_names(const Build *build)
{
    uint64_t digest = HASH_SEED;
    ARRAY_EACH(file, &build->files)
        if (path_is_source(file->path) || path_is_header(file->path))
            digest = hash_string(digest, file->path);
    return digest;
}

/* CMake evaluates file(GLOB) only when it configures. */
static bool follow_source_names(Build *build, Error *error)
{
    uint64_t digest = digest_of_source_names(build);
    if (build->result->system != BUILD_SYSTEM_CMAKE ||
        !build_state_differs(build, CONFIGURED_MARK, digest))
        return true;
    StringList command = {0};
    string_list_add(&command, "cmake");
    string_list_add(&command, build->output);
    return run_step(build, build->project_copy, &command, error) &&
           build_state_keep(build, CONFIGURED_MARK, digest, error);
}

static bool configure(Build *build, Error *error)
{
    BuildSystem system = build->result->system;
    if (system == BUILD_SYSTEM_MAKE || folder_holds(build->state, CONFIGURED_MARK))
        return follow_source_names(build, error);
    StringList command = {0};
    /* What a failed attempt left in its cache would fail again. */
    bool ok = system == BUILD_SYSTEM_AUTOTOOLS ? prepare_autotools(build, &command, error)
                                               : path_remove_tree(build->output, error);
    if (system == BUILD_SYSTEM_CMAKE)
        prepare_cmake(build, &command);
    else if (system == BUILD_SYSTEM_MESON)
        prepare_meson(build, &command);
    ok = ok && add_arguments(build, &build->arguments, &command, error) &&
         run_step(build, build->project_copy, &command, error) &&
         build_state_keep(build, CONFIGURED_MARK, digest_of_source_names(build), error);
    string_list_free(&command);
    return ok;
}

static bool compile(Build *build, long jobs, Error *error)
{
    BuildSystem system = build->result->system;
    StringList command = {0};
    string_list_split(&command,
                      system == BUILD_SYSTEM_CMAKE   ? "cmake --build ."
                      : system == BUILD_SYSTEM_MESON ? "meson compile"
                                                     : "make",
                      " ");
    string_list_addf(&command, "-j%ld", jobs);
    if (system == BUILD_SYSTEM_CMAKE && build->options->targets.count)
        string_list_add(&command, "--target");
    string_list_add_all(&command, &build->options->targets);
    bool ok =
        (system != BUILD_SYSTEM_MAKE || add_arguments(build, &build->arguments, &command, error)) &&
        run_step(build, builds_among_sources(system) ? build->project_copy : build->output,
                 &command, error);
    string_list_free(&command);
    return ok;
}

/* The missing file may be a binary that the project ships, or a Makefile may not be fit for -j. */
static bool try_again(Build *build, long jobs, Error *error)
{
    Error first = *error;
    bool copied_binaries;
    if (!build_copy_files(build, COPY_ALSO_BINARIES, &copied_binaries, error))
        return false;
    *error = first;
    if (!copied_binaries && (jobs == 1 || build->options->jobs))
        return false;
    build_say(build, "a file was missing; trying again %s",
              copied_binaries ? "with the project's own binaries" : "one job at a time");
    build_forget_error(build);
    return compile(build, 1, error);
}

bool build_with_system(Build *build, Error *error)
{
    long jobs = build->options->jobs ? build->options->jobs : MAX(1, sysconf(_SC_NPROCESSORS_ONLN));
    if (!configure(build, error))
        return false;
    if (compile(build, jobs, error))
        return true;
    BuildSystem system = build->result->system;
    if (error->kind == ERROR_SYSTEM && build->log.lacked_a_file && builds_among_sources(system) &&
        try_again(build, jobs, error))
        return true;
    if (error->kind == ERROR_SYSTEM && system == BUILD_SYSTEM_MAKE &&
        folder_holds(build->project, "configure") && !build->result->first_error.file)
        error_hint(error, "if it needs ./configure, run that first, or add --system autotools");
    return false;
}
