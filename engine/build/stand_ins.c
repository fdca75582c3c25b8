#include "engine/build/stand_ins.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/compile/invocation.h"
#include "engine/compile/journal.h"
#include "engine/compile/launcher.h"

#include <sys/stat.h>
#include <unistd.h>

#define COMPILER_NAMES "cc c++ gcc g++ clang clang++"
/* Of the stand-in for a compiler that is not on PATH. */
#define OWN_NAME_PREFIX "callsight_at"
/* The stand-in that takes the compiler as its first argument. */
#define ANY_COMPILER "callsight_launch"
#define SCANNER "clang-scan-deps"
/* What CMake looks for beside a compiler, as in llvm-ar, gcc-ranlib and arm-none-eabi-objcopy. */
#define COMPANION_NAMES "ar ranlib nm ld ld.lld objcopy objdump readelf addr2line"
/* In the state folder: for each stand-in, a file with the path of its compiler. */
#define STATE_ORIGINALS "originals"
#define STAND_INS "$(value " STATE_VARIABLE ")/" STATE_COMPILERS

/* A Makefile gets past the stand-ins if it sets PATH, or puts a compiler's path together, as in
 * CC = $(CROSS_COMPILE)gcc. Every GNU Make of the build expands GPATH once it has read its
 * Makefiles, which is the moment to mend both. GPATH itself comes out empty. */
static const char *const make_variables[] = {
    "GPATH=$(foreach v,CC CXX CPP LD LINK LINKER CCLD CXXLD,$(if $(callsight_escapes),"
    "$(eval override $v = " ANY_COMPILER " $$(callsight_real_$v))))"
    "$(if $(callsight_has_path),,$(eval override export PATH := $$(callsight_new_path)))",
    "callsight_has_path=$(findstring ^" STAND_INS ":,^$(value PATH))",
    "callsight_new_path=" STAND_INS ":$(PATH)",
    "callsight_program=$(if $(filter undefined,$(origin $v)),,"
    "$(filter-out @% -% " OWN_NAME_PREFIX "%,$(firstword $($v))))",
    "callsight_escapes=$(and $(filter " COMPILER_NAMES
    ",$(subst -, ,$(notdir $(callsight_program)))),"
    "$(if $(callsight_has_path),$(findstring /,$(callsight_program)),yes),"
    "$(if $(findstring " STAND_INS ",$($v)),,yes),"
    "$(eval callsight_real_$v $(if $(filter simple,$(flavor $v)),:= $$($v),= $(value $v)))yes)",
};

