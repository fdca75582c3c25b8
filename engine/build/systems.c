#include "engine/build/systems.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/build/products.h"
#include "engine/build/stand_ins.h"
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

BuildSystem build_system_detect(const char *folder)
{
    if (folder_holds(folder, "CMakeLists.txt"))
        return BUILD_SYSTEM_CMAKE;
    if (folder_holds(folder, "meson.build"))
        return BUILD_SYSTEM_MESON;
    bool has_makefile = folder_holds(folder, "Makefile") || folder_holds(folder, "makefile") ||
                        folder_holds(folder, "GNUmakefile");
    if (folder_holds(folder, "configure.ac") || folder_holds(folder, "configure.in") ||
        (folder_holds(folder, "Makefile.am") && !has_makefile) ||
        (folder_holds(folder, "configure") &&
         (!has_makefile || folder_holds(folder, "config.status"))))
        return BUILD_SYSTEM_AUTOTOOLS;
    return has_makefile ? BUILD_SYSTEM_MAKE : BUILD_SYSTEM_NONE;
}

/* Shows the command, runs it, and frees it. */
static bool run_step(const SystemRun *run, const char *folder, StringList *command, Error *error)
{
    Text shown = {0};
    ARRAY_EACH(word, command) {
        const char *in_project = path_within(*word, run->space->project);
        text_add(&shown, shown.length ? " " : "");
        text_add_shell_word(&shown, in_project && *in_project ? in_project : *word);
    }
    build_log_say(run->log, "%s", shown.data);
    bool ok = build_log_run(run->log, folder, command->items, error);
    if (!ok && error->kind == ERROR_NOT_FOUND)
        error_hint(error, "install it, or choose another build system with --system");
    text_free(&shown);
    string_list_free(command);
    return ok;
}

static bool add_arguments(const SystemRun *run, const StringList *arguments, StringList *command,
                          Error *error)
{
    bool ok = true;
    ARRAY_EACH(argument, arguments) {
        Text word = {0};
        ok = ok && stand_ins_redirect(run->space, *argument, &word, error);
        string_list_take(command, text_take(&word));
    }
    return ok;
}

static bool has_argument(const SystemRun *run, const char *list)
{
    ARRAY_EACH(argument, run->arguments)
        if (word_is_among(*argument, list))
            return true;
    return false;
}

/* The options of the project's own ./configure run, if it had one. */
static void add_earlier_options(const SystemRun *run, StringList *options)
{
    ToolCall call = {.argv = (char *const[]){"./config.status", "--config", NULL},
                     .folder = run->space->project};
    ToolResult result = {0};
    if (folder_holds(run->space->project, "config.status") && tool_run(&call, &result, NULL) &&
        result.status == 0)
        response_file_split(text_string(&result.output), options);
    tool_result_free(&result);
}

/* An archive may have lost the script's mode. False if there is no such script. */
static bool add_script(const SystemRun *run, const char *name, StringList *command)
{
    char *script = path_join(run->space->project_copy, name);
    bool exists = path_exists(script) && !path_is_folder(script);
    if (exists && access(script, X_OK) != 0)
        string_list_add(command, "sh");
    if (exists)
        string_list_addf(command, "./%s", name);
    free(script);
    return exists;
}

/* The project's own script may need what the copy lacks, such as git or the network, where
 * autoreconf does not. By custom, NOCONFIGURE keeps it from running ./configure too. */
static bool generate_configure(const SystemRun *run, Error *error)
{
    static const char *const scripts[] = {"autogen.sh", "bootstrap", "bootstrap.sh", "autogen",
                                          "buildconf"};
    const char *folder = run->space->project_copy;
    StringList command = {0};
    string_list_split(&command, "env NOCONFIGURE=1", " ");
    bool has_script = false;
    for (size_t i = 0; !has_script && i < COUNT_OF(scripts); i++)
        has_script = add_script(run, scripts[i], &command);
    if (has_script) {
        bool ok = run_step(run, folder, &command, error);
        if (ok ? folder_holds(folder, "configure") : error->kind == ERROR_CANCELLED)
            return ok;
        build_log_say(run->log, "that made no ./configure; trying without it");
        build_log_forget_error(run->log);
    }
    string_list_free(&command);
    string_list_split(&command, "autoreconf --install", " ");
    return run_step(run, folder, &command, error);
}

/* A ./configure that a failed attempt left in the copy may lack its helpers. */
static bool prepare_autotools(const SystemRun *run, StringList *command, Error *error)
{
    StringList earlier = {0};
    if (!folder_holds(run->space->project, "configure") && !generate_configure(run, error))
        return false;
    if (!add_script(run, "configure", command))
        string_list_add(command, "./configure");
    add_earlier_options(run, &earlier);
    bool ok = add_arguments(run, &earlier, command, error);
    string_list_free(&earlier);
    return ok;
}

/* CMake and Meson do not optimise unless told to, and nobody ships that program. */
static void prepare_cmake(const SystemRun *run, StringList *command)
{
    string_list_split(command, "cmake -S", " ");
    string_list_add(command, run->space->project_copy);
    string_list_add(command, "-B");
    string_list_add(command, run->space->output);
    if (!getenv("CMAKE_BUILD_TYPE") && !has_argument(run, "-DCMAKE_BUILD_TYPE*"))
        string_list_add(command, "-DCMAKE_BUILD_TYPE=RelWithDebInfo");
}

