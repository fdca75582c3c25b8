#include "engine/record/perf_attach.h"

#include "engine/base/files.h"
#include "engine/record/perf_recorder.h"
#include "engine/record/run/folder.h"

#include <errno.h>
#include <signal.h>

enum {
    MAX_COMMAND_LINE = 64 << 10
};

static bool check_process(pid_t pid, Error *error)
{
    if (kill(pid, 0) == 0)
        return true;
    if (errno == ESRCH) {
        error_set(error, ERROR_NOT_FOUND, "there is no process %d", (int)pid);
        return error_hint(error, "find its id with `ps` or `pgrep`");
    }
    error_set(error, ERROR_UNSUPPORTED, "permission denied: process %d is another user's",
              (int)pid);
    return error_hint(error, "run callsight as that user");
}

static char *command_of(pid_t pid)
{
    char *path = string_format("/proc/%d/cmdline", (int)pid);
    Text words = {0}, command = {0};
    bool is_known = file_read(path, MAX_COMMAND_LINE, &words, NULL);
    for (size_t at = 0; is_known && at < words.length; at += strlen(words.data + at) + 1) {
        text_add(&command, at ? " " : "");
        text_add_shell_word(&command, words.data + at);
    }
    if (!command.length)
        text_addf(&command, "process %d", (int)pid);
    text_free(&words);
    free(path);
    return text_take(&command);
}

static bool record(const PerfAttachment *attachment, const char *folder, const Progress *recording,
                   const Progress *importing, Error *error)
{
    PerfRecorder *recorder = perf_recorder_start(&attachment->perf, attachment->pid, folder, error);
    if (!recorder)
        return false;
    char *command = command_of(attachment->pid);
    /* Stopping perf takes the snapshot of a branch trace. */
    perf_recorder_wait(recorder, attachment->timeout_ns, recording);
    bool ok = perf_recorder_finish(recorder, command, importing, error);
    perf_recorder_free(recorder);
    free(command);
    return ok;
}

bool perf_attach(const PerfAttachment *attachment, const Progress *recording,
                 const Progress *importing, Error *error)
{
    if (!perf_backend_works(attachment->perf.backend, error) ||
        !check_process(attachment->pid, error))
        return false;
    RunFolder folder;
    bool ok = run_folder_open(&folder, attachment->folder, CLAIM_STAGE, error) &&
              record(attachment, folder.claim.staging, recording, importing, error) &&
              run_folder_commit(&folder, error);
    run_folder_close(&folder);
    return ok;
}
