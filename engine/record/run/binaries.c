#include "engine/record/run/binaries.h"

#include "engine/base/files.h"
#include "engine/base/nearest.h"
#include "engine/scan/function_name.h"
#include "engine/symbols/earlier_runtime.h"

#include <fnmatch.h>
#include <glob.h>
#include <unistd.h>

enum {
    MAX_BINARIES = 256,
    MAX_WRAPPER_BYTES = 1 << 20
};

static const char *const inert_libraries[] = {"libc.so",      "libm.so",      "libpthread.so",
                                              "libdl.so",     "librt.so",     "libgcc_s.so",
                                              "libstdc++.so", "libatomic.so", "ld-linux"};

static Binary *add_binary(RunBinaries *binaries, const char *path)
{
    char *real_path = path ? realpath(path, NULL) : NULL;
    if (!real_path)
        return NULL;
    Binary *binary = NULL;
    ARRAY_EACH(known, &binaries->all)
        if (string_equal(binary_path(*known), real_path))
            binary = *known;
    if (!binary && binaries->all.count < MAX_BINARIES) {
        binary = binary_open(real_path, NULL, NULL);
        if (binary)
            ARRAY_PUSH(&binaries->all, binary);
    }
    free(real_path);
    return binary;
}

static bool is_inert(const char *library)
{
    for (size_t i = 0; i < COUNT_OF(inert_libraries); i++)
        if (string_starts_with(library, inert_libraries[i]))
            return true;
    return false;
}

static void add_library(RunBinaries *binaries, const char *name, const StringList *folders)
{
    if (strchr(name, '/') && add_binary(binaries, name))
        return;
    ARRAY_EACH(folder, folders) {
        char *path = path_join(*folder, name);
        bool found = add_binary(binaries, path) != NULL;
        free(path);
        if (found)
            return;
    }
}

static void split_variable(StringList *parts, const char *variable)
{
    const char *value = getenv(variable);
    string_list_split(parts, value ? value : "", ":");
}

/* What libtool leaves under a program's name is a script. It runs the real one from .libs, with
 * the folders of its libraries on LD_LIBRARY_PATH. */
static Binary *add_program(RunBinaries *binaries, const char *path, StringList *library_folders)
{
    static const char setting[] = "LD_LIBRARY_PATH=\"";
    Binary *binary = add_binary(binaries, path);
    if (binary || !path)
        return binary;
    char *folder = path_folder(path);
    char *real = string_format("%s/.libs/%s", folder, path_base_name(path));
    Text script = {0};
    if (path_exists(real) && file_read(path, MAX_WRAPPER_BYTES, &script, NULL))
        binary = add_binary(binaries, real);
    const char *at = strstr(text_string(&script), setting);
    if (at) {
        at += strlen(setting);
        char *value = string_copy_bytes(at, strcspn(at, "\""));
        string_list_split(library_folders, value, ":");
        free(value);
    }
    text_free(&script);
    free(real);
    free(folder);
    return binary;
}

static void add_libraries(RunBinaries *binaries, StringList *folders)
{
    StringList names = {0};
    split_variable(folders, "LD_LIBRARY_PATH");
    split_variable(&names, "LD_PRELOAD");
    for (size_t i = 0; i < binaries->all.count; i++) {
        binary_library_folders(binaries->all.items[i], folders);
        binary_needed_libraries(binaries->all.items[i], &names);
        ARRAY_EACH(name, &names)
            if (!is_inert(*name))
                add_library(binaries, *name, folders);
        string_list_free(&names);
    }
    string_list_free(&names);
}

/* A debug file or an unstripped copy means the program of its build that the command names. */
static void add_exe(RunBinaries *binaries, const char *exe, StringList *library_folders)
{
    ARRAY_EACH(binary, &binaries->all) {
        if (exe && binary_is_program(*binary) && binary_use_debug_file(*binary, exe)) {
            binaries->exe = *binary;
            binaries->debug_file = exe;
            return;
        }
    }
    binaries->exe = add_program(binaries, exe, library_folders);
}

