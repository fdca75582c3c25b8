#include "engine/trace/catalog_modules.h"

#include "engine/base/files.h"

#include <glob.h>

void module_set_init(ModuleSet *set, const SymbolOptions *options)
{
    SymbolOptions given = options ? *options : (SymbolOptions){0};
    const char *addr2line = given.addr2line ? given.addr2line : getenv("CALLSIGHT_ADDR2LINE");
    *set = (ModuleSet){.exe = string_copy(given.exe),
                       .sysroot = string_copy(given.sysroot),
                       .addr2line = addr2line && *addr2line ? string_copy(addr2line) : NULL};
}

bool symbol_options_check(const SymbolOptions *options, Error *error)
{
    if (options->sysroot && !path_is_folder(options->sysroot)) {
        error_set(error, ERROR_NOT_FOUND, "the sysroot %s is not a folder", options->sysroot);
        return error_hint(error, "give --sysroot a copy of the device's root folder");
    }
    return !options->addr2line || binary_check_addr2line(options->addr2line, error);
}

static void module_free(Module *module)
{
    binary_close(module->binary);
    free(module->recorded_path);
    free(module->build_id);
    free(module->path);
    free(module->problem);
    string_list_free(&module->rules);
}

void module_set_free(ModuleSet *set)
{
    ARRAY_EACH(module, &set->modules)
        module_free(module);
    ARRAY_FREE(&set->modules);
    stored_names_free(&set->names);
    free(set->exe);
    free(set->sysroot);
    free(set->addr2line);
}

Module *module_set_get(const ModuleSet *set, ModuleId id)
{
    return id < set->modules.count ? &set->modules.items[id] : NULL;
}

static BinaryOptions binary_options(const ModuleSet *set)
{
    return (BinaryOptions){.sysroot = set->sysroot, .addr2line = set->addr2line};
}

/* Takes the binary if it is of the module's build, and else closes it. A trace may hold only the
 * start of a long id. */
static bool adopt(Module *module, Binary *binary)
{
    if (binary && string_starts_with(binary_build_id(binary), module->build_id)) {
        module->binary = binary;
        return true;
    }
    binary_close(binary);
    return false;
}

static bool open_only_instrumented(ModuleSet *set, Module *module, Error *error)
{
    glob_t found = {0};
    glob("bin/*.instr", 0, NULL, &found);
    glob("*.instr", GLOB_APPEND, NULL, &found);
    BinaryOptions options = binary_options(set);
    if (found.gl_pathc == 1) {
        module->binary = binary_open(found.gl_pathv[0], &options, error);
    } else {
        error_set(error, ERROR_NOT_FOUND,
                  "the trace does not name its program, and there is %s *.instr in bin/ or here",
                  found.gl_pathc ? "more than one" : "no");
        error_hint(error, "name the program with --exe BIN");
    }
    globfree(&found);
    return module->binary != NULL;
}

/* Leaves the module without a binary, and succeeds, where --exe is meant for another one. */
static bool open_given_exe(ModuleSet *set, Module *module, bool is_main_program, Error *error)
{
    if (!is_main_program && !*module->build_id)
        return true;
    BinaryOptions options = binary_options(set);
    Binary *binary = binary_open(set->exe, &options, error);
    if (!binary)
        return error_hint(error, "check the path given to --exe");
    if (adopt(module, binary))
        set->exe_was_used = true;
    if (set->exe_was_used || !is_main_program)
        return true;
    error_set(error, ERROR_BAD_INPUT,
              "%s is not the program that was traced, or was rebuilt since: the build ids differ",
              set->exe);
    return error_hint(error, "give --exe the build with id %s, or run again", module->build_id);
}

static bool open_recorded(ModuleSet *set, Module *module, const ModuleIdentity *identity,
                          Error *error)
{
    StringList paths = {0};
    if (set->sysroot) {
        string_list_addf(&paths, "%s/%s", set->sysroot, identity->path + (*identity->path == '/'));
        if (*module->build_id)
            string_list_take(&paths, path_join(set->sysroot, path_base_name(identity->path)));
    }
    string_list_add(&paths, identity->path);
    BinaryOptions options = binary_options(set);
    Error why = {0};
    bool differs = false;
    for (size_t i = 0; i < paths.count && !module->binary; i++) {
        Binary *binary = binary_open(paths.items[i], &options, &why);
        if (binary && !adopt(module, binary))
            differs = true;
    }
    string_list_free(&paths);
    if (module->binary || adopt(module, binary_open_by_build_id(identity->build_id,
                                                                identity->build_id_size, &options)))
        return true;
    if (differs)
        error_set(&why, ERROR_BAD_INPUT, "%s was rebuilt since the run: the build ids differ",
                  identity->path);
    if (differs && identity->is_main_program && !module->stored) {
        error_set(error, why.kind, "%s", why.message);
        return error_hint(error, "run it again, or give the build that was traced with --exe");
    }
    module->problem =
        string_format("%s; its functions show as offsets until %s names a copy", why.message,
                      identity->is_main_program ? "--exe or --sysroot" : "--sysroot");
    return true;
}

static bool find_binary(ModuleSet *set, Module *module, const ModuleIdentity *identity,
                        Error *error)
{
    if (!symbol_options_check(&(SymbolOptions){set->exe, set->sysroot, set->addr2line}, error))
        return false;
    if (set->exe &&
        !open_given_exe(set, module, identity->is_main_program || !identity->path, error))
        return false;
    if (module->binary)
        return true;
    return identity->path ? open_recorded(set, module, identity, error)
                          : open_only_instrumented(set, module, error);
}

/* The kernel's own code is named in brackets. */
static bool is_in_system_folder(const char *path)
{
    return path && (string_starts_with(path, "/usr/lib") || string_starts_with(path, "/lib") ||
                    string_starts_with(path, "/usr/local/lib") || *path == '[');
}

static bool is_same_module(const Module *known, const Module *module, bool is_sampled)
{
    if (is_sampled && *known->build_id)
        return string_starts_with(module->build_id, known->build_id);
    return string_equal(known->recorded_path, module->recorded_path) &&
           string_equal(known->build_id, module->build_id);
}

bool module_set_add(ModuleSet *set, const ModuleIdentity *identity, ModuleId *id, Error *error)
{
    Module module = {.recorded_path = string_copy(identity->path),
                     .build_id = build_id_text(identity->build_id, identity->build_id_size),
                     .is_in_system_folder = is_in_system_folder(identity->path),
                     .is_traced = identity->is_main_program};
    for (*id = 0; *id < set->modules.count; ++*id) {
        if (is_same_module(&set->modules.items[*id], &module, identity->is_sampled)) {
            module_free(&module);
            return true;
        }
    }
    module.stored = stored_names_find(&set->names, identity->path, module.build_id);
    if (!find_binary(set, &module, identity, error)) {
        module_free(&module);
        *id = NO_ID;
        return false;
    }
    if (set->addr2line && module.binary) {
        module.stored = NULL; /* the user wants other lines */
    } else if (set->keeps_answers && module.binary && identity->path) {
        module.keeper = &set->names;
        module.stored = stored_names_add(&set->names, identity->path, module.build_id);
    }
    module.path = string_copy(module.binary ? binary_path(module.binary) : identity->path);
    ARRAY_PUSH(&set->modules, module);
    return true;
}
