#include "engine/record/perf_recorder.h"

#include "engine/base/private_files.h"
#include "engine/base/units.h"
#include "engine/import/import.h"
#include "engine/import/perf_data.h"
#include "engine/process/job.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define PATIENCE_NS (60 * NS_PER_S)

enum {
    MAX_PRINTED = 16 << 10
};

/* perf opens the file and the pipes through /proc, so nothing is left behind if we are killed. */
struct PerfRecorder {
    char *folder;
    Job *job;
    int data, commands[2], answers[2];
    Text printed;
};

static void keep_output(void *context, const char *bytes, size_t length)
{
    Text *printed = &((PerfRecorder *)context)->printed;
    if (printed->length < MAX_PRINTED)
        text_add_bytes(printed, bytes, length);
}

/* False if perf ends, or does not answer. */
static bool command_perf(PerfRecorder *recorder, const char *command)
{
    if (write(recorder->commands[1], command, strlen(command)) < 0)
        return false;
    uint64_t deadline = clock_now_ns() + PATIENCE_NS;
    char answer[16];
    while (read(recorder->answers[0], answer, sizeof answer) <= 0) {
        if (job_poll(recorder->job) || clock_now_ns() > deadline)
            return false;
        struct pollfd sources[] = {{recorder->answers[0], POLLIN},
                                   {job_descriptor(recorder->job), POLLIN}};
        poll(sources, COUNT_OF(sources), -1);
    }
    return true;
}

static bool explain_failure(const PerfRecorder *recorder, Error *error)
{
    char *complaint = perf_complaint(text_string(&recorder->printed));
    error_set(error, ERROR_SYSTEM, "perf record failed: %s", complaint);
    free(complaint);
    return error_hint(error, "try --backend sample");
}

static bool start_perf(PerfRecorder *recorder, pid_t pid, Error *error)
{
    char *data = path_of_descriptor(recorder->data);
    char *commands = path_of_descriptor(recorder->commands[0]);
    char *answers = path_of_descriptor(recorder->answers[1]);
    StringList argv = {0};
    /* The file is read at once, so build ids would only cost time and fill ~/.debug. */
    string_list_split(&argv, "perf record --no-buildid --no-buildid-cache --no-bpf-event", " ");
    perf_add_record_arguments(PMU_FOLDER, &argv);
    string_list_addf(&argv, "--pid=%d", (int)pid);
    string_list_addf(&argv, "--output=%s", data);
    string_list_addf(&argv, "--control=fifo:%s,%s", commands, answers);
    JobOptions job = {.argv = argv.items,
                      .streams = JOB_CAPTURED,
                      .grace_ns = PATIENCE_NS,
                      .context = recorder,
                      .on_output = keep_output};
    recorder->job = job_start(&job, error);
    string_list_free(&argv);
    free(data);
    free(commands);
    free(answers);
    return recorder->job && (command_perf(recorder, "ping\n") || explain_failure(recorder, error));
}

PerfRecorder *perf_recorder_start(pid_t pid, const char *folder, Error *error)
{
    PerfRecorder *recorder = NEW(PerfRecorder);
    *recorder = (PerfRecorder){.folder = string_copy(folder),
                               .data = unnamed_file_create(folder, error),
                               .commands = {-1, -1},
                               .answers = {-1, -1}};
    bool has_pipes = pipe2(recorder->commands, O_CLOEXEC) == 0 &&
                     pipe2(recorder->answers, O_CLOEXEC | O_NONBLOCK) == 0;
    if (!has_pipes)
        error_from_errno(error, "cannot run perf");
    if (has_pipes && recorder->data >= 0 && start_perf(recorder, pid, error))
        return recorder;
    perf_recorder_free(recorder);
    return NULL;
}

void perf_recorder_wait(PerfRecorder *recorder, uint64_t timeout_ns, const Progress *progress)
{
    uint64_t start = clock_now_ns();
    while (!job_poll(recorder->job)) {
        uint64_t passed = clock_now_ns() - start;
        if ((timeout_ns && passed >= timeout_ns) ||
            !progress_report(progress, passed, timeout_ns, NULL))
            return;
        poll(&(struct pollfd){job_descriptor(recorder->job), POLLIN}, 1, -1);
    }
}

void perf_recorder_snapshot(PerfRecorder *recorder)
{
    command_perf(recorder, "snapshot\n");
}

static bool stop_perf(PerfRecorder *recorder, Error *error)
{
    command_perf(recorder, "stop\n");
    perf_recorder_wait(recorder, PATIENCE_NS, NULL);
    return (job_poll(recorder->job) && job_result(recorder->job)->status == 0) ||
           explain_failure(recorder, error);
}

bool perf_recorder_finish(PerfRecorder *recorder, const char *command, const Progress *progress,
                          Error *error)
{
    if (!stop_perf(recorder, error))
        return false;
    ImportOptions options = {
        .folder = recorder->folder, .name = "the recording", .command = command};
    char *data = path_of_descriptor(recorder->data);
    ImportResult result;
    bool ok = import_file(data, &options, progress, &result, error);
    if (result.was_empty) {
        error_set(error, ERROR_BAD_INPUT, "no branch of %s was traced", command);
        error_hint(error, "check that it runs while it is watched");
    }
    import_result_free(&result);
    free(data);
    return ok;
}

void perf_recorder_free(PerfRecorder *recorder)
{
    if (!recorder)
        return;
    job_free(recorder->job);
    const int owned[] = {recorder->data, recorder->commands[0], recorder->commands[1],
                         recorder->answers[0], recorder->answers[1]};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        if (owned[i] >= 0)
            close(owned[i]);
    text_free(&recorder->printed);
    free(recorder->folder);
    free(recorder);
}
