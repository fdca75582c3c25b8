#include "engine/compile/assembler/assembler.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/compile/assembler/entry_room.h"
#include "engine/compile/assembler/tail_calls.h"
#include "engine/compile/cache.h"
#include "engine/process/tool.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLANG_ASSEMBLES "-xassembler"

/* Clang goes on assembling for itself, since GNU as may not know all that it writes. It would
 * warn of its own .file directives. */
static bool add_real_assembler(const Compiler *compiler, Text *script, Error *error)
{
    StringList command = string_list_copy(&compiler->command);
    bool ok = true;
    if (compiler->family == COMPILER_CLANG) {
        string_list_split(&command, "-Qunused-arguments -Wa,--no-warn -c " CLANG_ASSEMBLES, " ");
    } else {
        ToolResult result;
        string_list_add(&command, "-print-prog-name=as");
        ok = tool_run(&(ToolCall){.argv = command.items}, &result, error);
        string_list_free(&command);
        string_list_split(&command, text_string(&result.output), "\n");
        tool_result_free(&result);
    }
    ARRAY_EACH(word, &command) {
        text_add_char(script, ' ');
        text_add_shell_word(script, *word);
    }
    string_list_free(&command);
    return ok;
}

/* The script appears whole and executable, or not at all. */
static bool write_script(const Compiler *compiler, const char *self, const char *path, Error *error)
{
    char *draft = string_format("%s.%d", path, (int)getpid());
    Text script = {0};
    text_add(&script, "#!/bin/sh\nexec ");
    text_add_shell_word(&script, self);
    text_add(&script, " assemble --");
    bool ok = add_real_assembler(compiler, &script, error);
    text_add(&script, " -- \"$@\"\n");
    ok = ok && file_write(draft, script.data, script.length, error) &&
         ((chmod(draft, 0700) == 0 && rename(draft, path) == 0) ||
          error_from_errno(error, "cannot create %s", path));
    text_free(&script);
    free(draft);
    return ok;
}

/* The folder's name changes with this program, so that ccache keeps nothing of another's. */
static bool add_stand_in(const Compiler *compiler, StringList *command, Error *error)
{
    char *cache = cache_folder(error), *self = path_of_self();
    struct stat status;
    bool ok = cache && self && stat(self, &status) == 0;
    if (cache && !ok)
        error_from_errno(error, "cannot find callsight's own file");
    if (ok) {
        uint64_t hash = hash_bytes(hash_string(compiler->identity, self), &status.st_mtime,
                                   sizeof status.st_mtime);
        char *folder = string_format("%s/assembler-%016" PRIx64, cache, hash);
        char *script = path_join(folder, "as");
        ok = path_exists(script) ||
             (folder_create(folder, error) && write_script(compiler, self, script, error));
        string_list_addf(command, "-B%s/", folder);
        free(script);
        free(folder);
    }
    free(self);
    free(cache);
    return ok;
}

static bool would_make_tail_calls(const Invocation *invocation, CompilerFamily family)
{
    bool is_optimised = family == COMPILER_GCC && invocation_has(invocation, "-flto*");
    ARRAY_EACH(word, &invocation->words)
        if (word->role == WORD_OPTION && string_starts_with(word->text, "-O"))
            is_optimised =
                !word_is_among(word->text, family == COMPILER_GCC ? "-O0 -Og -O -O1" : "-O0");
    return is_optimised && !invocation_has(invocation, "-fno-optimize-sibling-calls");
}

static bool can_stand_in(const Compiler *compiler, const Invocation *invocation)
{
    if (!compiler->takes_our_assembler || invocation->stage < STAGE_OBJECT)
        return false;
    if (compiler->family == COMPILER_GCC)
        return invocation->source_count > 0 || invocation_has(invocation, "-flto*");
    return invocation->source_count > 0 &&
           !invocation_has(
               invocation,
               "-flto* -emit-llvm -gsplit-dwarf* -fno-integrated-as -no-integrated-as -masm=intel");
}

