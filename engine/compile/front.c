/* The first half of a compile that flags alone cannot steer. Each source becomes a temporary file,
 * which is changed and then compiled in its place: LLVM IR under Clang (see llvm_ir.h), and the
 * preprocessed source under GCC (see preprocessed.h). */
#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/compile/llvm_ir.h"
#include "engine/compile/preprocessed.h"

#include <unistd.h>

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

/* Up to the extension. */
static int stem_length(const char *path)
{
    const char *dot = strrchr(path_base_name(path), '.');
    return (int)(dot ? (size_t)(dot - path) : strlen(path));
}

/* The compiler would name the dependency file and its target after our temporary file. */
static void name_dependencies(const Invocation *invocation, const char *source, StringList *command)
{
    if (!invocation_has(invocation, "-MD -MMD -Wp,-MD,* -Wp,-MMD,*"))
        return;
    char *output = invocation_output_of(invocation, source);
    if (!invocation_has(invocation, "-MT* -MQ*"))
        string_list_addf(command, "-MQ%s", output);
    if (!invocation_has(invocation, "-MF* -Wp,-MD,* -Wp,-MMD,*"))
        string_list_addf(command, "-MF%.*s.d", stem_length(output), output);
    free(output);
}

/* The same goes for a module's interface, unless -fmodule-output=FILE names it. */
static void name_interface(const Invocation *invocation, const char *source, StringList *command)
{
    if (!invocation_has(invocation, "-fmodule-output") ||
        invocation_has(invocation, "-fmodule-output=*"))
        return;
    const char *named =
        invocation->output && invocation->stage != STAGE_LINK ? invocation->output : source;
    string_list_addf(command, "-fmodule-output=%.*s.pcm", stem_length(named), named);
}

/* This is the compile whose warnings and dependency file the user gets. */
static bool compile_first(const Launch *launch, const Word *source, const char *file,
                          const char *flags, Error *error)
{
    StringList command = {0};
    bool ok = launch_source_command(launch, source, file, &command, error);
    ARRAY_EACH(word, &launch->invocation.words)
        if (word->role == WORD_DEPENDENCY)
            string_list_add(&command, word->text);
    name_dependencies(&launch->invocation, source->text, &command);
    name_interface(&launch->invocation, source->text, &command);
    string_list_split(&command, flags, " ");
    ok = ok && compiler_fit_arguments(&command, 1, error) &&
         compiler_run(&command, NULL, &launch->result->status, error);
    string_list_free(&command);
    return ok;
}

/* Clang names its coverage files after its output, and writes those names into the IR. So the IR
 * goes, for a moment, to a file that differs from the real output only in its extension. */
static char *ir_path(const Invocation *invocation, const char *source, const char *file)
{
    const char *named = invocation->output && invocation->stage != STAGE_LINK
                            ? invocation->output
                            : path_base_name(source);
    if (!invocation_has(invocation, "--coverage -coverage -ftest-coverage -fprofile-arcs") ||
        word_is_among(named, "- /dev/null /dev/std*"))
        return string_copy(file);
    return string_format("%.*s.callsight-%d", stem_length(named), named, (int)getpid());
}

static bool filter_ir(const Launch *launch, const char *source, const char *ir, const char *file,
                      Error *error)
{
    Text before = {0}, filtered = {0};
    Unit unit = {.launch = launch, .unit = launch_real_path(launch, source)};
    bool ok = file_read(ir, SIZE_MAX / 2, &before, error);
    llvm_ir_filter_hooks(text_string(&before), (HookFilter){keeps_hooks, &unit}, &filtered);
    ok = ok && file_write(file, text_string(&filtered), filtered.length, error);
    free(unit.unit);
    free(unit.last_file);
    text_free(&before);
    text_free(&filtered);
    return ok;
}

static bool replace_by_ir(const Launch *launch, const Word *source, const char *file, Error *error)
{
    char *ir = ir_path(&launch->invocation, source->text, file);
    bool ok = compile_first(launch, source, ir,
                            "-Qunused-arguments -emit-llvm -Xclang -disable-llvm-passes", error) &&
              (launch->result->status != 0 || filter_ir(launch, source->text, ir, file, error));
    if (!string_equal(ir, file))
        unlink(ir);
    free(ir);
    return ok;
}

/* Each file has its source's name, from which the compiler names its outputs if there is no -o. */
static char *replacement_path(const char *folder, const Launch *launch, const Word *source)
{
    char *own_folder = string_format("%s/%td", folder, source - launch->invocation.words.items);
    char *file = path_join(own_folder, path_base_name(source->text));
    folder_create(own_folder, NULL);
    free(own_folder);
    return file;
}

/* GCC's source hooks would leave out a function that it places in a system header. */
static bool moves_declarations(const Launch *launch, const Word *source)
{
    return launch->compiler.family == COMPILER_GCC && !launch->has_binary_hooks &&
           string_equal(invocation_preprocessed_language(&launch->invocation, source),
                        "cpp-output");
}

/* False if it cannot be preprocessed. The real compile then gives the message. */
static bool preprocess(const Launch *launch, const Word *source, const char *file, bool *is_mended)
{
    StringList command = {0};
    Text ignored = {0}, text = {0}, mended = {0};
    int status = 0;
    bool ok =
        launch_can_reread(source) && launch_source_command(launch, source, file, &command, NULL);
    string_list_split(&command, "-E -w", " ");
    ok = ok && compiler_fit_arguments(&command, 1, NULL) &&
         compiler_run(&command, &ignored, &status, NULL) && status == 0 &&
         file_read(file, SIZE_MAX / 2, &text, NULL);
    if (ok && preprocessed_mend(text.data, moves_declarations(launch, source), &mended))
        ok = *is_mended = file_write(file, mended.data, mended.length, NULL);
    text_free(&mended);
    text_free(&text);
    text_free(&ignored);
    string_list_free(&command);
    return ok;
}

/* Leaves each source, preprocessed and mended, where its replacement belongs. */
static bool needs_mending(const Launch *launch, const char *folder)
{
    bool ok = true, is_mended = false;
    ARRAY_EACH(word, &launch->invocation.words) {
        if (!ok || word->role != WORD_SOURCE)
            continue;
        char *file = replacement_path(folder, launch, word);
        ok = preprocess(launch, word, file, &is_mended);
        free(file);
    }
    return ok && is_mended;
}

/* Clang has no list of system headers to leave out, so its source hooks always need the filter. */
static bool needs_filter(const Launch *launch)
{
    return launch->compiler.family == COMPILER_CLANG &&
           (launch_making(launch) == MADE_BY_THE_RULES || !launch->has_binary_hooks);
}

bool launch_may_need_front(const Launch *launch)
{
    ARRAY_EACH(word, &launch->invocation.words)
        if (word->role == WORD_SOURCE && moves_declarations(launch, word))
            return true;
    return needs_filter(launch) || launch_may_have_naked(launch);
}

bool launch_front(const Launch *launch, const char *folder, StringList *files, Error *error)
{
    if (!needs_filter(launch) && !needs_mending(launch, folder))
        return true;
    char *scratch = path_join(folder, "warnings.s");
    bool ok = true;
    ARRAY_EACH(word, &launch->invocation.words) {
        if (!ok || launch->result->status != 0 || word->role != WORD_SOURCE)
            continue;
        char *file = replacement_path(folder, launch, word);
        string_list_take(files, file);
        ok = launch->compiler.family == COMPILER_CLANG
                 ? replace_by_ir(launch, word, file, error)
                 : compile_first(launch, word, scratch, "", error);
    }
    free(scratch);
    return ok;
}
