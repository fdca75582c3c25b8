/* The flags that the launcher adds, and the few that it takes away. */
#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/compile/assembler/assembler.h"
#include "engine/compile/cache.h"
#include "engine/compile/unhook.h"
#include "engine/symbols/hookless.h"

#include <sys/stat.h>

/* -fprofile is -pg without its start-up file, which would write gmon.out. A function that GCC has
 * split in two would be counted twice, and two that it has merged would be counted as one. */
static const char gcc_binary_hooks[] =
    "-fprofile -mfentry -minstrument-return=call -fno-partial-inlining -fno-ipa-icf";
/* A hook call that two inlined functions share could not be undone for just one of them. */
static const char gcc_separate_calls[] =
    "-fno-crossjumping -fno-tree-tail-merge -fno-partial-inlining -fno-ipa-icf";
/* Reports need the symbols, and each function its own address. */
static const char dropped_linker_options[] =
    "-s --strip-all -S --strip-debug -x --discard-all --icf=*";

char *launch_real_path(const Launch *launch, const char *path)
{
    char *absolute = path_absolute(path);
    const char *rest = launch->copy_folder ? path_within(absolute, launch->copy_folder) : NULL;
    if (!rest)
        return absolute;
    char *real = path_join(launch->origin_folder, rest);
    free(absolute);
    return real;
}

bool launch_can_reread(const Word *source)
{
    struct stat status;
    return stat(source->text, &status) == 0 && S_ISREG(status.st_mode);
}

static Making making_of(UnitChoice choice, bool can_unhook_later)
{
    if (choice == UNIT_NONE)
        return MADE_WITHOUT_HOOKS;
    if (can_unhook_later)
        return MADE_FOR_UNHOOKING;
    return choice == UNIT_ALL ? MADE_WITH_ALL_HOOKS : MADE_BY_THE_RULES;
}

bool product_is_stale(const Product *product, const Selection *selection)
{
    return product->making == MADE_BY_THE_RULES ||
           product->making != making_of(selection_of_unit(selection, product->source),
                                        product->making == MADE_FOR_UNHOOKING);
}

/* A precompiled header serves many sources, so no selection may change it. */
Making launch_making(const Launch *launch)
{
    bool any_hooks = launch->invocation.header_count > 0, all_hooks = true;
    ARRAY_EACH(word, &launch->invocation.words) {
        if (word->role != WORD_SOURCE)
            continue;
        char *source = launch_real_path(launch, word->text);
        UnitChoice choice = selection_of_unit(launch->selection, source);
        any_hooks |= choice != UNIT_NONE;
        all_hooks &= choice == UNIT_ALL;
        free(source);
    }
    UnitChoice choice = !any_hooks ? UNIT_NONE : all_hooks ? UNIT_ALL : UNIT_SOME;
    return making_of(choice, launch->has_binary_hooks && launch->compiler.family == COMPILER_GCC);
}

static void add_system_header_list(const Compiler *compiler, StringList *command)
{
    Text flag = {0};
    ARRAY_EACH(folder, &compiler->system_folders) {
        text_add(&flag, flag.length ? "," : "-finstrument-functions-exclude-file-list=");
        for (const char *at = *folder; *at; at++)
            text_addf(&flag, "%s%c", *at == ',' ? "\\" : "", *at);
        text_add_char(&flag, '/');
    }
    if (flag.length)
        string_list_take(command, text_take(&flag));
}

static bool add_tail_call_flags(const Launch *launch, StringList *command, Error *error)
{
    return assembler_add_flags(&launch->compiler, &launch->invocation, launch->has_binary_hooks,
                               command, error);
}

static void add_hook_flags(const Launch *launch, StringList *command)
{
    Making making = launch_making(launch);
    if (making == MADE_WITHOUT_HOOKS)
        return;
    if (launch->compiler.family == COMPILER_CLANG) {
        string_list_add(command, launch->has_binary_hooks ? "-finstrument-functions-after-inlining"
                                                          : "-finstrument-functions");
    } else if (launch->has_binary_hooks) {
        string_list_split(command, gcc_binary_hooks, " ");
    } else {
        string_list_add(command, "-finstrument-functions");
        add_system_header_list(&launch->compiler, command);
        if (making == MADE_BY_THE_RULES)
            string_list_split(command, gcc_separate_calls, " ");
        string_list_add_all(command, &launch->exclusions);
    }
}

