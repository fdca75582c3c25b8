#include "engine/record/run/run.h"
#include "cli/backend.h"
#include "cli/messages.h"
#include "cli/report.h"
#include "cli/ring_options.h"
#include "engine/base/files.h"
#include "engine/project/loop.h"
#include "engine/query/shares.h"

static const Option run_options[] = {
    {"dir", OPTION_PATH, "DIR", "Where the trace goes", "traces"},
    {"keep", OPTION_FLAG, NULL, "Keep the trace files of earlier runs, and report them too"},
    {"timeout", OPTION_DURATION, "SECONDS",
     "Stop the program then: SIGTERM, and SIGKILL 5 s later"},
    {"repeat", OPTION_COUNT, "N", "Run N times; a JSON report keeps every run for `diff`", "1"},
    {"config", OPTION_PATH, "FILE", "The project's configuration", "trace.config"},
    {0},
};

static const Option capture_options[] = {
    {"mode", OPTION_CHOICE, "events|summary|tree|ring",
     "Keep every call (the default), totals per function or per call path, or a ring"},
    {"overhead", OPTION_TEXT, "PCT|off",
     "What timing may cost, else 10%; functions that cost more are only counted"},
    {"time", OPTION_TEXT, "FUNC", "Time every call of this function; may be repeated"},
    {"args", OPTION_TEXT, "FUNC[:a,b->c]",
     "Record this function's arguments and result, or only those named; may be repeated"},
    {"max-mb", OPTION_COUNT, "MB", "Disk budget of each process, else 512; 0 is unlimited"},
    {"max-events", OPTION_COUNT, "N", "Stop recording after this many events; 0 is unlimited"},
    {"full", OPTION_CHOICE, "totals|stop|wrap",
     "At the budget, go on in totals, stop, or drop the oldest events"},
    {"threads", OPTION_TEXT, "GLOBS", "Record only threads with these names, comma-separated"},
    {"clock", OPTION_CHOICE, "auto|tsc|mono|raw", "What times the calls"},
    {"only", OPTION_TEXT, "FUNC", "Record only this function and what it calls; may be repeated"},
    {"skip", OPTION_TEXT, "FUNC", "Leave out this function and what it calls; may be repeated"},
    {"lib", OPTION_TEXT, "GLOB", "Patch these shared libraries too; may be repeated"},
    {"memory", OPTION_FLAG, NULL,
     "Follow malloc, new and their kin: who allocates, and what stays"},
    {"no-samples", OPTION_FLAG, NULL, "Take no samples: untimed code counts as its caller's time"},
    {"no-waits", OPTION_FLAG, NULL, "Do not record when threads were blocked or preempted"},
    {0},
};

/* The runs so far. One catalog serves them all. */
typedef struct {
    const Arguments *arguments;
    RunPlan plan;
    Capture capture; /* the plan's, with what the environment adds */
    Catalog *catalog;
    ReplayOptions replay;
    ARRAY(Profile *) profiles;
    RunOutcome last;
    StringList notes;
} Series;

static bool read_plan(Series *series, Error *error)
{
    const Arguments *arguments = series->arguments;
    RunPlan *plan = &series->plan;
    *plan = (RunPlan){.command = string_list_copy(&arguments->operands),
                      .timeout_ns = argument_duration(arguments, "timeout"),
                      .needs_terminal = true};
    ARRAY_EACH(given, &arguments->given)
        for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
            if (string_equal(given->option->name, capture_rows[setting].option) &&
                !capture_set(&plan->capture, setting, given->value, error))
                return false;
    bool ok = ring_options_apply(arguments, &plan->capture, error);
    series->capture = capture_with_environment(&plan->capture);
    return ok;
}

static unsigned capabilities_needed(const Series *series)
{
    const char *order = argument_text(series->arguments, "sort");
    unsigned needs = exporter_find(argument_text(series->arguments, "format"))->needs;
    const char *measure = argument_text(series->arguments, "measure");
    needs |= measure ? measure_name_needs(measure) : 0;
    if (series->replay.from_ns || series->replay.to_ns)
        needs |= CAN_SHOW_TIMELINE;
    return needs | (function_order_needs(function_order_named(order)) & CAN_SHOW_WAITING);
}

static bool check_report_fits_mode(const Series *series, Error *error)
{
    CaptureMode mode = capture_mode(&series->capture);
    TraceInfo info = {.mode = MODE_SUMMARY, .capabilities = CAN_COUNT_CALLS | CAN_SHOW_COUNTERS};
    if (backend_is_chosen(series->arguments)) {
        info.mode =
            backend_from(series->arguments).backend == BACKEND_PT ? MODE_BRANCHES : MODE_SAMPLED;
        info.capabilities =
            CAN_SHOW_PATHS | CAN_SHOW_TIMELINE | (info.mode == MODE_BRANCHES ? CAN_COUNT_CALLS : 0);
    } else if (mode == MODE_TREE) {
        info.mode = MODE_TREE;
        info.capabilities |= CAN_SHOW_PATHS;
    } else if (mode != MODE_SUMMARY) {
        return true;
    }
    return trace_info_require(&info, capabilities_needed(series), error);
}

