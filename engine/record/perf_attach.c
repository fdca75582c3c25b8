#include "engine/record/perf_attach.h"

#include "engine/base/files.h"
#include "engine/base/units.h"
#include "engine/record/perf_recorder.h"
#include "engine/record/run/folder.h"
#include "engine/record/sampling/sampler.h"
#include "engine/trace/keep_names.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#define POLL_NS (20 * NS_PER_MS)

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

static bool trace_branches(const PerfAttachment *attachment, const char *folder,
                           const Progress *recording, const Progress *importing, Error *error)
{
    PerfRecorder *recorder = perf_recorder_start(attachment->pid, folder, error);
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

/* A process that has ended has no program, even before its parent has waited for it. */
static bool is_running(pid_t pid)
{
    char *tasks = string_format("/proc/%d/task", (int)pid);
    char *program = string_format("/proc/%d/exe", (int)pid);
    StringList threads = {0};
    bool runs = path_exists(program) || (folder_list(tasks, &threads, NULL) && threads.count > 1);
    string_list_free(&threads);
    free(program);
    free(tasks);
    return runs;
}

static bool take_samples(const PerfAttachment *attachment, const char *folder,
                         const Progress *recording, Error *error)
{
    SamplerOptions options = sampler_options_of_backend(&attachment->perf, folder);
    options.is_running = true;
    Sampler *sampler = sampler_create(&options, error);
    if (!sampler)
        return false;
    bool goes_on = sampler_start(sampler, attachment->pid);
    uint64_t start_ns = clock_now_ns(), timeout_ns = attachment->timeout_ns;
    for (uint64_t passed = 0; goes_on && (!timeout_ns || passed < timeout_ns);
         passed = clock_now_ns() - start_ns) {
        goes_on =
            progress_report(recording, passed, timeout_ns, NULL) && is_running(attachment->pid);
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    if (!sampler_finish(sampler, error))
        return false;
    trace_keep_names(folder, (uint32_t)attachment->pid, NULL, NULL);
    return true;
}

bool perf_attach(const PerfAttachment *attachment, const Progress *recording,
                 const Progress *importing, Error *error)
{
    if (!perf_backend_works(attachment->perf.backend, error) ||
        !check_process(attachment->pid, error))
        return false;
    RunFolder folder;
    bool ok = run_folder_open(&folder, attachment->folder, CLAIM_STAGE, error) &&
              (attachment->perf.backend == BACKEND_PT
                   ? trace_branches(attachment, folder.claim.staging, recording, importing, error)
                   : take_samples(attachment, folder.claim.staging, recording, error)) &&
              run_folder_commit(&folder, error);
    run_folder_close(&folder);
    return ok;
}
