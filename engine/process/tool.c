#include "engine/process/tool.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void read_back(int fd, Text *text)
{
    char block[16384];
    ssize_t size;
    text_add(text, "");
    while ((size = pread(fd, block, sizeof block, (off_t)text->length)) > 0)
        text_add_bytes(text, block, (size_t)size);
}

static bool spawn_and_wait(const ToolCall *call, const int streams[3], int *status, Error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (call->folder)
        posix_spawn_file_actions_addchdir_np(&actions, call->folder);
    pid_t pid;
    int problem = posix_spawnp(&pid, call->argv[0], &actions, NULL, call->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (problem) {
        errno = problem;
        return error_from_errno(error, "cannot run %s", call->argv[0]);
    }
    int wait_status;
    while (waitpid(pid, &wait_status, 0) < 0)
        if (errno != EINTR)
            return error_from_errno(error, "cannot wait for %s", call->argv[0]);
    *status = exit_status_of(wait_status);
    return true;
}

/* The three streams are files in memory: unlike pipes they cannot fill up and deadlock. */
bool tool_run(const ToolCall *call, ToolResult *result, Error *error)
{
    *result = (ToolResult){.status = 127};
    int streams[3];
    bool ok = true;
    for (int i = 0; i < 3; i++) {
        streams[i] = memfd_create("callsight-tool", MFD_CLOEXEC);
        ok = ok && streams[i] >= 0;
    }
    if (ok && call->input)
        ok = pwrite(streams[0], text_string(call->input), call->input->length, 0) ==
             (ssize_t)call->input->length;
    if (ok)
        ok = spawn_and_wait(call, streams, &result->status, error);
    else
        error_from_errno(error, "cannot run %s", call->argv[0]);
    read_back(streams[1], &result->output);
    read_back(streams[2], &result->errors);
    for (int i = 0; i < 3; i++)
        if (streams[i] >= 0)
            close(streams[i]);
    return ok;
}

void tool_result_free(ToolResult *result)
{
    text_free(&result->output);
    text_free(&result->errors);
}
