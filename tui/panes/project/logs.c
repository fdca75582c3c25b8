/* The Build and Output steps: what the build and the program printed. */
#include "tui/panes/project/project.h"

/* The caller frees it. */
static char *shown_line(const Project *project, Log *log, size_t row)
{
    char *line = log_line(log, row);
    if (!log_line_is_note(line))
        return line;
    char *advice = browser_advice(project->browser, line);
    free(line);
    return advice;
}

static void draw_line(const Project *project, Log *log, size_t row, Role role, Canvas canvas)
{
    char *line = shown_line(project, log, row);
    canvas_text(canvas, 0, 0, log_line_is_note(line) ? ROLE_LOCATION : role, line);
    free(line);
}

static bool open_line(Project *project, Log *log, size_t row, Action action)
{
    if (action != ACTION_OPEN)
        return false;
    char *line = shown_line(project, log, row);
    browser_show_text(project->browser, "The whole line", line);
    free(line);
    return true;
}

static Role add_activity(const Jobs *jobs, Text *text)
{
    text_addf(text, "%s… %d s", jobs_activity(jobs),
              (int)((clock_now_ns() - jobs->started_ns) / NS_PER_S));
    return ROLE_WARNING;
}

/* NULL unless the last build failed and its output said why. */
static const BuildError *first_error(const Project *project)
{
    const Jobs *jobs = &project->jobs;
    return jobs->build_error.kind && jobs->build.first_error.message ? &jobs->build.first_error
                                                                     : NULL;
}

static Role build_status(Project *project, Text *text)
{
    const Jobs *jobs = &project->jobs;
    const BuildError *error = first_error(project);
    size_t programs = project->programs.count;
    if (jobs->phase == PHASE_BUILDING)
        return add_activity(jobs, text);
    if (jobs->build_error.kind == ERROR_CANCELLED) {
        text_add(text, "stopped");
        return ROLE_WARNING;
    }
    if (jobs->build_error.kind) {
        text_add(text, "failed");
        if (error && error->file)
            text_addf(text, " at %s:%u", path_below(project->root, error->file), error->line);
        return ROLE_BAD;
    }
    if (!jobs->has_built && !programs) {
        bool is_needless = project->plan.is_as_built ||
                           (!project_can_build(project) &&
                            (project->own_programs.count || project->plan.command.count));
        text_add(text, is_needless ? "not needed" : "not built yet");
        return ROLE_DIM;
    }
    text_addf(text, "%zu instrumented program%s", programs, programs == 1 ? "" : "s");
    if (jobs->build.warnings.count)
        text_addf(text, ", %zu warning%s", jobs->build.warnings.count,
                  jobs->build.warnings.count == 1 ? "" : "s");
    return jobs->has_built ? ROLE_GOOD : ROLE_TEXT;
}

static size_t build_count(Project *project)
{
    return log_count(&project->jobs.build_log);
}

static size_t first_error_row(Project *project)
{
    const BuildError *error = first_error(project);
    return error ? log_row_of(&project->jobs.build_log, error->output_line) : SIZE_MAX;
}

static void build_draw_row(Project *project, size_t row, Canvas canvas)
{
    draw_line(project, &project->jobs.build_log, row,
              row == first_error_row(project) ? ROLE_BAD : ROLE_TEXT, canvas);
}

static void explain_empty(Project *project, Canvas canvas, const char *cause, Action action,
                          const char *effect)
{
    char *next = string_format("%s %s", browser_key(project->browser, action), effect);
    draw_explanation(canvas, cause, next);
    free(next);
}

static void build_draw_around(Project *project, Canvas *canvas)
{
    const Error *failure = &project->jobs.build_error;
    const BuildError *error = first_error(project);
    if (failure->kind && failure->kind != ERROR_CANCELLED)
        project_draw_footnote(canvas, 2, ROLE_BAD, error ? error->message : failure->message);
    else if (!build_count(project) && project->jobs.phase != PHASE_BUILDING)
        explain_empty(project, *canvas, "the build's log will be here", ACTION_BUILD, "builds");
}

static bool build_handle(Project *project, size_t row, Action action)
{
    if (action != ACTION_NEXT_MATCH || !first_error(project))
        return open_line(project, &project->jobs.build_log, row, action);
    list_move_to(&project->lists[PROJECT_STEP_BUILD], first_error_row(project));
    return true;
}

static void build_target(Project *project, size_t row, Target *target)
{
    (void)row;
    const BuildError *error = first_error(project);
    if (error)
        *target = (Target){error->file ? error->file : "", error->line, error->message};
}

static const Hint build_hints[] = {{ACTION_NEXT_MATCH, "first error"},
                                   {ACTION_EDIT, "edit it"},
                                   {ACTION_OPEN, "whole line"},
                                   {ACTION_BUILD, "build"},
                                   {ACTION_BACK, "steps"},
                                   {0}};

const ProjectStep step_build = {"Build",
                                build_status,
                                build_count,
                                build_draw_row,
                                build_hints,
                                .follows_end = true,
                                .draw_around = build_draw_around,
                                .handle = build_handle,
                                .target = build_target};

static Role output_status(Project *project, Text *text)
{
    const Jobs *jobs = &project->jobs;
    if (jobs->phase >= PHASE_RUNNING && jobs->phase <= PHASE_KEEPING)
        return add_activity(jobs, text);
    if (!jobs->has_run) {
        text_add(text, "none yet");
        return ROLE_DIM;
    }
    if (jobs->run_error.kind) {
        text_add(text, jobs->run_error.message);
        return ROLE_BAD;
    }
    char *ending = run_describe_ending(&jobs->outcome.job);
    text_addf(text, "the program %s", ending);
    free(ending);
    return run_exit_status(&jobs->outcome.job) ? ROLE_BAD : ROLE_GOOD;
}

static size_t output_count(Project *project)
{
    return log_count(&project->jobs.output);
}

static void output_draw_row(Project *project, size_t row, Canvas canvas)
{
    draw_line(project, &project->jobs.output, row, ROLE_TEXT, canvas);
}

static void output_draw_around(Project *project, Canvas *canvas)
{
    if (output_count(project) || project->jobs.phase == PHASE_RUNNING)
        return;
    if (project->jobs.has_run)
        explain_empty(project, *canvas, "the program printed nothing", ACTION_PANE_1,
                      "explores the trace");
    else
        explain_empty(project, *canvas, "the program's output will be here", ACTION_RUN, "runs it");
}

static bool output_handle(Project *project, size_t row, Action action)
{
    return open_line(project, &project->jobs.output, row, action);
}

static const Hint output_hints[] = {{ACTION_OPEN, "whole line"},
                                    {ACTION_RUN, "run again"},
                                    {ACTION_STOP, "stop"},
                                    {ACTION_BACK, "steps"},
                                    {0}};

const ProjectStep step_output = {"Output",
                                 output_status,
                                 output_count,
                                 output_draw_row,
                                 output_hints,
                                 .follows_end = true,
                                 .draw_around = output_draw_around,
                                 .handle = output_handle};
