/* The loop: build, run, load the trace, keep its report. The end of each starts the next.
 * The pane in front stays there, unless the build fails. */
#include "tui/panes/project/project.h"

#include "engine/base/files.h"

const char *jobs_activity(const Jobs *jobs)
{
    static const char *const names[] = {NULL,        "building",  "running",
                                        "analyzing", "analyzing", "attached"};
    return jobs->phase != PHASE_IDLE && jobs->is_stopping ? "stopping" : names[jobs->phase];
}

static Project *project_of(void *jobs)
{
    return (Project *)((char *)jobs - offsetof(Project, jobs));
}

static void begin(Jobs *jobs, Phase phase)
{
    jobs->phase = phase;
    jobs->is_stopping = false;
    jobs->started_ns = clock_now_ns();
}

static bool refuse_while_busy(Project *project)
{
    const char *activity = jobs_activity(&project->jobs);
    if (activity)
        browser_say(project->browser, "still %s; %s stops it", activity,
                    browser_key(project->browser, ACTION_STOP));
    return activity;
}

/* Only someone who watches the list of steps is taken along. */
static void follow(Project *project, ProjectStepId step)
{
    if (project_is_in_front(project))
        project_go_to(project, step, false);
    project->lists[step] = (List){0};
}

static void note_error(Log *log, const Error *error)
{
    log_note(log, "%s", error->message);
    if (error->hint[0])
        log_note(log, "%s", error->hint);
}

static bool keep_report(void *context, const Progress *progress, Error *error)
{
    Jobs *jobs = context;
    ReplayOptions replay = {.source.folder = jobs->folder};
    ARRAY(const Profile *) runs = {0};
    ARRAY_EACH(profile, &jobs->earlier.profiles)
        ARRAY_PUSH(&runs, *profile);
    if (!run_was_cut_short(&jobs->outcome.job))
        ARRAY_PUSH(&runs, jobs->view->whole);
    ExportRequest report = {.profile = jobs->view->whole,
                            .replay = &replay,
                            .progress = progress,
                            .runs = runs.items,
                            .run_count = runs.count > 1 ? runs.count : 0};
    bool ok = loop_finish_run(".", &jobs->plan, &jobs->outcome, &report, error);
    ARRAY_FREE(&runs);
    return ok;
}

static void report_kept(void *context, const Error *error)
{
    Jobs *jobs = context;
    Project *project = project_of(jobs);
    jobs->phase = PHASE_IDLE;
    session_view_release(jobs->view);
    jobs->view = NULL;
    earlier_repeats_free(&jobs->earlier);
    if (error && jobs->outcome.has_content)
        log_note(&jobs->output, "the run is not whole in the history: %s", error->message);
    project_look(project);
    browser_note_history(project->browser);
    char *ending = run_describe_ending(&jobs->outcome.job);
    browser_say(project->browser, "the program %s%s%s", ending,
                jobs->plan.is_as_built && project_can_build(project)
                    ? "; it is your own build, which is not remade from here"
                    : "",
                jobs->outcome.has_content ? "" : ", and recorded nothing; Output says why");
    free(ending);
}

void jobs_poll(Project *project)
{
    Jobs *jobs = &project->jobs;
    const Shared *shared = project->shared;
    if (jobs->phase != PHASE_LOADING || shared->loading->is_working)
        return;
    if (shared->loading->error.kind || !shared->view) {
        report_kept(jobs, &shared->loading->error);
        return;
    }
    jobs->phase = PHASE_KEEPING;
    jobs->view = session_view_copy(shared->view);
    browser_start_task(project->browser, &(Task){"analyzing", jobs, keep_report, report_kept});
}

static void take_output(void *context, const char *bytes, size_t length)
{
    Jobs *jobs = context;
    log_write(&jobs->output, bytes, length);
    browser_wake(project_of(jobs)->browser);
}

static void take_note(void *context, const char *note)
{
    Jobs *jobs = context;
    log_note(&jobs->output, "%s", note);
    browser_wake(project_of(jobs)->browser);
}

/* Nothing replaces a trace that is not in the history. */
static bool keep_earlier_trace(const Jobs *jobs, const Progress *progress, Error *error)
{
    return loop_keep_trace(".", jobs->folder, progress, error) ||
           error_hint(error, "the trace in %s would be lost; move it away, or make room for it",
                      jobs->folder);
}

