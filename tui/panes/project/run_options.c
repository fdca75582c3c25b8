/* The Run step: the command and how it is recorded. Every change is remembered at once. */
#include "tui/panes/project/capture_options.h"
#include "tui/panes/project/setting.h"

#include <inttypes.h>
#include <unistd.h>

void project_save_plan(Project *project)
{
    Error error;
    if (!history_remember_plan(".", &project->plan, &error))
        browser_say_error(project->browser, &error);
}

void project_say_for_next_run(Project *project, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vaddf(&text, format, arguments);
    va_end(arguments);
    browser_say(project->browser, "%s; %s runs again", text_string(&text),
                browser_key(project->browser, ACTION_RUN));
    text_free(&text);
}

static bool describe_command(const Project *project, Text *text)
{
    char *line = run_plan_command_line(&project->plan);
    text_add(text, line[0] ? line : "no command yet");
    free(line);
    return project->plan.command.count;
}

static void choose_command(Project *project)
{
    project_ask_command(project, NULL, false);
}

static bool describe_timeout(const Project *project, Text *text)
{
    uint64_t ns = project->plan.timeout_ns;
    text_add(text, ns ? format_duration(ns).text : "none");
    return ns;
}

static bool accept_timeout(void *context, const char *text, Error *error)
{
    Project *project = context;
    uint64_t ns = 0;
    if (text[0] && !parse_duration(text, &ns)) {
        error_set(error, ERROR_USAGE, "'%s' is not a time", text);
        return error_hint(error, "give seconds, or a number with ms, s or m");
    }
    project->plan.timeout_ns = ns;
    project_save_plan(project);
    return true;
}

static void choose_timeout(Project *project)
{
    project_ask(project, "timeout", NULL, "10s, or nothing for none", accept_timeout);
}

static bool describe_terminal(const Project *project, Text *text)
{
    text_add(text, project->plan.needs_terminal ? "[x] given to the program"
                                                : "[ ] kept; the output is shown here");
    return project->plan.needs_terminal;
}

static void toggle_terminal(Project *project)
{
    project->plan.needs_terminal = !project->plan.needs_terminal;
    project_save_plan(project);
}

static bool describe_program(const Project *project, Text *text)
{
    text_add(text,
             project_builds_first(project) ? "an instrumented copy" : "as it is, with no build");
    return project->plan.is_as_built;
}

static void choose_program(Project *project)
{
    project_pick_program(project, false);
}

static bool describe_environment(const Project *project, Text *text)
{
    char *line = run_join_words(&project->plan.environment);
    text_add(text, *line ? line : "as in this shell");
    free(line);
    return project->plan.environment.count;
}

static bool accept_environment(void *context, const char *text, Error *error)
{
    Project *project = context;
    if (!run_plan_set_environment(&project->plan, text, error))
        return false;
    project_save_plan(project);
    return true;
}

static void choose_environment(Project *project)
{
    char *line = run_join_words(&project->plan.environment);
    project_ask(project, "environment", line, "NAME=VALUE OTHER='two words'", accept_environment);
    free(line);
}

static bool describe_repeats(const Project *project, Text *text)
{
    text_addf(text, "%u", MAX(project->plan.repeats, 1));
    return project->plan.repeats > 1;
}

static bool accept_repeats(void *context, const char *text, Error *error)
{
    Project *project = context;
    uint64_t repeats = 1;
    if (*text && !setting_parse_count(text, MAX_REPEATS, &repeats, error))
        return false;
    project->plan.repeats = (uint32_t)repeats;
    project_say_for_next_run(project, "repeats: %" PRIu64, repeats);
    project_save_plan(project);
    return true;
}

void project_ask_repeats(Project *project)
{
    project_ask(project, "repeats", NULL, "5 or more tell a change from noise; nothing for 1",
                accept_repeats);
}

