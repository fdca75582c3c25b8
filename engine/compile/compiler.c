#include "engine/compile/compiler.h"

#include "engine/base/files.h"
#include "engine/base/hash.h"
#include "engine/compile/cache.h"
#include "engine/process/tool.h"

#include <inttypes.h>
#include <sys/stat.h>

/* Preprocessed, this leaves the lines that parse_answer reads. */
static const char question[] =
    "#if __clang_major__ >= 10 || __GNUC__ >= 8\n"
    "file-prefix-map\n"
    "#endif\n"
    "#if defined __x86_64__ && defined __LP64__ && !defined __code_model_large__\n"
    "#if !defined __clang__ || __clang_major__ >= 11\n"
    "our-assembler\n"
    "#endif\n"
    "#endif\n"
    "#if defined __clang__\n"
    "family-clang\n"
    "#if __clang_major__ >= 6\n"
    "binary-hooks\n"
    "#endif\n"
    "#elif defined __GNUC__\n"
    "family-gcc\n"
    "#if __GNUC__ >= 9 && defined __x86_64__ && defined __LP64__ && !defined __code_model_large__\n"
    "binary-hooks\n"
    "#endif\n"
    "#endif\n";

static uint64_t identity_of(const char *path, const StringList *command)
{
    struct stat status = {0};
    stat(path, &status);
    uint64_t facts[] = {(uint64_t)status.st_size, (uint64_t)status.st_mtime, status.st_ino};
    uint64_t hash = hash_bytes(hash_string(HASH_SEED, question), facts, sizeof facts);
    hash = hash_string(hash, path);
    for (size_t i = 1; i < command->count; i++)
        hash = hash_string(hash, command->items[i]);
    /* A link to ccache stands for whichever compiler comes next on PATH. */
    const char *search = getenv("PATH");
    return strstr(path, "ccache") && search ? hash_string(hash, search) : hash;
}

/* The verbose output lists them indented. Its headings are translated, so they are not read. */
static void add_system_folders(const char *verbose_output, Text *answer)
{
    StringList lines = {0};
    string_list_split(&lines, verbose_output, "\n");
    ARRAY_EACH(line, &lines) {
        if (!string_starts_with(*line, " /") || !path_is_folder(*line + 1))
            continue;
        char *real = realpath(*line + 1, NULL);
        text_addf(answer, "%s\n%s\n", *line + 1, real ? real : "");
        free(real);
    }
    string_list_free(&lines);
}

static bool ask(const Compiler *compiler, Text *answer, Error *error)
{
    const char *program = compiler->command.items[0];
    StringList command = {0};
    /* The include paths of the user's environment are not system folders. */
    string_list_split(&command, "env -u CPATH -u C_INCLUDE_PATH -u CPLUS_INCLUDE_PATH", " ");
    string_list_add_all(&command, &compiler->command);
    string_list_split(&command, "-E -P -v -x", " ");
    string_list_add(&command, strstr(path_base_name(program), "++") ? "c++" : "c");
    string_list_add(&command, "-");
    Text input = {0};
    text_add(&input, question);
    ToolResult result;
    ToolCall call = {.argv = command.items, .input = &input};
    bool ok = tool_run(&call, &result, error);
    if (ok && (result.status != 0 || !strstr(text_string(&result.output), "family-"))) {
        error_set(error, ERROR_UNSUPPORTED, "%s does not answer as GCC or Clang would", program);
        ok = error_hint(error, "name one of them, as in `callsight cc gcc -c main.c`");
    }
    text_addf(answer, "%s\n", text_string(&result.output));
    add_system_folders(text_string(&result.errors), answer);
    tool_result_free(&result);
    text_free(&input);
    string_list_free(&command);
    return ok;
}

static void parse_answer(Compiler *compiler, const char *answer)
{
    StringList lines = {0};
    string_list_split(&lines, answer, "\n");
    compiler->family = string_list_has(&lines, "family-clang") ? COMPILER_CLANG : COMPILER_GCC;
    compiler->maps_file_macro = string_list_has(&lines, "file-prefix-map");
    compiler->takes_our_assembler = string_list_has(&lines, "our-assembler");
    compiler->has_binary_hooks = string_list_has(&lines, "binary-hooks");
    ARRAY_EACH(line, &lines)
        if (**line == '/')
            string_list_add_once(&compiler->system_folders, *line);
    string_list_free(&lines);
}

bool compiler_probe(Compiler *compiler, const char *program, const StringList *target_flags,
                    Error *error)
{
    *compiler = (Compiler){0};
    char *path = path_find_program(program);
    if (!path) {
        error_set(error, ERROR_NOT_FOUND, "cannot find the compiler '%s'", program);
        return error_hint(error, "install it, or give its whole path");
    }
    string_list_take(&compiler->command, path);
    for (size_t i = 0; target_flags && i < target_flags->count; i++)
        string_list_add(&compiler->command, target_flags->items[i]);
    compiler->identity = identity_of(path, &compiler->command);

    char *folder = cache_folder(NULL);
    char *kept =
        folder ? string_format("%s/compiler-%016" PRIx64, folder, compiler->identity) : NULL;
    Text answer = {0};
    bool ok = kept && file_read(kept, 1 << 20, &answer, NULL) && answer.length;
    if (!ok && (ok = ask(compiler, &answer, error)) && kept)
        file_write(kept, answer.data, answer.length, NULL);
    if (ok)
        parse_answer(compiler, text_string(&answer));
    text_free(&answer);
    free(kept);
    free(folder);
    return ok;
}

void compiler_free(Compiler *compiler)
{
    string_list_free(&compiler->command);
    string_list_free(&compiler->system_folders);
}