static bool check_options(const Series *series, Error *error)
{
    const Arguments *arguments = series->arguments;
    uint64_t repeats = argument_count(arguments, "repeat");
    if (repeats < 1 || repeats > MAX_REPEATS)
        return error_set(error, ERROR_USAGE, "--repeat takes 1 to %d runs", MAX_REPEATS);
    if (repeats > 1 && argument_given(arguments, "keep")) {
        error_set(error, ERROR_USAGE, "--keep would add each run of --repeat to the one before");
        return error_hint(error, "leave one of them out");
    }
    if (!*argument_text(arguments, "dir"))
        return error_set(error, ERROR_USAGE, "--dir needs the name of a folder");
    const char *config = argument_text(arguments, "config");
    if (argument_given(arguments, "config") && !path_exists(config)) {
        error_set(error, ERROR_NOT_FOUND, "there is no config %s", config);
        return error_hint(error, "check the path given to --config");
    }
    SymbolOptions symbols = symbol_options_from(arguments);
    return backend_check(arguments, error) && report_check(arguments, error) &&
           symbol_options_check(&symbols, error) && check_report_fits_mode(series, error);
}

static void say_once(void *context, const char *note)
{
    Series *series = context;
    if (!string_list_has(&series->notes, note))
        say("note: %s", note);
    string_list_add_once(&series->notes, note);
}

/* The program's output must not end up in a report that another program will read. */
static bool report_needs_stdout(const Arguments *arguments)
{
    const char *out = argument_text(arguments, "out");
    return (!out || string_equal(out, "-")) &&
           !string_equal(argument_text(arguments, "format"), "text");
}

static bool run_once(Series *series, Error *error)
{
    const Arguments *arguments = series->arguments;
    const char *config = argument_text(arguments, "config");
    PerfOptions perf = backend_from(arguments);
    RunOptions options = {.plan = &series->plan,
                          .folder = argument_text(arguments, "dir"),
                          .config = path_exists(config) ? config : NULL,
                          .exe = argument_text(arguments, "exe"),
                          .keep = argument_given(arguments, "keep"),
                          .output_to_stderr = report_needs_stdout(arguments),
                          .perf = backend_is_chosen(arguments) ? &perf : NULL,
                          .context = series,
                          .on_note = say_once};
    run_outcome_close(&series->last);
    if (!run_record(&options, NULL, &series->last, error))
        return false;
    if (series->last.job.status || series->last.job.stop != JOB_NOT_STOPPED) {
        char *ending = run_describe_ending(&series->last.job);
        say("%s %s", series->plan.command.items[0], ending);
        free(ending);
    }
    ProgressLine line;
    Profile *profile = profile_load(&series->replay, series->catalog, model_options_from(arguments),
                                    progress_line_start(&line, "analyzing"), error);
    progress_line_clear(&line);
    if (profile)
        ARRAY_PUSH(&series->profiles, profile);
    return profile != NULL;
}

static bool run_all(Series *series, Error *error)
{
    size_t wanted = (size_t)argument_count(series->arguments, "repeat");
    size_t done = 0;
    do {
        if (wanted > 1)
            say("run %zu of %zu", done + 1, wanted);
        if (!run_once(series, error))
            return false;
    } while (++done < wanted && !run_was_cut_short(&series->last.job));
    if (done < wanted)
        say("stopped after run %zu of %zu", done, wanted);
    return true;
}

static bool report(const Series *series, Error *error)
{
    size_t samples = series->profiles.count - run_was_cut_short(&series->last.job);
    ExportRequest request = {.profile = *ARRAY_LAST(&series->profiles),
                             .runs = (const Profile *const *)series->profiles.items,
                             .run_count = samples > 1 ? samples : 0,
                             .replay = &series->replay,
                             .catalog = series->catalog};
    Error problem;
    if (!backend_is_chosen(series->arguments) &&
        !loop_finish_shell_run(".", &series->plan, &series->last, &request, &problem))
        say("note: the run is not in the history: %s", problem.message);
    return report_print_profile(series->arguments, &request, error);
}

static int run_and_report(const Arguments *arguments)
{
    SymbolOptions symbols = symbol_options_from(arguments);
    Series series = {.arguments = arguments,
                     .catalog = catalog_create(&symbols),
                     .replay = replay_options_from(arguments, argument_text(arguments, "dir"))};
    Error error;
    bool ok = read_plan(&series, &error) && check_options(&series, &error) &&
              run_all(&series, &error) && report(&series, &error);
    run_outcome_close(&series.last);
    int status = ok ? EXIT_SUCCESS : say_error(&error);
    if (series.last.job.received_signal)
        status = 128 + series.last.job.received_signal;
    else if (run_exit_status(&series.last.job))
        status = run_exit_status(&series.last.job);
    ARRAY_EACH(profile, &series.profiles)
        profile_free(*profile);
    ARRAY_FREE(&series.profiles);
    string_list_free(&series.notes);
    catalog_free(series.catalog);
    capture_free(&series.capture);
    run_plan_free(&series.plan);
    return status;
}

const Command command_run = {
    .name = "run",
    .group = GROUP_RECORD,
    .summary = "Run a program, and report where its time goes",
    .operands = "-- CMD...",
    .description =
        "Replaces the trace in the folder, and passes on the program's exit status: 128 + the "
        "signal if one killed it, and 0 if the timeout or Ctrl-C stopped it. The program keeps the "
        "terminal and standard input. When a format other than text goes to standard output, the "
        "program's own output goes to standard error.",
    .options = {run_options, capture_options, ring_options, backend_options, report_options,
                range_options, symbol_options},
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .operands_are_a_command = true,
    .run = run_and_report,
};