/* Meson names its sources from the output folder, as in ../source/main.c, and in a unity
 * build as in /project/.callsight/build/../source/main.c. */
static void add_prefix_maps(const Launch *launch, StringList *command)
{
    const char *option =
        launch->compiler.maps_file_macro ? "-ffile-prefix-map" : "-fdebug-prefix-map";
    string_list_addf(command, "%s=%s=%s", option, launch->copy_folder, launch->origin_folder);
    char *here = path_absolute(".");
    Text way_up = {0};
    const char *way_down;
    while (!(way_down = path_within(launch->copy_folder, here))) {
        *strrchr(here, '/') = '\0';
        text_add(&way_up, "../");
    }
    if (way_up.length && *way_down) {
        char *start = path_absolute(".");
        string_list_addf(command, "%s=%s%s/=%s/", option, way_up.data, way_down,
                         launch->origin_folder);
        string_list_addf(command, "%s=%s/%s%s/=%s/", option, start, way_up.data, way_down,
                         launch->origin_folder);
        free(start);
    }
    text_free(&way_up);
    free(here);
}

/* A source that the build generated has no original. */
static void keep_generated_sources_in_copy(const Launch *launch, StringList *command)
{
    ARRAY_EACH(word, &launch->invocation.words) {
        if (word->role != WORD_SOURCE)
            continue;
        char *real = launch_real_path(launch, word->text), *copy = path_absolute(word->text);
        if (!path_exists(real) && path_exists(copy))
            string_list_addf(command, "-fdebug-prefix-map=%s=%s", word->text, copy);
        free(copy);
        free(real);
    }
}

bool launcher_add_header_flags(StringList *command, Error *error)
{
    char *headers = cache_public_headers(error);
    if (!headers)
        return false;
    string_list_split(command, "-DCALLSIGHT_ENABLE -isystem", " ");
    string_list_take(command, headers);
    return true;
}

static bool launch_add_compile_flags(const Launch *launch, StringList *command, Error *error)
{
    if (!launcher_add_header_flags(command, error))
        return false;
    if (launch->invocation.stage == STAGE_PREPROCESS)
        return true;
    if (!launch->invocation.has_debug_info)
        string_list_add(command, "-g");
    if (launch->copy_folder) {
        add_prefix_maps(launch, command);
        keep_generated_sources_in_copy(launch, command);
    }
    add_hook_flags(launch, command);
    if (launch_making(launch) != MADE_WITHOUT_HOOKS && !add_tail_call_flags(launch, command, error))
        return false;
    /* A precompiled header has hooks, so GCC reads the header's text in its place. */
    if (launch_making(launch) == MADE_WITHOUT_HOOKS && launch->compiler.family == COMPILER_GCC)
        string_list_add(command, "-Wno-invalid-pch");
    if (selection_is_everything(launch->selection) || launch->state_folder)
        return true;
    if (launch->compiler.family == COMPILER_GCC)
        return unhook_add_reminder(launch->selection, command, error);
    string_list_split(command, "-Xclang -dwarf-debug-flags -Xclang " SELECTION_MARK, " ");
    return true;
}

static bool links_without_libc(const Invocation *invocation)
{
    return !invocation->has_default_libraries && !invocation->names_libc && !invocation->is_shared;
}

/* Under -flto the code is generated now, and GCC forgets these flags unless they are repeated. */
static bool add_link_flags(const Launch *launch, StringList *command, Error *error)
{
    bool repeats_hooks = launch->compiler.family == COMPILER_GCC && launch->has_binary_hooks;
    if (repeats_hooks)
        string_list_split(command, gcc_binary_hooks, " ");
    if (launch->compiler.family == COMPILER_GCC && !launch->invocation.has_debug_info)
        string_list_add(command, "-g");
    if (launch->invocation.has_default_libraries && !launch->invocation.is_relocatable)
        string_list_add(command, "-lpthread");
    if (!launch->invocation.has_default_libraries && launch->invocation.is_shared)
        string_list_add(command, "-lc");
    if (!launch->invocation.is_relocatable && !links_without_libc(&launch->invocation))
        string_list_add(command, RUNTIME_LINK_FLAG);
    return !repeats_hooks || add_tail_call_flags(launch, command, error);
}

