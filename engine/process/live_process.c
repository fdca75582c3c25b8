#include "engine/process/live_process.h"

#include "engine/base/files.h"
#include "engine/base/units.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_COMMAND = 8 << 20
};

bool live_process_parse(const char *text, pid_t *pid, Error *error)
{
    uint64_t number;
    if (!parse_count(text, &number) || number == 0 || number > INT32_MAX) {
        error_set(error, ERROR_USAGE, "'%s' is not a process id", text);
        return error_hint(error, "`pgrep NAME` finds one");
    }
    *pid = (pid_t)number;
    return true;
}

bool live_process_check(pid_t pid, Error *error)
{
    char *path = string_format("/proc/%d", (int)pid);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    free(path);
    if (!exists) {
        error_set(error, ERROR_NOT_FOUND, "there is no process %d", (int)pid);
        return error_hint(error, "`pgrep NAME` finds a program's id");
    }
    if (status.st_uid != geteuid()) {
        error_set(error, ERROR_UNSUPPORTED, "process %d belongs to another user", (int)pid);
        return error_hint(error, "run callsight as that user");
    }
    return true;
}

char *live_process_command(pid_t pid)
{
    char *path = string_format("/proc/%d/cmdline", (int)pid);
    Text words = {0}, line = {0};
    file_read(path, MAX_COMMAND, &words, NULL);
    text_add(&line, "");
    for (size_t at = 0; at < words.length; at += strlen(words.data + at) + 1) {
        text_add(&line, at ? " " : "");
        text_add_shell_word(&line, words.data + at);
    }
    text_free(&words);
    free(path);
    return text_take(&line);
}
