#include "engine/record/patching/targets.h"

#include "engine/base/files.h"

#include <fnmatch.h>

static bool is_the_systems(const char *path)
{
    static const char *const folders[] = {"/bin",     "/sbin",      "/lib",
                                          "/lib64",   "/usr/bin",   "/usr/sbin",
                                          "/usr/lib", "/usr/lib64", "/usr/libexec"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (path_within(path, folders[i]))
            return true;
    return false;
}

/* The runtime itself stands on these. */
static bool is_the_c_library(const char *path)
{
    static const char *const globs[] = {"libc.so*", "libc-[0-9]*", "ld-*", "libpthread[.-]*",
                                        "libdl[.-]*"};
    for (size_t i = 0; i < COUNT_OF(globs); i++)
        if (fnmatch(globs[i], path_base_name(path), 0) == 0)
            return true;
    return false;
}

/* The runtime is built for the system's C library, and another may refuse to start with it. */
static bool has_own_loader(const RunBinaries *binaries)
{
    return binaries->program && path_is_loader(binary_path(binaries->program)) &&
           !is_the_systems(binary_path(binaries->program));
}

/* Hooks that were compiled in and have no runtime to call are code like any other. */
static bool records_by_itself(const PatchTargets *targets, Binary *binary)
{
    return binary_has_runtime(binary) || (targets->is_rebuilt && binary_hook_calls(binary));
}

/* A program of the system's that is given one of the user's, as `env` or `sh -c` is, runs that. */
static void choose_programs(PatchTargets *targets, const RunBinaries *binaries)
{
    const Binary *first = binaries->program;
    if (binaries->exe || (first && !is_the_systems(binary_path(first)))) {
        string_list_add(&targets->programs, binary_path(binaries->exe ? binaries->exe : first));
        return;
    }
    ARRAY_EACH(binary, &binaries->all)
        if (binary_is_program(*binary) && !is_the_systems(binary_path(*binary)))
            string_list_add(&targets->programs, binary_path(*binary));
    if (first && !targets->programs.count)
        string_list_add(&targets->programs, binary_path(first));
}

bool patch_targets_choose(PatchTargets *targets, const RunBinaries *binaries,
                          const StringList *libraries, const char *config, Error *error)
{
    *targets = (PatchTargets){.libraries = string_list_copy(libraries),
                              .debug_file = binaries->debug_file};
    targets->is_rebuilt = run_binaries_have_hooks(binaries);
    ARRAY_EACH(binary, &binaries->all)
        targets->is_rebuilt = targets->is_rebuilt || binary_has_runtime(*binary);
    if (targets->is_rebuilt && !libraries->count)
        return true;
    if ((targets->has_own_loader = has_own_loader(binaries))) {
        string_list_addf(
            &targets->notes,
            "%s is not the system's loader, so what it runs is only sampled; the "
            "system's loader, or a copy from `callsight build`, would give exact counts",
            path_base_name(binary_path(binaries->program)));
        return true;
    }
    choose_programs(targets, binaries);
    return !config || !path_exists(config) ||
           (targets->selection = selection_open(config, NULL, error)) != NULL;
}

void patch_targets_free(PatchTargets *targets)
{
    string_list_free(&targets->programs);
    string_list_free(&targets->libraries);
    string_list_free(&targets->notes);
    string_list_free(&targets->used_globs);
    selection_free(targets->selection);
}

const char *patch_targets_missed(const PatchTargets *targets, const StringList *programs)
{
    const char *missed = NULL;
    bool any_is_rebuilt = false;
    ARRAY_EACH(path, programs) {
        if (is_the_systems(*path) || string_list_has(&targets->programs, *path))
            continue;
        Binary *binary = binary_open(*path, NULL, NULL);
        any_is_rebuilt = any_is_rebuilt || (binary && binary_has_runtime(binary));
        if (binary && !missed && patch_check_binary(binary, NULL))
            missed = *path;
        binary_close(binary);
    }
    return any_is_rebuilt ? NULL : missed;
}

PlanFile *plan_for_selection(Binary *binary, const Selection *selection, Error *error)
{
    if (!selection || selection_is_everything(selection))
        return plan_file_for(binary, NULL, error);
    size_t count = binary_function_count(binary);
    bool *is_wanted = memory_alloc(count, sizeof *is_wanted);
    for (size_t i = 0; i < count; i++) {
        BinaryFunction function = binary_function_at(binary, i);
        SourcePlace place;
        bool has_place = binary_function_source(binary, function.address, &place);
        is_wanted[i] = selection_has_function(
            selection, (FunctionPlace){function.symbol, has_place ? place.file : NULL});
    }
    PlanFile *plan = plan_file_for(binary, is_wanted, error);
    free(is_wanted);
    return plan;
}

char *patch_refusal_note(const char *name, const Error *error)
{
    return string_format(error->kind == ERROR_UNSUPPORTED ? "%s %s, so it is only sampled%s%s"
                                                          : "%s is only sampled: %s%s%s",
                         name, error->message, *error->hint ? "; " : "", error->hint);
}

static bool path_matches(const char *glob, const char *path)
{
    char *absolute = strchr(glob, '/') && *glob != '*' ? path_absolute(glob) : NULL;
    bool matches = fnmatch(absolute ? absolute : glob,
                           strchr(glob, '/') ? path : path_base_name(path), 0) == 0;
    free(absolute);
    return matches;
}

static bool is_named(PatchTargets *targets, const char *path, const char *loaded_as)
{
    bool found = false;
    ARRAY_EACH(glob, &targets->libraries) {
        if (path_matches(*glob, path) || path_matches(*glob, loaded_as)) {
            string_list_add_once(&targets->used_globs, *glob);
            found = true;
        }
    }
    return found;
}

PlanFile *patch_targets_plan(PatchTargets *targets, Binary *binary, const char *loaded_as)
{
    const char *path = binary_path(binary);
    bool is_program = string_list_has(&targets->programs, path);
    bool is_asked_for = is_program ? !targets->is_rebuilt : is_named(targets, path, loaded_as);
    bool is_default = !is_program && !targets->is_rebuilt && !is_the_systems(path);
    if (!(is_asked_for || is_default) || records_by_itself(targets, binary))
        return NULL;
    Error error;
    PlanFile *plan = NULL;
    if (is_the_c_library(path)) {
        error_set(&error, ERROR_UNSUPPORTED, "is part of the C library");
        error_hint(&error, "the runtime itself needs it as it is");
    } else {
        plan = plan_for_selection(binary, targets->selection, &error);
    }
    if (!plan && is_asked_for) {
        char *note = patch_refusal_note(path_base_name(path), &error);
        string_list_add_once(&targets->notes, note);
        free(note);
    }
    return plan;
}