/* For "gcc", also gcc-12 and aarch64-linux-gnu-gcc-12. */
static bool is_tool_name(const char *name, const char *tools)
{
    char *stem = string_copy(name), *dash = strrchr(stem, '-');
    if (dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789.")])
        *dash = '\0';
    dash = strrchr(stem, '-');
    bool is_one = word_is_among(dash ? dash + 1 : stem, tools);
    free(stem);
    return is_one;
}

static bool is_compiler_name(const char *name)
{
    return is_tool_name(name, COMPILER_NAMES);
}

/* Frees the script. */
static bool install_script(const Workspace *space, const char *name, Text *script, Error *error)
{
    char *path = string_format("%s/" STATE_COMPILERS "/%s", space->state, name);
    bool ok = file_write_if_changed(path, script->data, script->length, error) &&
              (chmod(path, 0755) == 0 || error_from_errno(error, "cannot write %s", path));
    free(path);
    text_free(script);
    return ok;
}

/* The scanner of C++ modules is given a compiler's command line. It finds the system's headers by
 * the compiler's path, and has to see the macro and the headers that the launcher adds. */
static bool write_scanner_stand_in(const Workspace *space, const char *name, const char *scanner,
                                   Error *error)
{
    StringList flags = {0};
    bool ok = launcher_add_header_flags(&flags, error);
    Text script = {0};
    text_add(&script, "#!/bin/sh\nstate=");
    text_add_shell_word(&script, space->state);
    text_add(&script, "\nfor word; do\nshift\n"
                      "case $word in \"$state\"/" STATE_COMPILERS "/*)\n"
                      "read -r word <\"$state/" STATE_ORIGINALS "/${word##*/}\"\n"
                      "set -- \"$@\" \"$word\"");
    ARRAY_EACH(flag, &flags) {
        text_add_char(&script, ' ');
        text_add_shell_word(&script, *flag);
    }
    text_add(&script, " ;;\n*) set -- \"$@\" \"$word\" ;;\nesac\ndone\nexec ");
    text_add_shell_word(&script, scanner);
    text_add(&script, " \"$@\"\n");
    ok = ok && install_script(space, name, &script, error);
    text_free(&script);
    string_list_free(&flags);
    return ok;
}

static bool write_companion_stand_in(const Workspace *space, const char *name, const char *tool,
                                     Error *error)
{
    if (strstr(path_base_name(tool), SCANNER))
        return write_scanner_stand_in(space, name, tool, error);
    Text script = {0};
    text_add(&script, "#!/bin/sh\nexec ");
    text_add_shell_word(&script, tool);
    text_add(&script, " \"$@\"\n");
    return install_script(space, name, &script, error);
}

/* CMake looks for a compiler's tools in its folder, under what its name starts with. So those of
 * `folder` get stand-ins named `prefix` and their own name, unless `done` holds that. A scanner
 * has no target in its name, and also gets a stand-in that has the `target`. */
static bool stand_in_for_companions(const Workspace *space, const char *folder, const char *prefix,
                                    const char *target, StringList *done, Error *error)
{
    StringList names = {0};
    folder_list(folder, &names, NULL);
    bool ok = true;
    ARRAY_EACH(name, &names) {
        bool is_scanner = strstr(*name, SCANNER) != NULL;
        if (!ok || !(is_scanner || (*prefix && is_tool_name(*name, COMPANION_NAMES))))
            continue;
        char *own_name = string_format("%s%s%s", prefix,
                                       string_starts_with(*name, SCANNER) ? target : "", *name);
        char *tool = path_join(folder, *name);
        ok = string_list_has(done, own_name) ||
             write_companion_stand_in(space, own_name, tool, error);
        string_list_take(done, own_name);
        free(tool);
    }
    string_list_free(&names);
    return ok;
}

/* Its tools may also lie beside the file that it is a link to. */
static bool stand_in_for_tools_of(const Workspace *space, const char *compiler, const char *prefix,
                                  StringList *done, Error *error)
{
    const char *name = path_base_name(compiler), *clang = strstr(name, "clang");
    char *target = string_copy_bytes(name, clang ? (size_t)(clang - name) : 0);
    char *real = realpath(compiler, NULL);
    char *real_folder = path_folder(real ? real : compiler), *folder = path_folder(compiler);
    bool ok = stand_in_for_companions(space, real_folder, prefix, target, done, error) &&
              (string_equal(folder, real_folder) ||
               stand_in_for_companions(space, folder, prefix, target, done, error));
    free(folder);
    free(real_folder);
    free(real);
    free(target);
    return ok;
}

static bool note_original(const Workspace *space, const char *name, const char *compiler,
                          Error *error)
{
    char *path = string_format("%s/" STATE_ORIGINALS "/%s", space->state, name);
    char *line = string_format("%s\n", compiler);
    bool ok = file_write_if_changed(path, line, strlen(line), error);
    free(line);
    free(path);
    return ok;
}

/* Reports need the symbols, so nothing is stripped in place. */
static bool write_strip_stand_in(const Workspace *space, const char *folder, const char *name,
                                 Error *error)
{
    char *strip = path_join(folder, name);
    Text script = {0};
    text_add(&script, "#!/bin/sh\nfor word; do case $word in -o* | -V | --version | --help) exec ");
    text_add_shell_word(&script, strip);
    text_add(&script, " \"$@\" ;; esac; done\n");
    free(strip);
    return install_script(space, name, &script, error);
}

static void add_export(Text *script, const char *name, const char *value)
{
    text_addf(script, "export %s=", name);
    text_add_shell_word(script, value);
    text_add_char(script, '\n');
}

/* It sets the variables itself, because a build may clear its environment. Without a
 * `compiler` it runs the one that it is given. */
static bool write_stand_in(const Workspace *space, const char *name, const char *compiler,
                           Error *error)
{
    Text script = {0};
    text_add(&script, "#!/bin/sh\n");
    add_export(&script, STATE_VARIABLE, space->state);
    if (space->copy) {
        add_export(&script, COPY_VARIABLE, space->copy);
        add_export(&script, ORIGIN_VARIABLE, space->origin);
    }
    if (!getenv("CCACHE_DISABLE"))
        text_add(&script, "unset CCACHE_DISABLE\n");
    text_add(&script, "exec ");
    text_add_shell_word(&script, space->self);
    text_add(&script, " cc ");
    if (space->hooks != CONFIG_HOOKS_UNSET)
        text_addf(&script, "--hooks %s ",
                  space->hooks == CONFIG_HOOKS_SOURCE ? "source" : "binary");
    if (compiler)
        text_add_shell_word(&script, compiler);
    text_add(&script, " \"$@\"\n");
    return install_script(space, name, &script, error);
}

static bool add_stand_in_for(const Workspace *space, const char *compiler, Text *result,
                             Error *error)
{
    const char *name = path_base_name(compiler);
    char *on_path = path_find_program(name);
    char *folder = path_folder(compiler);
    char *prefix = string_format(OWN_NAME_PREFIX "%08x-", (unsigned)hash_string(HASH_SEED, folder));
    char *own_name = string_format("%s%s", prefix, name);
    StringList done = {0};
    bool is_on_path = string_equal(on_path, compiler);
    text_add(result, is_on_path ? name : own_name);
    bool ok = is_on_path || (write_stand_in(space, own_name, compiler, error) &&
                             note_original(space, own_name, compiler, error) &&
                             stand_in_for_tools_of(space, compiler, prefix, &done, error));
    string_list_free(&done);
    free(own_name);
    free(prefix);
    free(folder);
    free(on_path);
    return ok;
}

bool stand_ins_redirect(const Workspace *space, const char *text, Text *result, Error *error)
{
    static const char separators[] = " \t\r\n\"'=;(@";
    const char *start = text;
    bool ok = true;
    while (ok && *text) {
        size_t gap = strspn(text, separators), length = strcspn(text + gap, " \t\r\n\"'=;()@");
        length += gap + length == 0;
        char *word = string_copy_bytes(text + gap, length);
        text_add_bytes(result, text, gap);
        /* In $(KIT)/bin/gcc and "$KIT"/bin/gcc, the path began earlier. */
        bool starts_path = text == start || strcspn(text, " \t\r\n=;(") < gap;
        if (starts_path && word[0] == '/' && is_compiler_name(path_base_name(word)) &&
            access(word, X_OK) == 0 && !path_is_folder(word))
            ok = add_stand_in_for(space, word, result, error);
        else
            text_add(result, word);
        text += gap + length;
        free(word);
    }
    return ok;
}

static bool stand_in_for_compiler(const Workspace *space, const char *folder, const char *name,
                                  StringList *done, Error *error)
{
    char *compiler = path_join(folder, name);
    bool ok =
        write_stand_in(space, name, name, error) && note_original(space, name, compiler, error) &&
        (!is_tool_name(name, "clang++") || stand_in_for_tools_of(space, compiler, "", done, error));
    free(compiler);
    return ok;
}

static bool stand_in_for_path(const Workspace *space, const char *search, Error *error)
{
    StringList folders = {0}, done = {0};
    string_list_split(&folders, search, ":");
    bool ok = true;
    ARRAY_EACH(folder, &folders) {
        StringList names = {0};
        if (!path_within(*folder, space->state))
            folder_list(*folder, &names, NULL);
        ARRAY_EACH(name, &names) {
            bool is_strip = is_tool_name(*name, "strip");
            if (!ok || !(is_strip || is_compiler_name(*name)) || string_list_has(&done, *name))
                continue;
            string_list_add(&done, *name);
            ok = is_strip ? write_strip_stand_in(space, *folder, *name, error)
                          : stand_in_for_compiler(space, *folder, *name, &done, error);
        }
        string_list_free(&names);
    }
    string_list_free(&done);
    string_list_free(&folders);
    return ok;
}

static bool redirect_variable(const Workspace *space, const char *name, StringList *environment,
                              Error *error)
{
    const char *value = getenv(name);
    if (!value)
        return true;
    Text setting = {0};
    text_addf(&setting, "%s=", name);
    bool ok = stand_ins_redirect(space, value, &setting, error);
    string_list_take(environment, text_take(&setting));
    return ok;
}

bool stand_ins_write(const Workspace *space, StringList *environment, Error *error)
{
    const char *search = getenv("PATH");
    search = search ? search : "/usr/local/bin:/usr/bin:/bin";
    char *folder = path_join(space->state, STATE_COMPILERS);
    char *originals = path_join(space->state, STATE_ORIGINALS);
    string_list_addf(environment, "PATH=%s:%s", folder, search);
    string_list_addf(environment, STATE_VARIABLE "=%s", space->state);
    if (space->copy) {
        string_list_addf(environment, COPY_VARIABLE "=%s", space->copy);
        string_list_addf(environment, ORIGIN_VARIABLE "=%s", space->origin);
    }
    /* A ccache in front of a stand-in cannot see the selection. One behind it still works. */
    string_list_add(environment, "CCACHE_DISABLE=1");
    /* Plain lines in English, in which the first error can be found. */
    string_list_split(environment, "TERM=dumb LANGUAGE=en MAKELEVEL", " ");
    for (size_t i = 0; i < COUNT_OF(make_variables); i++)
        string_list_add(environment, make_variables[i]);
    bool ok = folder_create(folder, error) && folder_create(originals, error) &&
              stand_in_for_path(space, search, error) &&
              write_stand_in(space, ANY_COMPILER, NULL, error) &&
              redirect_variable(space, "CC", environment, error) &&
              redirect_variable(space, "CXX", environment, error);
    free(originals);
    free(folder);
    return ok;
}
