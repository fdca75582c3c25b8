/* The first half of a Clang compile that leaves some functions without hooks (see llvm_ir.h). */
#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/compile/llvm_ir.h"

typedef struct {
    const Launch *launch;
    char *unit;
    char *last_file; /* functions of one file tend to come together */
    bool last_is_system;
} Unit;

static bool is_system_header(Unit *unit, const char *file)
{
    if (string_equal(file, unit->last_file))
        return unit->last_is_system;
    free(unit->last_file);
    unit->last_file = string_copy(file);
    unit->last_is_system = false;
    char *real = realpath(file, NULL);
    ARRAY_EACH(folder, &unit->launch->compiler.system_folders)
        unit->last_is_system |= real && path_within(real, *folder);
    free(real);
    return unit->last_is_system;
}

/* The functions without debug info are the intrinsics of Clang's own headers. */
static bool keeps_hooks(void *context, const char *symbol, const char *file)
{
    Unit *unit = context;
    if (!unit->launch->has_binary_hooks && (!file || is_system_header(unit, file)))
        return false;
    return selection_has_function(unit->launch->selection,
                                  (FunctionPlace){symbol, file, unit->unit});
}

/* Clang would name the dependency file and its target after our temporary file. */
static void name_dependencies(const Invocation *invocation, const char *source, StringList *command)
{
    if (!invocation_has(invocation, "-MD -MMD -Wp,-MD,* -Wp,-MMD,*"))
        return;
    char *output = invocation_output_of(invocation, source);
    if (!invocation_has(invocation, "-MT* -MQ*"))
        string_list_addf(command, "-MQ%s", output);
    const char *dot = strrchr(path_base_name(output), '.');
    if (!invocation_has(invocation, "-MF* -Wp,-MD,* -Wp,-MMD,*"))
        string_list_addf(command, "-MF%.*s.d", (int)(dot ? (size_t)(dot - output) : strlen(output)),
                         output);
    free(output);
}

static bool compile_to_ir(const Launch *launch, const Word *source, const char *file, Error *error)
{
    StringList command = {0};
    bool ok = launch_source_command(launch, source, file, &command, error);
    ARRAY_EACH(word, &launch->invocation.words)
        if (word->role == WORD_DEPENDENCY)
            string_list_add(&command, word->text);
    name_dependencies(&launch->invocation, source->text, &command);
    string_list_split(&command, "-Qunused-arguments -emit-llvm -Xclang -disable-llvm-passes", " ");
    ok = ok && compiler_fit_arguments(&command, 1, error) &&
         compiler_run(&command, NULL, &launch->result->status, error);
    string_list_free(&command);
    return ok;
}

static bool filter_ir(const Launch *launch, const char *source, const char *file, Error *error)
{
    Text before = {0}, filtered = {0};
    Unit unit = {.launch = launch, .unit = launch_real_path(launch, source)};
    bool ok = file_read(file, SIZE_MAX / 2, &before, error);
    llvm_ir_filter_hooks(text_string(&before), (HookFilter){keeps_hooks, &unit}, &filtered);
    ok = ok && file_write(file, text_string(&filtered), filtered.length, error);
    free(unit.unit);
    free(unit.last_file);
    text_free(&before);
    text_free(&filtered);
    return ok;
}

/* Each file has its source's name, from which Clang names the output when there is no -o. */
bool launch_clang_front(const Launch *launch, const char *folder, StringList *files, Error *error)
{
    ARRAY_EACH(word, &launch->invocation.words) {
        if (word->role != WORD_SOURCE)
            continue;
        char *own_folder = string_format("%s/%zu", folder, files->count);
        char *file = path_join(own_folder, path_base_name(word->text));
        string_list_take(files, file);
        bool ok = folder_create(own_folder, error) && compile_to_ir(launch, word, file, error);
        free(own_folder);
        if (!ok || launch->result->status != 0)
            return ok;
        if (!filter_ir(launch, word->text, file, error))
            return false;
    }
    return true;
}
