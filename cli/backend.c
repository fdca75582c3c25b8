#include "cli/backend.h"

#include "cli/messages.h"
#include "cli/report.h"
#include "cli/stop_request.h"
#include "engine/base/units.h"
#include "engine/record/perf_attach.h"

#define QUOTED(word) #word
#define TEXT_OF(number) QUOTED(number)

const Option backend_options[] = {
    {"backend", OPTION_CHOICE, "pt|sample",
     "Profile any binary without hooks: by Intel Processor Trace, or by sampling"},
    {"frequency", OPTION_COUNT, "HZ",
     "When sampling: samples a second of CPU time; else 3000, falling to 1000"},
    {"stack-kb", OPTION_COUNT, "KB", "When sampling: how much stack is unwound, up to 63",
     TEXT_OF(PERF_USUAL_STACK_KB)},
    {"perf-mb", OPTION_COUNT, "MB", "When sampling: disk budget of the samples; 0 is unlimited",
     TEXT_OF(PERF_USUAL_BUDGET_MB)},
    {0},
};

bool backend_is_chosen(const Arguments *arguments)
{
    return argument_given(arguments, "backend");
}

PerfOptions backend_from(const Arguments *arguments)
{
    bool is_pt = string_equal(argument_text(arguments, "backend"), "pt");
    return (PerfOptions){.backend = is_pt ? BACKEND_PT : BACKEND_SAMPLE,
                         .frequency = argument_count(arguments, "frequency"),
                         .stack_kb = argument_count(arguments, "stack-kb"),
                         .budget_mb = argument_count(arguments, "perf-mb")};
}

static bool is_in(const Option *table, const Option *option)
{
    while (table->name && table != option)
        table++;
    return table->name != NULL;
}

/* Any other option is taken to steer the runtime, so that a new one is refused, not ignored. */
static bool works_without_hooks(const Option *option)
{
    static const char *const names[] = {"dir", "timeout", "repeat", "from", "to", "thread"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_equal(option->name, names[i]))
            return true;
    return is_in(backend_options, option) || is_in(report_options, option);
}

bool backend_check(const Arguments *arguments, Error *error)
{
    const char *backend = argument_text(arguments, "backend");
    ARRAY_EACH(given, &arguments->given) {
        const char *name = given->option->name;
        if (backend && !works_without_hooks(given->option)) {
            error_set(error, ERROR_USAGE, "--%s does not apply to --backend %s", name, backend);
            return error_hint(error, "leave one of them out");
        }
        if (is_in(backend_options + 1, given->option) && !string_equal(backend, "sample"))
            return error_set(error, ERROR_USAGE, "--%s needs --backend sample", name);
    }
    PerfOptions options = backend_from(arguments);
    if (argument_given(arguments, "frequency") && !options.frequency)
        options.frequency = UINT64_MAX;
    return perf_options_check(&options, error);
}

static bool parse_pid(const char *typed, pid_t *pid, Error *error)
{
    uint64_t number = 0;
    bool ok = typed && parse_count(typed, &number) && number > 0 && number <= INT32_MAX;
    *pid = (pid_t)number;
    if (ok)
        return true;
    error_set(error, ERROR_USAGE, "--backend needs the id of a process");
    return error_hint(error, "find it with `ps` or `pgrep`");
}

typedef struct {
    pid_t pid;
    bool is_announced;
    int signal; /* that ended the recording */
} Watch;

/* The signal is taken, so that only a second one cancels the import. */
static bool keep_recording(void *context, uint64_t passed_ns, uint64_t timeout_ns)
{
    (void)passed_ns;
    Watch *watch = context;
    if (!watch->is_announced && !timeout_ns)
        say("recording process %d until it ends; Ctrl-C stops and reports", (int)watch->pid);
    watch->is_announced = true;
    watch->signal = stop_request_take();
    return !watch->signal;
}

int backend_attach(const Arguments *arguments, const char *pid)
{
    PerfAttachment attachment = {.perf = backend_from(arguments),
                                 .folder = argument_text(arguments, "dir"),
                                 .timeout_ns = argument_duration(arguments, "timeout")};
    Error error;
    if (!backend_check(arguments, &error) || !parse_pid(pid, &attachment.pid, &error) ||
        !report_check(arguments, &error))
        return say_error(&error);
    Watch watch = {attachment.pid};
    ProgressLine line;
    StopRequest stop;
    const Progress *importing = stop_request_watch(&stop, progress_line_start(&line, "unwinding"));
    bool ok = perf_attach(&attachment, &(Progress){keep_recording, &watch}, importing, &error);
    progress_line_clear(&line);
    stop_request_unwatch(&stop);
    if (!ok || !report_print(arguments, attachment.folder, &error))
        return say_error(&error);
    return watch.signal && watch.signal != SIGINT ? 128 + watch.signal : EXIT_SUCCESS;
}
