/* The Run step: the command and how it is recorded. Every change is remembered at once. */
#include "engine/project/loop.h"
#include "tui/panes/project/setting.h"

#include <inttypes.h>

void project_save_plan(Project *project)
{
    Error error;
    if (!history_remember_plan(".", &project->plan, &error))
        browser_say_error(project->browser, &error);
}

static void ask(Project *project, const char *label, const char *text, const char *example,
                bool (*accept)(void *context, const char *text, Error *error))
{
    browser_prompt(project->browser, &(Prompt){label, text, example, project, accept});
}

static bool accept_command(void *context, const char *text, Error *error)
{
    Project *project = context;
    if (!run_plan_set_command_line(&project->plan, text, error))
        return false;
    project_save_plan(project);
    if (project->jobs.then_runs && project->jobs.phase == PHASE_IDLE)
        jobs_run(project);
    return true;
}

/* That of the trace on the screen, or "". It is only offered, since a trace may come from anyone.
 */
static const char *traced_command(const Project *project)
{
    const Profile *profile = project->shared->profile;
    return profile && profile->info.processes.count ? profile->info.processes.items[0].command : "";
}

static void ask_with_program(Project *project, size_t index)
{
    Text line = {0};
    if (index < project->programs.count) {
        char *word = loop_program_word(project->programs.items[index]);
        text_add_shell_word(&line, word);
        text_add_char(&line, ' ');
        free(word);
    } else if (!project->programs.count) {
        text_add(&line, traced_command(project));
    }
    ask(project, "run", line.data, "./app --its-arguments", accept_command);
    text_free(&line);
}

static void take_program(void *project, const Choice *choice)
{
    ask_with_program(project, choice->value);
}

static void pick_program(Project *project)
{
    Picker picker = {"The program to run", project, take_program};
    ARRAY_EACH(program, &project->programs)
        picker_add(&picker, path_below(project->root, *program), NULL);
    browser_pick(project->browser, &picker);
}

void project_ask_command(Project *project, const char *text, bool then_runs)
{
    if (project->jobs.phase == PHASE_IDLE)
        project->jobs.then_runs = then_runs;
    char *line = run_plan_command_line(&project->plan);
    if (text || line[0])
        ask(project, "run", text ? text : line, NULL, accept_command);
    else if (project->programs.count > 1)
        pick_program(project);
    else
        ask_with_program(project, 0);
    free(line);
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
    ask(project, "timeout", NULL, "10s, or nothing for none", accept_timeout);
}

/* Returns whether the user or the environment has set it. */
static bool number_in_effect(const Project *project, CaptureSetting setting, uint64_t *number)
{
    Capture capture = capture_with_environment(&project->plan.capture);
    bool is_set = capture_has(&capture, setting);
    *number = capture_number(&capture, setting);
    capture_free(&capture);
    return is_set;
}

static bool describe_mode(const Project *project, Text *text)
{
    uint64_t mode;
    bool is_set = number_in_effect(project, CAPTURE_MODE, &mode);
    text_add(text, capture_mode_name((CaptureMode)mode));
    return is_set;
}

static void use_mode(void *context, const Choice *choice)
{
    Project *project = context;
    capture_set(&project->plan.capture, CAPTURE_MODE, choice->label, NULL);
    project_save_plan(project);
}

static void choose_mode(Project *project)
{
    Picker picker = {"What to record", project, use_mode};
    picker_add(&picker, "events", "every call, with the timeline");
    picker_add(&picker, "tree", "totals per call path, for long runs");
    picker_add(&picker, "summary", "totals per function");
    picker_add(&picker, "ring", "the latest calls, saved at a trigger or the end");
    browser_pick(project->browser, &picker);
}

static bool describe_budget(const Project *project, Text *text)
{
    uint64_t megabytes;
    bool is_set = number_in_effect(project, CAPTURE_BUDGET_MB, &megabytes);
    text_addf(text, "%" PRIu64 " %s", megabytes, megabytes ? "MB" : "(unlimited)");
    return is_set;
}

static bool accept_budget(void *context, const char *text, Error *error)
{
    Project *project = context;
    if (!text[0])
        capture_clear(&project->plan.capture, CAPTURE_BUDGET_MB);
    else if (!capture_set(&project->plan.capture, CAPTURE_BUDGET_MB, text, NULL))
        return error_set(error, ERROR_USAGE, "'%s' is not a whole number of megabytes", text);
    project_save_plan(project);
    return true;
}

static void choose_budget(Project *project)
{
    ask(project, "megabytes", NULL, "512; 0 is unlimited", accept_budget);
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

/* What `callsight run` was last given, beyond the settings above. */
static bool is_other_setting(CaptureSetting setting)
{
    return setting != CAPTURE_MODE && setting != CAPTURE_BUDGET_MB && setting != CAPTURE_TRIGGERS &&
           setting != CAPTURE_SLOWER_THAN;
}

static bool describe_others(const Project *project, Text *text)
{
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
        if (is_other_setting(setting))
            capture_describe(&project->plan.capture, setting, text);
    bool has_any = text->length;
    text_add(text, has_any ? "" : "none");
    return has_any;
}

static void clear_others(Project *project)
{
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++)
        if (is_other_setting(setting))
            capture_clear(&project->plan.capture, setting);
    project_save_plan(project);
}

static const Setting settings[] = {
    {"Command", "As in a shell. A program of the project stands for its instrumented copy.",
     describe_command, choose_command},
    {"Timeout", "Stops the program then: SIGTERM, and SIGKILL 5 s later. The trace is kept.",
     describe_timeout, choose_timeout},
    {"Mode", "Every call, or only totals, which fit a run of any length.", describe_mode,
     choose_mode},
    {"Disk budget", "Recording stops there, and the program runs on.", describe_budget,
     choose_budget},
    {"Terminal", "For a program that reads keys or draws. The browser returns when it ends.",
     describe_terminal, toggle_terminal},
    {"Trigger",
     "Keeps the latest calls in a ring, and saves them when a function is called or slow.",
     project_describe_trigger, project_ask_trigger},
    {"Other options", "Those of the last `callsight run` in a shell. Choosing this clears them.",
     describe_others, clear_others},
};

static Role status(Project *project, Text *text)
{
    return describe_command(project, text) ? ROLE_TEXT : ROLE_DIM;
}

static size_t count(Project *project)
{
    (void)project;
    return COUNT_OF(settings);
}

static void draw_row(Project *project, size_t row, Canvas canvas)
{
    setting_draw(&settings[row], project, canvas);
}

static void draw_help(Project *project, Canvas *canvas)
{
    if (project->is_inside)
        project_draw_footnote(canvas, 2, ROLE_DIM,
                              settings[project->lists[PROJECT_STEP_RUN].cursor].help);
}

static bool handle(Project *project, size_t row, Action action)
{
    return setting_handle(&settings[row], project, action);
}

const ProjectStep step_run = {
    "Run", status, count, draw_row, setting_hints, .draw_around = draw_help, .handle = handle};