static bool describe_sampling(const Project *project, Text *text)
{
    text_add(text, project->plan.is_sampled ? "[x] with no hooks, and no counts" : "[ ]");
    return project->plan.is_sampled;
}

void project_toggle_sampling(Project *project)
{
    project->plan.is_sampled = !project->plan.is_sampled;
    project_say_for_next_run(project, project->plan.is_sampled ? "runs will only be sampled"
                                                               : "runs will be traced");
    project_save_plan(project);
}

static bool describe_frequency(const Project *project, Text *text)
{
    if (project->plan.frequency)
        text_addf(text, "%" PRIu64 " a second", project->plan.frequency);
    else
        text_add(text, "to suit the run");
    return project->plan.frequency;
}

static bool accept_frequency(void *context, const char *text, Error *error)
{
    Project *project = context;
    PerfOptions perf = {BACKEND_SAMPLE, .stack_kb = PERF_USUAL_STACK_KB};
    if (*text && !(setting_parse_count(text, UINT32_MAX, &perf.frequency, error) &&
                   perf_options_check(&perf, error)))
        return false;
    project->plan.frequency = perf.frequency;
    project_save_plan(project);
    return true;
}

static void choose_frequency(Project *project)
{
    project_ask(project, "samples a second", NULL, "1000, or nothing", accept_frequency);
}

static bool describe_exe(const Project *project, Text *text)
{
    text_add(text, project->plan.exe ? project->plan.exe : "the command's own");
    return project->plan.exe;
}

static bool accept_exe(void *context, const char *text, Error *error)
{
    Project *project = context;
    char *path = *text ? typed_path(text) : NULL;
    if (path && access(path, X_OK) != 0) {
        error_from_errno(error, "%s is no program", path);
        free(path);
        return false;
    }
    free(project->plan.exe);
    project->plan.exe = path;
    project_save_plan(project);
    return true;
}

static void choose_exe(Project *project)
{
    browser_prompt(project->browser, &(Prompt){"program", project->plan.exe, "./app", project,
                                               accept_exe, .completes = COMPLETES_PATH});
}

static bool describe_history_budget(const Project *project, Text *text)
{
    (void)project;
    bool was_set;
    uint64_t megabytes = history_budget_mb(".", &was_set);
    text_addf(text, "%s%" PRIu64 " MB", was_set ? "" : "up to ",
              was_set ? megabytes : HISTORY_USUAL_BUDGET_MB);
    return was_set;
}

static bool accept_history_budget(void *context, const char *text, Error *error)
{
    (void)context;
    uint64_t megabytes = 0;
    return (!*text || setting_parse_count(text, UINT32_MAX, &megabytes, error)) &&
           history_set_budget_mb(".", megabytes, error);
}

static void choose_history_budget(Project *project)
{
    project_ask(project, "megabytes of kept traces", NULL, "2048", accept_history_budget);
}

static const Setting settings[] = {
    {"Command", "As in a shell. A program of the project stands for its instrumented copy.",
     describe_command, choose_command},
    {"Timeout", "Stops the program then: SIGTERM, and SIGKILL 5 s later. The trace is kept.",
     describe_timeout, choose_timeout, "timeout"},
    {"Program", "Your own build is traced as it is. Only the instrumented copy is built from here.",
     describe_program, choose_program},
    {"Environment", "Variables for the program, besides those that callsight was started with.",
     describe_environment, choose_environment},
    {"Terminal", "For a program that reads keys or draws. The browser returns when it ends.",
     describe_terminal, toggle_terminal},
    {"Trigger",
     "Keeps the latest calls in a ring, and saves them when a function is called or slow.",
     project_describe_trigger, project_ask_trigger, "trigger"},
    {"Repeats", "Runs so many times, for Diff to tell a change from noise. The last is shown.",
     describe_repeats, project_ask_repeats, "repeat"},
    {"Sampling only", "Disturbs the program least. The options that steer hooks then do nothing.",
     describe_sampling, project_toggle_sampling, "backend"},
    {"Frequency", "Under Sampling only: the samples for each second of CPU time.",
     describe_frequency, choose_frequency, "frequency"},
    {"Behind script", "The program to trace, where the command is a script that starts it.",
     describe_exe, choose_exe, "exe"},
    {"Kept traces", "Beyond this the oldest go, but never one that is pinned or the latest two.",
     describe_history_budget, choose_history_budget},
};

