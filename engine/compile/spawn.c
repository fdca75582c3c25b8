/* Starting the compiler. Unlike a tool (engine/process/child.h), it keeps our stdin and stdout. */
#include "engine/compile/launch.h"

#include "engine/base/files.h"
#include "engine/process/child.h"

#include <sys/mman.h>
#include <unistd.h>

/* Linux always allows 128 KB for the arguments and the environment together. */
enum {
    MAX_COMMAND_BYTES = 96 << 10
};

static void add_response_word(Text *text, const char *word)
{
    text_add_char(text, '"');
    for (; *word; word++) {
        if (*word == '"' || *word == '\\')
            text_add_char(text, '\\');
        text_add_char(text, *word);
    }
    text_add(text, "\"\n");
}

/* The file is in memory and stays open across exec, so nobody has to remove it. */
bool compiler_fit_arguments(StringList *command, size_t program_words, Error *error)
{
    size_t size = 0;
    ARRAY_EACH(word, command)
        size += strlen(*word) + 1 + sizeof *word;
    if (size <= MAX_COMMAND_BYTES)
        return true;
    Text text = {0};
    for (size_t i = program_words; i < command->count; i++) {
        add_response_word(&text, command->items[i]);
        free(command->items[i]);
    }
    command->count = program_words;
    int fd = memfd_create("callsight-arguments", 0);
    bool ok = fd >= 0 && write(fd, text.data, text.length) == (ssize_t)text.length;
    string_list_addf(command, "@/proc/self/fd/%d", fd);
    text_free(&text);
    return ok || error_from_errno(error, "cannot write a response file");
}

bool compiler_run(const StringList *command, Text *diagnostics, int *status, Error *error)
{
    int fd = diagnostics ? memfd_create("callsight-diagnostics", MFD_CLOEXEC) : -1;
    bool ok = child_run(&(ChildOptions){command->items, .errors = MAX(fd, 0)}, status, error);
    if (fd >= 0) {
        char *path = string_format("/proc/self/fd/%d", fd);
        file_read(path, SIZE_MAX / 2, diagnostics, NULL);
        free(path);
        close(fd);
    }
    return ok;
}