/* GCC would call its binary exit hook before a tail call, and GCC 12 crashes on a coroutine's under
 * source hooks. Both compilers would turn recursion into a loop before they add binary hooks. A
 * user who asks for tail calls by name gets the compiler's own. */
bool assembler_add_flags(const Compiler *compiler, const Invocation *invocation,
                         bool has_binary_hooks, StringList *command, Error *error)
{
    if (invocation_has(invocation, "-foptimize-sibling-calls"))
        return true;
    bool is_gcc = compiler->family == COMPILER_GCC;
    bool stands_in =
        would_make_tail_calls(invocation, compiler->family) && can_stand_in(compiler, invocation);
    bool may_have_coroutines = invocation_has(invocation, "-fcoroutines -std=c++2* -std=gnu++2*");
    if (is_gcc ? has_binary_hooks || may_have_coroutines : has_binary_hooks && stands_in)
        string_list_add(command, "-fno-optimize-sibling-calls");
    if (stands_in && !is_gcc)
        string_list_add(command, "-fno-integrated-as");
    return !stands_in || add_stand_in(compiler, command, error);
}

static bool put_on_stdin(const Text *text, Error *error)
{
    int fd = memfd_create("callsight-assembly", MFD_CLOEXEC);
    bool ok = fd >= 0 && pwrite(fd, text->data, text->length, 0) == (ssize_t)text->length &&
              dup2(fd, STDIN_FILENO) >= 0;
    return ok || error_from_errno(error, "cannot pass on the assembly");
}

/* The arguments are meant for GNU as. Clang knows its target and its debug format already. */
static void add_clang_arguments(char *const *words, size_t count, StringList *command)
{
    for (size_t i = 0; i < count; i++) {
        if (word_is_among(words[i], "-o -I") && i + 1 < count) {
            string_list_add(command, words[i]);
            string_list_add(command, words[++i]);
        } else if (string_equal(words[i], "--debug-prefix-map") && i + 1 < count) {
            string_list_addf(command, "-fdebug-prefix-map=%s", words[++i]);
        } else if (!word_is_among(words[i], "--64 -g* --gdwarf*")) {
            string_list_addf(command, "-Wa,%s", words[i]);
        }
    }
}

static bool apply_pass(bool (*pass)(const char *text, Text *result), Text *text)
{
    Text changed = {0};
    bool is_changed = pass(text_string(text), &changed);
    text_free(is_changed ? text : &changed);
    if (is_changed)
        *text = changed;
    return is_changed;
}

bool assembler_prepare(const StringList *words, StringList *command, Error *error)
{
    size_t first = 0, end = words->count;
    for (; first < end && !string_equal(words->items[first], "--"); first++)
        string_list_add(command, words->items[first]);
    if (command->count == 0 || ++first >= end)
        return error_set(error, ERROR_USAGE,
                         "only a compiler under `callsight cc` runs this command");
    /* The input comes last, but for a newer Clang's debug format. With -pipe there is none. */
    while (end > first + 2 && string_starts_with(words->items[end - 1], "-g") &&
           !string_equal(words->items[end - 2], "-o"))
        end--;
    const char *input = "-";
    if (!string_equal(words->items[end - 2], "-o"))
        input = words->items[--end];
    if (string_equal(*ARRAY_LAST(command), CLANG_ASSEMBLES))
        add_clang_arguments(words->items + first, end - first, command);
    else
        for (size_t i = first; i < end; i++)
            string_list_add(command, words->items[i]);

    Text text = {0};
    bool is_piped = string_equal(input, "-");
    bool ok = file_read(is_piped ? "/dev/stdin" : input, SIZE_MAX / 2, &text, error);
    bool is_changed = ok && apply_pass(tail_calls_restore, &text);
    is_changed |= ok && apply_pass(entry_rooms_add, &text);
    ok = ok && (!(is_changed || is_piped) || put_on_stdin(&text, error));
    string_list_add(command, is_changed ? "-" : input);
    text_free(&text);
    return ok;
}
