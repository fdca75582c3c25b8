#include "engine/compile/compiler_command.h"

#include "engine/base/files.h"
#include "engine/process/tool.h"

static void split_command(StringList *words, const char *command)
{
    if (command && strchr(command, '/') && path_exists(command))
        string_list_add(words, command); /* a path with spaces */
    else if (command)
        string_list_split(words, command, " \t");
    if (!words->count)
        string_list_add(words, "cc");
}

bool compiler_command_detect(CompilerCommand *compiler, const char *command, Error *error)
{
    *compiler = (CompilerCommand){0};
    split_command(&compiler->words, command && command[0] ? command : getenv("CC"));
    StringList argv = string_list_copy(&compiler->words);
    string_list_add(&argv, "--version");
    ToolResult result;
    bool ok = tool_run(&(ToolCall){.argv = argv.items}, &result, error);
    if (ok && result.status != 0)
        ok = error_set(error, ERROR_SYSTEM, "`%s --version` exited with status %d", argv.items[0],
                       result.status);
    if (ok) {
        const char *output = text_string(&result.output);
        compiler->version = string_copy_bytes(output, strcspn(output, "\n"));
        compiler->is_clang = strcasestr(output, "clang version") || strstr(output, "LLVM");
    }
    tool_result_free(&result);
    string_list_free(&argv);
    return ok;
}

void compiler_command_free(CompilerCommand *compiler)
{
    string_list_free(&compiler->words);
    free(compiler->version);
}