static bool record(void *context, const Progress *progress, Error *error)
{
    Jobs *jobs = context;
    RunOptions options = {.plan = &jobs->plan,
                          .folder = jobs->folder,
                          .config = path_exists(CONFIG_FILE_NAME) ? CONFIG_FILE_NAME : NULL,
                          .context = jobs,
                          .on_output = take_output,
                          .on_note = take_note};
    jobs->outcome = (RunOutcome){0};
    earlier_repeats_free(&jobs->earlier);
    return keep_earlier_trace(jobs, progress, error) &&
           loop_record(&options, progress, &jobs->earlier, &jobs->outcome, error);
}

static void recorded(void *context, const Error *error)
{
    Jobs *jobs = context;
    Browser *browser = project_of(jobs)->browser;
    jobs->phase = PHASE_IDLE;
    jobs->has_run = true;
    jobs->run_error = error ? *error : (Error){0};
    if (jobs->outcome.job.received_signal) {
        browser_do(browser, ACTION_QUIT);
    } else if (error) {
        note_error(&jobs->output, error);
        browser_say_error(browser, error);
    } else {
        begin(jobs, PHASE_LOADING);
        browser_load(browser, jobs->folder, 0);
    }
}

static void record_on_terminal(void *context)
{
    Jobs *jobs = context;
    if (record(jobs, NULL, &jobs->run_error))
        jobs->run_error.kind = ERROR_NONE;
}

static void run_on_terminal(Project *project)
{
    Jobs *jobs = &project->jobs;
    log_note(&jobs->output, "the program had the terminal, so its output is not here");
    if (browser_lend_terminal(project->browser, record_on_terminal, jobs, true))
        recorded(jobs, jobs->run_error.kind ? &jobs->run_error : NULL);
    else
        jobs->phase = PHASE_IDLE;
}

/* An earlier run on the screen makes way for the one that begins. */
static void watch_recording_folder(Project *project)
{
    Jobs *jobs = &project->jobs;
    free(jobs->folder);
    jobs->folder = string_copy(browser_recording_folder(project->browser));
    if (!string_equal(jobs->folder, project->shared->folder))
        browser_open_run(project->browser, jobs->folder);
}

void jobs_run(Project *project)
{
    Jobs *jobs = &project->jobs;
    if (refuse_while_busy(project))
        return;
    log_clear(&jobs->output);
    if (loop_aim_at_build(&project->plan, &project->programs)) {
        char *line = run_plan_command_line(&project->plan);
        log_note(&jobs->output, "running the instrumented copy, %s", line);
        free(line);
    }
    project_save_plan(project);
    run_plan_free(&jobs->plan);
    run_plan_copy(&jobs->plan, &project->plan);
    watch_recording_folder(project);
    begin(jobs, PHASE_RUNNING);
    follow(project, PROJECT_STEP_OUTPUT);
    if (jobs->plan.needs_terminal)
        run_on_terminal(project);
    else
        browser_start_task(project->browser, &(Task){"running", jobs, record, recorded});
}

static bool stay_attached(void *context, const Progress *progress, Error *error)
{
    Jobs *jobs = context;
    AttachOptions options = {jobs->attached_pid, jobs->folder, .capture = jobs->attach_capture,
                             .config = CONFIG_FILE_NAME};
    return keep_earlier_trace(jobs, progress, error) &&
           attach_record(&options, progress, &jobs->attached_has_ended, error);
}

static void detached(void *context, const Error *error)
{
    Jobs *jobs = context;
    Browser *browser = project_of(jobs)->browser;
    jobs->phase = PHASE_IDLE;
    browser_load(browser, jobs->folder, 0);
    if (error)
        browser_say_error(browser, error);
    else
        browser_say(browser, jobs->attached_has_ended ? "process %d ended" : "process %d runs on",
                    (int)jobs->attached_pid);
}

void jobs_attach(Project *project, pid_t pid)
{
    Jobs *jobs = &project->jobs;
    if (refuse_while_busy(project))
        return;
    jobs->attached_pid = pid;
    bool is_asked_for = pid == browser_attach_pid(project->browser);
    jobs->attach_capture = is_asked_for ? browser_attach_capture(project->browser) : NULL;
    watch_recording_folder(project);
    begin(jobs, PHASE_ATTACHED);
    browser_start_task(project->browser, &(Task){"attached", jobs, stay_attached, detached});
    browser_say(project->browser, "recording process %d; %s detaches", (int)pid,
                browser_key(project->browser, ACTION_STOP));
}

static void run_or_ask(Project *project)
{
    if (project->plan.command.count) {
        jobs_run(project);
        return;
    }
    if (project_can_build(project)) /* the choice between the two was made before the build */
        string_list_free(&project->own_programs);
    project_ask_command(project, NULL, true);
}

