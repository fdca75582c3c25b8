#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/compile/unhook.h"
#include "engine/compile/write_rules.h"
#include "engine/process/scratch.h"
#include "engine/scan/source_files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

ConfigHooks hooks_named(const char *name)
{
    if (string_equal(name, "source"))
        return CONFIG_HOOKS_SOURCE;
    return string_equal(name, "binary") ? CONFIG_HOOKS_BINARY : CONFIG_HOOKS_UNSET;
}

/* Otherwise the compiler that we, ccache or the LTO linker look up would be ourselves. */
static void enter_build(Launch *launch)
{
    launch->state_folder = getenv(STATE_VARIABLE);
    if (!launch->state_folder)
        return;
    launch->origin_folder = getenv(ORIGIN_VARIABLE);
    launch->copy_folder = launch->origin_folder ? getenv(COPY_VARIABLE) : NULL;
    char *stand_ins = path_join(launch->state_folder, STATE_COMPILERS);
    const char *search = getenv("PATH");
    StringList folders = {0};
    Text others = {0};
    string_list_split(&folders, search ? search : "", ":");
    ARRAY_EACH(folder, &folders)
        if (strcmp(*folder, stand_ins) != 0)
            text_addf(&others, "%s%s", others.length ? ":" : "", *folder);
    if (others.length)
        setenv("PATH", others.data, 1);
    text_free(&others);
    string_list_free(&folders);
    free(stand_ins);
}

/* Above the current folder, another user's file (in /tmp, say) does not count. */
static char *nearest_config(void)
{
    if (path_exists(CONFIG_FILE_NAME))
        return string_copy(CONFIG_FILE_NAME);
    char *folder = path_absolute("."), *found = NULL;
    for (char *slash; !found && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        char *path = string_format("%s/" CONFIG_FILE_NAME, folder);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_uid == geteuid())
            found = path;
        else
            free(path);
    }
    free(folder);
    return found;
}

/* So that `include-func` can follow calls into sources that lie outside the project. */
static void note_sources(const Launch *launch, const char *config_path)
{
    char *root = path_folder(config_path);
    ARRAY_EACH(word, &launch->invocation.words)
        if (word->role == WORD_SOURCE)
            source_files_note(root, word->text);
    free(root);
}

static Selection *open_selection(const Launch *launch, const char *config_path, Error *error)
{
    if (!config_path && launch->state_folder) {
        char *saved = path_join(launch->state_folder, STATE_SELECTION);
        Selection *selection = selection_restore(saved, error);
        free(saved);
        return selection;
    }
    char *path = config_path ? string_copy(config_path) : nearest_config();
    if (path)
        note_sources(launch, path);
    Selection *selection = selection_open(path, NULL, error);
    free(path);
    return selection;
}

static bool choose_hooks(Launch *launch, ConfigHooks wanted, Error *error)
{
    if (wanted == CONFIG_HOOKS_UNSET)
        wanted = selection_config(launch->selection)->hooks;
    launch->has_binary_hooks = wanted != CONFIG_HOOKS_SOURCE && launch->compiler.has_binary_hooks;
    if (wanted != CONFIG_HOOKS_BINARY || launch->has_binary_hooks)
        return true;
    error_set(error, ERROR_UNSUPPORTED, "%s cannot add hooks after inlining for this target",
              *ARRAY_LAST(&launch->invocation.compiler));
    return error_hint(error, "use --hooks source; binary hooks need GCC 9 on x86-64, or Clang");
}

static void record_product(const Launch *launch, ProductKind kind, Making making,
                           const char *source)
{
    char *output = invocation_output_of(&launch->invocation, source);
    Product product = {kind, making, path_absolute(output),
                       *source ? launch_real_path(launch, source) : string_copy("")};
    if (!string_starts_with(product.path, "/dev/") && strcmp(output, "-") != 0)
        journal_add(launch->state_folder, &product);
    free(product.path);
    free(product.source);
    free(output);
}

static void record_products(const Launch *launch)
{
    const Invocation *invocation = &launch->invocation;
    if (!launch->state_folder || invocation->stage == STAGE_PREPROCESS)
        return;
    if (invocation->stage != STAGE_LINK) {
        ARRAY_EACH(word, &invocation->words)
            if (word->role == WORD_SOURCE)
                record_product(launch, PRODUCT_OBJECT, launch_making(launch), word->text);
    } else if (invocation->is_relocatable) {
        record_product(launch, PRODUCT_OBJECT, MADE_BY_THE_RULES, "");
    } else {
        record_product(launch, invocation->is_shared ? PRODUCT_LIBRARY : PRODUCT_PROGRAM,
                       MADE_BY_THE_RULES, "");
    }
}

/* Of the compiler's other outputs, all lie beside one of these. */
static void list_outputs(const Invocation *invocation, StringList *outputs)
{
    const char *previous = "";
    ARRAY_EACH(word, &invocation->words) {
        if (string_equal(previous, "-MF"))
            string_list_add(outputs, word->text);
        else if (string_starts_with(word->text, "-MF") && word->text[3])
            string_list_add(outputs, word->text + 3);
        else if (word_is_among(word->text, "-Wp,-MD,* -Wp,-MMD,*"))
            string_list_add(outputs, strrchr(word->text, ',') + 1);
        else if (word->role >= WORD_SOURCE && !invocation->output &&
                 invocation->stage > STAGE_PREPROCESS)
            string_list_take(outputs, invocation_output_of(invocation, word->text));
        previous = word->text;
    }
    if (invocation->output)
        string_list_add(outputs, invocation->output);
}