/* An installed runtime lies in the system's folders, and a wrapper such as `env` may preload it. */
static bool brings_runtime(const RunBinaries *binaries, const StringList *command)
{
    StringList names = string_list_copy(command);
    split_variable(&names, "LD_PRELOAD");
    bool does = false;
    ARRAY_EACH(binary, &binaries->all) {
        does = does || binary_has_runtime(*binary) || binary_has_earlier_runtime(*binary);
        binary_needed_libraries(*binary, &names);
    }
    ARRAY_EACH(name, &names)
        does = does || strstr(*name, "libcallsight.so");
    string_list_free(&names);
    return does;
}

void run_binaries_find(RunBinaries *binaries, const StringList *command, const char *exe)
{
    *binaries = (RunBinaries){0};
    char *program = path_find_program(command->items[0]);
    StringList library_folders = {0};
    binaries->program = add_program(binaries, program, &library_folders);
    free(program);
    /* The line after `sh -c` names programs too. */
    StringList words = {0};
    for (size_t i = 1; i < command->count; i++) {
        string_list_add(&words, command->items[i]);
        if (strchr(command->items[i], ' '))
            string_list_split(&words, command->items[i], " \t\n;|&()");
    }
    bool is_loader = binaries->program && path_is_loader(binary_path(binaries->program));
    ARRAY_EACH(word, &words)
        if (access(*word, is_loader ? R_OK : X_OK) == 0)
            add_program(binaries, *word, &library_folders);
    string_list_free(&words);
    add_exe(binaries, exe, &library_folders);
    add_libraries(binaries, &library_folders);
    binaries->brings_runtime = brings_runtime(binaries, command);
    string_list_free(&library_folders);
}

static void add_needed_from_system(RunBinaries *binaries, const char *pattern)
{
    StringList names = {0}, folders = {0};
    string_list_split(&folders, "/usr/local/lib /usr/lib/x86_64-linux-gnu /usr/lib64 /usr/lib",
                      " ");
    ARRAY_EACH(binary, &binaries->all)
        binary_needed_libraries(*binary, &names);
    ARRAY_EACH(name, &names)
        if (fnmatch(pattern, *name, 0) == 0)
            add_library(binaries, *name, &folders);
    string_list_free(&folders);
    string_list_free(&names);
}

void run_binaries_add_libraries(RunBinaries *binaries, const StringList *globs)
{
    ARRAY_EACH(pattern, globs) {
        glob_t files = {0};
        glob(*pattern, 0, NULL, &files);
        for (size_t i = 0; i < files.gl_pathc; i++)
            if (strstr(path_base_name(files.gl_pathv[i]), ".so"))
                add_binary(binaries, files.gl_pathv[i]);
        globfree(&files);
        add_needed_from_system(binaries, *pattern);
    }
}

const char *run_binary_name(const Binary *binary)
{
    const char *build_id = binary_build_id(binary);
    return *build_id ? build_id : path_base_name(binary_path(binary));
}

void run_binaries_free(RunBinaries *binaries)
{
    ARRAY_EACH(binary, &binaries->all)
        binary_close(*binary);
    ARRAY_FREE(&binaries->all);
}

static bool have_runtime(const RunBinaries *binaries)
{
    ARRAY_EACH(binary, &binaries->all)
        if (binary_has_runtime(*binary))
            return true;
    return false;
}

static bool are_planned(const RunBinaries *binaries)
{
    ARRAY_EACH(binary, &binaries->all)
        if (binary_hook_calls(*binary) == HOOK_CALLS_PLANNED)
            return true;
    return false;
}

bool run_binaries_have_hooks(const RunBinaries *binaries)
{
    ARRAY_EACH(binary, &binaries->all)
        if (binaries->brings_runtime && binary_hook_calls(*binary))
            return true;
    return are_planned(binaries);
}

bool run_binaries_explain(const RunBinaries *binaries, const char *name, Error *error)
{
    if (run_binaries_have_hooks(binaries)) {
        error_set(error, ERROR_BAD_INPUT, "%s has hooks, but recorded nothing", name);
        return error_hint(error, "check that it reaches instrumented code, and that no wrapper "
                                 "clears the TRACE_ variables");
    }
    if (have_runtime(binaries)) {
        error_set(error, ERROR_BAD_INPUT, "%s has the runtime, but no function with hooks", name);
        return error_hint(error, "see what trace.config selects with `callsight scan .`, then "
                                 "`callsight build` again");
    }
    error_set(error, ERROR_BAD_INPUT, "%s left no trace, and could not be sampled", name);
    return error_hint(error, "make an instrumented copy with `callsight build`, and run that");
}