static void take_build_line(void *context, const char *line)
{
    Jobs *jobs = context;
    log_write(&jobs->build_log, line, strlen(line));
    log_write(&jobs->build_log, "\n", 1);
    browser_wake(project_of(jobs)->browser);
}

static bool build(void *context, const Progress *progress, Error *error)
{
    Jobs *jobs = context;
    return build_run(&jobs->build_options, progress, &jobs->build, error);
}

static void show_failure(Project *project, const Error *error)
{
    Jobs *jobs = &project->jobs;
    note_error(&jobs->build_log, error);
    if (error->kind == ERROR_CANCELLED) {
        browser_say(project->browser, "the build was stopped");
        return;
    }
    project_come_to_front(project);
    project_go_to(project, PROJECT_STEP_BUILD, false);
    if (jobs->build.first_error.message)
        list_move_to(&project->lists[PROJECT_STEP_BUILD],
                     log_row_of(&jobs->build_log, jobs->build.first_error.output_line));
}

static void built(void *context, const Error *error)
{
    Jobs *jobs = context;
    Project *project = project_of(jobs);
    bool then_runs = jobs->then_runs && !jobs->is_stopping;
    jobs->phase = PHASE_IDLE;
    jobs->has_built = true;
    jobs->build_error = error ? *error : (Error){0};
    project->checklist.is_current = project->checkup.is_current = false;
    project_look(project);
    ARRAY_EACH(warning, &jobs->build.warnings)
        log_note(&jobs->build_log, "warning: %s", *warning);
    if (error) {
        show_failure(project, error);
        return;
    }
    ARRAY_EACH(program, &jobs->build.programs)
        log_note(&jobs->build_log, "instrumented %s", path_below(project->root, *program));
    if (then_runs)
        run_or_ask(project);
    else
        browser_say(project->browser, "%s; %s runs it",
                    jobs->build.was_up_to_date ? "up to date" : "built",
                    browser_key(project->browser, ACTION_RUN));
}

static void start_build(Project *project, bool clean, bool then_runs)
{
    Jobs *jobs = &project->jobs;
    string_list_free(&jobs->build_argv);
    build_plan_free(&jobs->build_plan);
    jobs->build_plan = loop_recall_build(".");
    if (jobs->build_plan.command) {
        string_list_split(&jobs->build_argv, "sh -c", " ");
        string_list_add(&jobs->build_argv, jobs->build_plan.command);
    }
    jobs->build_options = (BuildOptions){.command = jobs->build_argv.items,
                                         .clean = clean || project->needs_clean_build,
                                         .on_line = take_build_line,
                                         .context = jobs};
    if (!jobs->build_plan.command) {
        jobs->build_options.targets = jobs->build_plan.targets;
        jobs->build_options.arguments = jobs->build_plan.arguments;
        jobs->build_options.jobs = jobs->build_plan.jobs;
    }
    project->needs_clean_build = false;
    build_result_free(&jobs->build);
    jobs->build_error = (Error){0};
    jobs->then_runs = then_runs;
    log_clear(&jobs->build_log);
    begin(jobs, PHASE_BUILDING);
    follow(project, PROJECT_STEP_BUILD);
    browser_start_task(project->browser, &(Task){"building", jobs, build, built});
}

void jobs_build(Project *project, bool clean)
{
    if (refuse_while_busy(project))
        return;
    project_look(project);
    if (project_can_build(project))
        start_build(project, clean, false);
    else
        project_ask_build_command(project);
}

void jobs_build_and_run(Project *project)
{
    if (refuse_while_busy(project))
        return;
    project_look(project);
    if (project_can_build(project) && !project->plan.command.count && project->own_programs.count)
        project_pick_program(project, true);
    else if (project_builds_first(project))
        start_build(project, false, true);
    else
        run_or_ask(project);
}

void jobs_build_copy_and_run(Project *project)
{
    if (!refuse_while_busy(project))
        start_build(project, false, true);
}

void jobs_stop(Project *project)
{
    if (project->jobs.phase == PHASE_IDLE) {
        browser_say(project->browser, "nothing is building or running");
        return;
    }
    project->jobs.is_stopping = true;
    browser_cancel_tasks(project->browser, &project->jobs);
}

void jobs_free(Jobs *jobs)
{
    log_destroy(&jobs->build_log);
    log_destroy(&jobs->output);
    string_list_free(&jobs->build_argv);
    build_result_free(&jobs->build);
    build_plan_free(&jobs->build_plan);
    earlier_repeats_free(&jobs->earlier);
    run_plan_free(&jobs->plan);
    free(jobs->folder);
}
