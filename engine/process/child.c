#include "engine/process/child.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_UNKNOWN = 127
};

bool child_start(const ChildOptions *options, pid_t *pid, Error *error)
{
    const int streams[] = {options->input, options->output, options->errors};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = STDIN_FILENO; i <= STDERR_FILENO; i++)
        if (streams[i] > 0)
            posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (options->folder)
        posix_spawn_file_actions_addchdir_np(&actions, options->folder);
    int problem = posix_spawnp(pid, options->argv[0], &actions, NULL, options->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = problem;
    return !problem || error_from_errno(error, "cannot run %s", options->argv[0]);
}

int child_wait(pid_t pid)
{
    int status;
    return TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid ? exit_status_of(status)
                                                               : STATUS_UNKNOWN;
}

bool child_run(const ChildOptions *options, int *status, Error *error)
{
    pid_t pid;
    if (!child_start(options, &pid, error))
        return false;
    *status = child_wait(pid);
    return true;
}

int exit_status_of(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