static bool is_meant(const char *typed, const char *symbol, const char *shown, const char *plain)
{
    return strcmp(typed, symbol) == 0 || strcmp(typed, shown) == 0 ||
           plain_name_ends_with(plain, typed) || fnmatch(typed, plain, 0) == 0;
}

static bool is_twin_meant(Binary *binary, const BinaryFunction *function, const char *typed)
{
    const char *lines = binary_function_twins(binary, function);
    StringList twins = {0};
    bool is_one = false;
    string_list_split(&twins, lines ? lines : "", "\n");
    ARRAY_EACH(twin, &twins) {
        char *shown = symbol_display_name(*twin), *plain = function_plain_name(shown);
        is_one = is_one || is_meant(typed, *twin, shown, plain);
        free(plain);
        free(shown);
    }
    string_list_free(&twins);
    return is_one;
}

/* Adds the plain names of the other functions with hooks to `others`. Returns whether a function
 * of that name has no hooks. */
static bool search(Binary *binary, const char *name, RunFunctions *found, StringList *others)
{
    bool lacks_hooks = false;
    for (size_t i = 0, count = binary_function_count(binary); i < count; i++) {
        BinaryFunction function = binary_function_at(binary, i);
        char *shown = symbol_display_name(function.symbol), *plain = function_plain_name(shown);
        bool has_hooks = binary_function_hook_calls(binary, &function) != 0;
        if (!is_meant(name, function.symbol, shown, plain) &&
            !is_twin_meant(binary, &function, name)) {
            if (has_hooks)
                string_list_add(others, strstr(name, "::") ? plain : plain_name_last_part(plain));
        } else if (has_hooks) {
            ARRAY_PUSH(found, (RunFunction){binary, function});
        } else {
            lacks_hooks = true;
        }
        free(plain);
        free(shown);
    }
    return lacks_hooks;
}

static bool may_load_libraries(const RunBinaries *binaries)
{
    ARRAY_EACH(binary, &binaries->all)
        if (binary_mentions_symbol(*binary, "dlopen"))
            return true;
    return false;
}

static bool refuse_name(const RunBinaries *binaries, const char *name, bool lacks_hooks,
                        const StringList *others, Error *error)
{
    if (!others->count && !lacks_hooks) {
        error_set(error, ERROR_USAGE,
                  "cannot look up '%s': the command names no program with "
                  "hooks and symbols",
                  name);
        return error_hint(error, "name the program with --exe");
    }
    if (lacks_hooks) {
        error_set(error, ERROR_USAGE, "the function '%s' has no hooks", name);
        return error_hint(error, "%s",
                          have_runtime(binaries) && !are_planned(binaries)
                              ? "select it in trace.config, and build again"
                              : "`callsight doctor --exe` says why it cannot be patched");
    }
    char *plain = function_plain_name(name);
    Nearest nearest = {.word = plain};
    ARRAY_EACH(other, others)
        nearest_offer(&nearest, *other);
    free(plain);
    error_set(error, ERROR_USAGE, "the program has no function '%s'", name);
    const char *or_loaded = are_planned(binaries) && may_load_libraries(binaries)
                                ? " (if it is in a library that dlopen loads, give --lib that file)"
                                : "";
    if (nearest.best)
        return error_hint(error, "did you mean %s?%s", nearest.best, or_loaded);
    if (are_planned(binaries))
        return error_hint(error, "it may have been inlined%s", or_loaded);
    return error_hint(error, "if it was inlined, build with --hooks source; a zone, or a function "
                             "of a library without hooks, cannot be named");
}

bool run_binaries_find_function(const RunBinaries *binaries, const char *name, RunFunctions *found,
                                Error *error)
{
    size_t before = found->count;
    StringList others = {0};
    bool lacks_hooks = false;
    ARRAY_EACH(binary, &binaries->all)
        lacks_hooks |= search(*binary, name, found, &others);
    bool ok = found->count > before || refuse_name(binaries, name, lacks_hooks, &others, error);
    string_list_free(&others);
    return ok;
}