static void prepare_meson(const SystemRun *run, StringList *command)
{
    string_list_split(command, "meson setup", " ");
    string_list_add(command, run->space->output);
    string_list_add(command, run->space->project_copy);
    if (!has_argument(run, "--buildtype* -Dbuildtype* -Doptimization*"))
        string_list_add(command, "--buildtype=debugoptimized");
}

static uint64_t digest_of_source_names(const SystemRun *run)
{
    uint64_t digest = HASH_SEED;
    ARRAY_EACH(file, &run->copy->files.list)
        if (path_is_source(file->path) || path_is_header(file->path))
            digest = hash_string(digest, file->path);
    return digest;
}

/* CMake evaluates file(GLOB) only when it configures. */
static bool follow_source_names(const SystemRun *run, Error *error)
{
    uint64_t digest = digest_of_source_names(run);
    if (run->system != BUILD_SYSTEM_CMAKE ||
        !workspace_number_differs(run->space, CONFIGURED_MARK, digest))
        return true;
    StringList command = {0};
    string_list_add(&command, "cmake");
    string_list_add(&command, run->space->output);
    return run_step(run, run->space->project_copy, &command, error) &&
           workspace_keep_number(run->space, CONFIGURED_MARK, digest, error);
}

static bool configure(const SystemRun *run, Error *error)
{
    BuildSystem system = run->system;
    if (system == BUILD_SYSTEM_MAKE || folder_holds(run->space->state, CONFIGURED_MARK))
        return follow_source_names(run, error);
    StringList command = {0};
    /* What a failed attempt left in its cache would fail again. */
    bool ok = system == BUILD_SYSTEM_AUTOTOOLS ? prepare_autotools(run, &command, error)
                                               : path_remove_tree(run->space->output, error);
    if (system == BUILD_SYSTEM_CMAKE)
        prepare_cmake(run, &command);
    else if (system == BUILD_SYSTEM_MESON)
        prepare_meson(run, &command);
    ok = ok && add_arguments(run, run->arguments, &command, error) &&
         run_step(run, run->space->project_copy, &command, error) &&
         workspace_keep_number(run->space, CONFIGURED_MARK, digest_of_source_names(run), error);
    string_list_free(&command);
    return ok;
}

static bool compile_once(const SystemRun *run, long jobs, Error *error)
{
    BuildSystem system = run->system;
    StringList command = {0};
    string_list_split(&command,
                      system == BUILD_SYSTEM_CMAKE   ? "cmake --build ."
                      : system == BUILD_SYSTEM_MESON ? "meson compile"
                                                     : "make",
                      " ");
    string_list_addf(&command, "-j%ld", jobs);
    if (system == BUILD_SYSTEM_CMAKE && run->targets->count)
        string_list_add(&command, "--target");
    string_list_add_all(&command, run->targets);
    bool ok =
        (system != BUILD_SYSTEM_MAKE || add_arguments(run, run->arguments, &command, error)) &&
        run_step(run, builds_among_sources(system) ? run->space->project_copy : run->space->output,
                 &command, error);
    string_list_free(&command);
    return ok;
}

/* A large file is linked until the build shows that it writes it. */
static bool compile(const SystemRun *run, long jobs, Error *error)
{
    while (!compile_once(run, jobs, error)) {
        bool copied = false;
        if (error->kind != ERROR_SYSTEM ||
            !copy_large_files_named(run->copy, text_string(&run->log->refusal), &copied, error) ||
            !copied)
            return false;
        build_log_say(run->log, "the build writes a large file; trying again with a copy of it");
        build_log_forget_error(run->log);
        /* The recipe that was stopped halfway may have left its target looking up to date. */
        if (!products_outdate(run->space, NULL, error))
            return false;
    }
    return true;
}

/* The missing file may be a binary that the project ships, or a Makefile may not be fit for -j. */
static bool try_again(const SystemRun *run, long jobs, Error *error)
{
    Error first = *error;
    bool copied_binaries;
    if (!copy_update(run->copy, COPY_ALSO_BINARIES, &copied_binaries, error))
        return false;
    *error = first;
    if (!copied_binaries && (jobs == 1 || run->options->jobs))
        return false;
    build_log_say(run->log, "a file was missing; trying again %s",
                  copied_binaries ? "with the project's own binaries" : "one job at a time");
    build_log_forget_error(run->log);
    return compile(run, 1, error);
}

bool build_system_run(const SystemRun *run, Error *error)
{
    long jobs = run->options->jobs ? run->options->jobs : MAX(1, sysconf(_SC_NPROCESSORS_ONLN));
    if (!configure(run, error))
        return false;
    if (compile(run, jobs, error))
        return true;
    BuildSystem system = run->system;
    if (error->kind == ERROR_SYSTEM && run->log->lacked_a_file && !run->log->refusal.length &&
        builds_among_sources(system) && try_again(run, jobs, error))
        return true;
    if (error->kind == ERROR_SYSTEM && system == BUILD_SYSTEM_MAKE &&
        folder_holds(run->space->project, "configure") && !run->log->result->first_error.file &&
        !run->log->refusal.length)
        error_hint(error, "if it needs ./configure, run that first, or add --system autotools");
    return false;
}