/* The rows after those of `settings`. CAPTURE_SETTING_COUNT past the last. */
static CaptureSetting capture_setting_at(size_t row)
{
    CaptureSetting setting = 0;
    for (size_t at = COUNT_OF(settings); setting < CAPTURE_SETTING_COUNT; setting++)
        if (capture_rows[setting].option && setting != CAPTURE_TRIGGERS &&
            setting != CAPTURE_SLOWER_THAN && at++ == row)
            break;
    return setting;
}

static size_t count(Project *project)
{
    (void)project;
    size_t rows = COUNT_OF(settings);
    while (capture_setting_at(rows) < CAPTURE_SETTING_COUNT)
        rows++;
    return rows;
}

/* Only the words of the result are set for a capture setting. */
static Setting setting_at(size_t row)
{
    if (row < COUNT_OF(settings))
        return settings[row];
    CaptureSetting setting = capture_setting_at(row);
    return (Setting){capture_option_label(setting), capture_option_help(setting),
                     .option = capture_rows[setting].option};
}

static bool describe_row(const Project *project, size_t row, Text *text)
{
    return row < COUNT_OF(settings)
               ? settings[row].describe(project, text)
               : capture_option_describe(project, capture_setting_at(row), text);
}

static void choose_row(Project *project, size_t row)
{
    if (row < COUNT_OF(settings))
        settings[row].choose(project);
    else
        capture_option_choose(project, capture_setting_at(row));
}

static void take_option(void *project, const Choice *choice)
{
    choose_row(project, choice->value);
}

void project_pick_option(Project *project)
{
    Picker picker = {"Options of the next run", project, take_option};
    for (size_t row = 0, rows = count(project); row < rows; row++) {
        Setting setting = setting_at(row);
        Text value = {0};
        describe_row(project, row, &value);
        char *label = string_format("%-14s %s%s", setting.label, setting.option ? "--" : "",
                                    setting.option ? setting.option : "");
        picker_add(&picker, label, text_string(&value));
        free(label);
        text_free(&value);
    }
    browser_pick(project->browser, &picker);
}

/* The environment shows too, since the settings may have come with a checkout. */
static Role status(Project *project, Text *text)
{
    const RunPlan *plan = &project->plan;
    if (plan->repeats > 1)
        text_addf(text, "%u× ", plan->repeats);
    text_add(text, plan->is_sampled ? "sampling " : "");
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
        capture_describe(&plan->capture, setting, text);
    if (plan->environment.count && describe_environment(project, text))
        text_add_char(text, ' ');
    return describe_command(project, text) ? ROLE_TEXT : ROLE_DIM;
}

static void draw_row(Project *project, size_t row, Canvas canvas)
{
    Text value = {0};
    bool is_set = describe_row(project, row, &value);
    Setting setting = setting_at(row);
    setting_draw_value(&setting, text_string(&value), is_set, canvas);
    text_free(&value);
}

static void draw_help(Project *project, Canvas *canvas)
{
    if (project->is_inside)
        project_draw_footnote(canvas, 2, ROLE_DIM,
                              setting_at(project->lists[PROJECT_STEP_RUN].cursor).help);
}

static bool handle(Project *project, size_t row, Action action)
{
    if (action != ACTION_OPEN && action != ACTION_TOGGLE)
        return false;
    choose_row(project, row);
    return true;
}

const ProjectStep step_run = {
    "Run", status, count, draw_row, setting_hints, .draw_around = draw_help, .handle = handle};