/* It fails as the kernel would, where that keeps a build in its copy. */
static bool check_outputs(const Launch *launch, Error *error)
{
    WriteRules rules = {0};
    StringList outputs = {0};
    write_rules_read(launch->state_folder, &rules);
    list_outputs(&launch->invocation, &outputs);
    bool ok = true;
    ARRAY_EACH(output, &outputs) {
        if (ok && rules.count && !word_is_among(*output, "- /dev/std* /dev/fd/*") &&
            !write_rules_allow(&rules, *output)) {
            errno = EROFS;
            ok = error_from_errno(error, "cannot write %s", *output);
        }
    }
    string_list_free(&outputs);
    write_rules_free(&rules);
    return ok;
}

/* A binary that still has the hooks must not look up to date, so it is removed. */
static bool apply_selection(const Launch *launch, Error *error)
{
    char *output = invocation_output_of(&launch->invocation, "");
    bool ok = !path_exists(output) || (launch_note_bypassed(launch, output, error) &&
                                       unhook_binary(output, launch->selection, error));
    if (!ok && error->kind == ERROR_UNSUPPORTED) {
        if (launch->compiler.family == COMPILER_GCC)
            string_list_addf(&launch->result->notes,
                             "%s, so functions that the config leaves out may keep their hooks",
                             error->message);
        ok = true;
    } else if (!ok) {
        unlink(output);
    }
    free(output);
    return ok;
}

static bool compiles_with_hooks(const Launch *launch)
{
    return launch->invocation.source_count > 0 && launch->invocation.stage != STAGE_PREPROCESS &&
           !invocation_has(&launch->invocation, "--precompile") &&
           launch_making(launch) != MADE_WITHOUT_HOOKS;
}

static bool run_compiler(const Launch *launch, const StringList *replacements, Error *error)
{
    LaunchResult *result = launch->result;
    bool makes_binary =
        launch->invocation.stage == STAGE_LINK && !launch->invocation.is_relocatable;
    bool may_explain = makes_binary && !launch->has_binary_hooks;
    if (!launch_command_line(launch, replacements, &result->command, error))
        return false;
    if (!makes_binary && !compiles_with_hooks(launch))
        return true;
    bool ok = compiler_run(&result->command, may_explain ? &result->diagnostics : NULL,
                           &result->status, error);
    string_list_free(&result->command);
    if (ok && result->status != 0)
        launch_explain_failed_link(launch);
    return ok && (result->status != 0 || !makes_binary || apply_selection(launch, error));
}

static bool run_in_two_steps(Launch *launch, Error *error)
{
    Scratch scratch = {0};
    StringList exclusions = {0}, files = {0};
    bool ok = true;
    if (launch->compiler.family == COMPILER_GCC && launch_making(launch) == MADE_BY_THE_RULES &&
        (ok = scratch_folder(&scratch, error)))
        launch_gcc_exclusions(launch, scratch.folder, &exclusions);
    launch->exclusions = exclusions;
    if (ok && launch_may_need_front(launch))
        ok = scratch_folder(&scratch, error) && launch_front(launch, scratch.folder, &files, error);
    ok = ok &&
         (launch->result->status != 0 || run_compiler(launch, files.count ? &files : NULL, error));
    /* Above 128, it was stopped. */
    if (ok && launch->result->status != 0 && launch->result->status < 128 &&
        scratch_folder(&scratch, NULL))
        launch_explain_failed_compile(launch, scratch.folder);
    string_list_free(&files);
    scratch_remove(&scratch);
    return ok;
}

/* A compiler that refuses the target flags, as in a configure probe, gives its own message. */
static bool is_for_the_compiler_to_refuse(const Invocation *invocation, const Error *error)
{
    if (error->kind != ERROR_UNSUPPORTED || invocation->target_flags.count == 0)
        return false;
    Compiler plain;
    bool is_compiler = compiler_probe(&plain, *ARRAY_LAST(&invocation->compiler), NULL, NULL);
    compiler_free(&plain);
    return is_compiler;
}

static bool pass_through(const LaunchOptions *options, LaunchResult *result)
{
    for (char *const *word = options->command; *word; word++)
        string_list_add(&result->command, *word);
    return true;
}

static bool run(Launch *launch, const LaunchOptions *options, Error *error)
{
    const Invocation *invocation = &launch->invocation;
    bool has_code = invocation->source_count + invocation->header_count > 0;
    if (launch->copy_folder && invocation->stage != STAGE_QUERY && !check_outputs(launch, error))
        return false;
    if (invocation->stage == STAGE_QUERY || (invocation->stage != STAGE_LINK && !has_code))
        return pass_through(options, launch->result);
    if (!compiler_probe(&launch->compiler, *ARRAY_LAST(&invocation->compiler),
                        &invocation->target_flags, error))
        return is_for_the_compiler_to_refuse(invocation, error) &&
               pass_through(options, launch->result);
    launch->selection = open_selection(launch, options->config_path, error);
    if (!launch->selection || !choose_hooks(launch, options->hooks, error))
        return false;
    record_products(launch);
    return compiles_with_hooks(launch) ? run_in_two_steps(launch, error)
                                       : run_compiler(launch, NULL, error);
}

bool launcher_run(const LaunchOptions *options, LaunchResult *result, Error *error)
{
    *result = (LaunchResult){0};
    Launch launch = {.result = result};
    enter_build(&launch);
    invocation_parse(&launch.invocation, options->command);
    bool ok = run(&launch, options, error);
    string_list_free(&launch.exclusions);
    selection_free(launch.selection);
    compiler_free(&launch.compiler);
    invocation_free(&launch.invocation);
    return ok;
}

void launch_result_free(LaunchResult *result)
{
    string_list_free(&result->command);
    string_list_free(&result->notes);
    text_free(&result->diagnostics);
}