static void add_linker_options(const char *word, StringList *command)
{
    StringList options = {0};
    string_list_split(&options, word + strlen("-Wl,"), ",");
    Text kept = {0};
    bool is_changed = false;
    ARRAY_EACH(option, &options) {
        if (word_is_among(*option, dropped_linker_options))
            is_changed = true;
        else
            text_addf(&kept, ",%s", *option);
    }
    if (!is_changed)
        string_list_add(command, word);
    else if (kept.length)
        string_list_addf(command, "-Wl%s", kept.data);
    text_free(&kept);
    string_list_free(&options);
}

static void add_input(StringList *command, const char *path, const char *language)
{
    string_list_addf(command, "-x%s", language);
    string_list_add(command, path);
}

void launch_plain_source_command(const Launch *launch, const Word *source, const char *output,
                                 StringList *command)
{
    string_list_add(command, launch->compiler.command.items[0]);
    ARRAY_EACH(word, &launch->invocation.words)
        if (word->role == WORD_OPTION)
            string_list_add(command, word->text);
    string_list_split(command, "-S -o", " ");
    string_list_add(command, output);
    add_input(command, source->text, source->language ? source->language : "none");
}

bool launch_source_command(const Launch *launch, const Word *source, const char *output,
                           StringList *command, Error *error)
{
    launch_plain_source_command(launch, source, output, command);
    return launch_add_compile_flags(launch, command, error);
}

static char *runtime_for(const Launch *launch, Error *error)
{
    const Invocation *invocation = &launch->invocation;
    bool is_clang = launch->compiler.family == COMPILER_CLANG;
    RuntimeKind kind = {.has_clang_binary_hooks = is_clang && launch->has_binary_hooks,
                        .is_in_program = !invocation->is_shared,
                        .is_inert = links_without_libc(invocation)};
    return cache_runtime_object(&launch->compiler, kind, error);
}

/* Each input is given its language afresh, since ours come in between. */
static void add_users_words(const Launch *launch, const StringList *replacements,
                            const char *runtime, StringList *command)
{
    const Invocation *invocation = &launch->invocation;
    bool states_languages =
        replacements || (runtime && invocation_has(invocation, "-x* --language*"));
    size_t replaced = 0;
    ARRAY_EACH(word, &invocation->words) {
        /* A link that names its own C library ends in start files, which must stay last. */
        if (runtime && word->role == WORD_LIBRARY && !invocation->has_default_libraries) {
            add_input(command, runtime, "none");
            runtime = NULL;
        }
        if ((states_languages && word->role == WORD_LANGUAGE) ||
            (replacements && word->role == WORD_DEPENDENCY) ||
            (invocation->stage == STAGE_LINK && string_equal(word->text, "-s")))
            continue;
        if (replacements && word->role == WORD_SOURCE)
            add_input(command, replacements->items[replaced++],
                      launch->compiler.family == COMPILER_CLANG
                          ? "ir"
                          : invocation_preprocessed_language(invocation, word));
        else if (states_languages && word->role >= WORD_SOURCE)
            add_input(command, word->text, word->language ? word->language : "none");
        else if (string_starts_with(word->text, "-Wl,"))
            add_linker_options(word->text, command);
        else
            string_list_add(command, word->text);
    }
    if (runtime)
        add_input(command, runtime, "none");
}

bool launch_command_line(const Launch *launch, const StringList *replacements, StringList *command,
                         Error *error)
{
    const Invocation *invocation = &launch->invocation;
    char *runtime = NULL;
    if (invocation->stage == STAGE_LINK && !invocation->is_relocatable &&
        !(runtime = runtime_for(launch, error)))
        return false;
    /* A compiler cache could do nothing with a temporary file. */
    for (size_t i = replacements ? invocation->compiler.count - 1 : 0;
         i < invocation->compiler.count; i++)
        string_list_add(command, invocation->compiler.items[i]);
    size_t program_words = command->count;
    add_users_words(launch, replacements, runtime, command);
    free(runtime);
    if (invocation->source_count + invocation->header_count &&
        !launch_add_compile_flags(launch, command, error))
        return false;
    /* GCC has given its warnings, and would give more now that macros and comments are gone. */
    if (replacements)
        string_list_add(command,
                        launch->compiler.family == COMPILER_CLANG ? "-Qunused-arguments" : "-w");
    if (invocation->stage == STAGE_LINK && !add_link_flags(launch, command, error))
        return false;
    return compiler_fit_arguments(command, program_words, error);
}
