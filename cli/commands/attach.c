/* callsight attach: records a process that is already running, or lists those that wait for it. */
#include "engine/record/attach.h"
#include "cli/backend.h"
#include "cli/messages.h"
#include "cli/report.h"
#include "cli/stop_request.h"
#include "engine/base/utf8.h"
#include "engine/config/config.h"
#include "engine/process/live_process.h"
#include "tui/browser/app.h"
#include "tui/term/glyphs.h"

#include <unistd.h>

static const Option attach_options[] = {
    {"dir", OPTION_PATH, "DIR", "Where the trace goes", "traces"},
    {"timeout", OPTION_DURATION, "SECONDS", "Record for this long, then print the report"},
    {"overhead", OPTION_TEXT, "PCT|off",
     "What timing may cost, else 10%; functions that cost more are only counted"},
    {"time", OPTION_TEXT, "FUNC", "Time every call of this function; may be repeated"},
    {0},
};

static int list_programs(void)
{
    Attachables programs = attachables_list();
    if (programs.count)
        printf("%8s  %-8s %-9s %s\n", "pid", "mode", "state", "command");
    else
        say("no program is waiting; start an instrumented one with TRACE_ENABLE=demand");
    ARRAY_EACH(program, &programs) {
        Text command = {0};
        text_add_printable(&command, program->command, strlen(program->command));
        printf("%8d  %-8s %-9s %s\n", (int)program->pid, program->mode,
               program->has_viewer ? "attached" : "waiting", text_string(&command));
        text_free(&command);
    }
    attachables_free(&programs);
    return EXIT_SUCCESS;
}

static bool wants_report(const Arguments *arguments)
{
    for (const Option *option = report_options; option->name; option++)
        if (argument_given(arguments, option->name) && strcmp(option->name, "filter") != 0)
            return true;
    return argument_given(arguments, "timeout") || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
}

static int watch_in_browser(const Arguments *arguments, pid_t pid, const Capture *capture)
{
    const char *no_color = getenv("NO_COLOR");
    BrowserOptions options = {.replay =
                                  replay_options_from(arguments, argument_text(arguments, "dir")),
                              .symbols = symbol_options_from(arguments),
                              .filter = argument_text(arguments, "filter"),
                              .pane = "overview",
                              .colors = no_color && *no_color ? 0 : 256,
                              .attach_pid = pid,
                              .attach_capture = capture};
    bool is_utf8 = glyphs_use_locale();
    Error error;
    int ending_signal = 0;
    Browser *browser = browser_create(&options, &error);
    if (!browser)
        return say_error(&error);
    bool ok = browser_run(browser, &(InputList){0}, is_utf8, &ending_signal, &error);
    say_warnings(browser_warnings(browser));
    browser_destroy(browser);
    return !ok ? say_error(&error) : ending_signal ? 128 + ending_signal : EXIT_SUCCESS;
}

static int record_and_report(const Arguments *arguments, pid_t pid, const Capture *capture)
{
    AttachOptions options = {pid, argument_text(arguments, "dir"),
                             argument_duration(arguments, "timeout"), .capture = capture,
                             .config = CONFIG_FILE_NAME};
    if (!options.timeout_ns)
        say("recording process %d until Ctrl-C", (int)pid);
    StopRequest stop;
    Error error;
    bool program_ended;
    bool ok = attach_record(&options, stop_request_watch(&stop, NULL), &program_ended, &error);
    int received = stop_request_take();
    stop_request_unwatch(&stop);
    if (ok && program_ended)
        say("process %d ended", (int)pid);
    if (!ok || !report_print(arguments, options.folder, &error))
        return say_error(&error);
    return received && received != SIGINT ? 128 + received : EXIT_SUCCESS;
}

static bool capture_from_arguments(Capture *capture, const Arguments *arguments, Error *error)
{
    ARRAY_EACH(given, &arguments->given)
        for (CaptureSetting setting = CAPTURE_OVERHEAD; setting <= CAPTURE_TIME; setting++)
            if (string_equal(given->option->name, capture_rows[setting].option) &&
                !capture_set(capture, setting, given->value, error))
                return false;
    return true;
}

static int attach(const Arguments *arguments)
{
    const char *operand = argument_operand(arguments, 0, NULL);
    if (backend_is_chosen(arguments))
        return backend_attach(arguments, operand);
    SymbolOptions symbols = symbol_options_from(arguments);
    Error error;
    pid_t pid;
    if (!backend_check(arguments, &error))
        return say_error(&error);
    if (!operand && !arguments->given.count)
        return list_programs();
    if (!operand || !*argument_text(arguments, "dir")) {
        say(operand ? "--dir needs the name of a folder"
                    : "attach needs a PID; `callsight attach` alone lists the programs that wait");
        return EXIT_USAGE;
    }
    if (!live_process_parse(operand, &pid, &error) || !report_check(arguments, &error) ||
        !symbol_options_check(&symbols, &error) || !attach_check(pid, &error))
        return say_error(&error);
    Capture capture = {0};
    int status = !capture_from_arguments(&capture, arguments, &error) ? say_error(&error)
                 : wants_report(arguments) ? record_and_report(arguments, pid, &capture)
                                           : watch_in_browser(arguments, pid, &capture);
    capture_free(&capture);
    return status;
}

const Command command_attach = {
    .name = "attach",
    .group = GROUP_RECORD,
    .summary = "Record a program that is already running",
    .operands = "[PID]",
    .description =
        "Records an instrumented program that was started with TRACE_ENABLE=demand, and shows it "
        "live in the browser. With --timeout or a report's options, or without a terminal, it "
        "prints a report at the timeout, Ctrl-C or the program's end. The program runs on, and "
        "can be attached to again. Without PID, lists the programs that wait.\n\n"
        "With --backend, any process of yours is profiled through perf, and the report is printed.",
    .options = {attach_options, backend_options, report_options, range_options, symbol_options},
    .max_operands = 1,
    .run = attach,
};
