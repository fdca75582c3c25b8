/* The Doctor step: the checks of `callsight doctor`, made when they are first looked at. */
#include "tui/panes/project/project.h"

#include "engine/base/files.h"

static bool check(void *context, const Progress *progress, Error *error)
{
    Checkup *checkup = context;
    return doctor_run(&(DoctorOptions){.trace_folder = checkup->folder, .exe = checkup->exe},
                      progress, &checkup->checked, error);
}

static void checked(void *context, const Error *error)
{
    (void)error; /* it was cancelled, and the results so far stand */
    Checkup *checkup = context;
    doctor_report_free(&checkup->report);
    checkup->report = checkup->checked;
    checkup->is_checking = false;
    free(checkup->folder);
    free(checkup->exe);
}

/* Of the run on the screen, or NULL. The doctor then says what could not be patched, and why. */
static const char *patched_program(const Project *project)
{
    const Profile *profile = project->shared->profile;
    if (!profile || !(profile->info.hooks & HOOKS_PATCHED) || !profile->info.processes.count)
        return NULL;
    const char *program = profile->info.processes.items[0].program;
    return path_exists(program) ? program : NULL;
}

static void keep_current(Project *project)
{
    Checkup *checkup = &project->checkup;
    if (checkup->is_current || checkup->is_checking)
        return;
    checkup->is_current = checkup->is_checking = true;
    checkup->folder = string_copy(browser_recording_folder(project->browser));
    checkup->exe = string_copy(patched_program(project));
    browser_start_task(project->browser, &(Task){"checking", checkup, check, checked});
}

static Role status(Project *project, Text *text)
{
    const DoctorReport *report = &project->checkup.report;
    size_t failed = doctor_count(report, CHECK_FAILED), notes = doctor_count(report, CHECK_NOTE);
    if (project->checkup.is_checking || !report->count) {
        text_add(text, project->checkup.is_checking ? "checking…"
                                                    : "checks the compiler and the machine");
        return ROLE_DIM;
    }
    if (failed)
        text_addf(text, "%zu failed", failed);
    else
        text_add(text, "nothing is broken");
    text_addf(text, ", %zu note%s", notes, notes == 1 ? "" : "s");
    return failed ? ROLE_BAD : ROLE_GOOD;
}

static size_t count(Project *project)
{
    return project->checkup.report.count;
}

static void draw_row(Project *project, size_t row, Canvas canvas)
{
    static const Role roles[] = {
        [CHECK_OK] = ROLE_GOOD, [CHECK_NOTE] = ROLE_WARNING, [CHECK_FAILED] = ROLE_BAD};
    const CheckResult *result = &project->checkup.report.items[row];
    int x = canvas_textf(canvas, 0, 0, roles[result->status], "%-6s",
                         check_status_name(result->status));
    x = canvas_textf(canvas, x, 0, ROLE_STRONG, "%-14s", result->check);
    char *advice = browser_advice(project->browser, result->text);
    canvas_text(canvas, x, 0, ROLE_TEXT, advice);
    free(advice);
}

static void draw_around(Project *project, Canvas *canvas)
{
    keep_current(project);
    const DoctorReport *report = &project->checkup.report;
    if (!project->is_inside || !report->count)
        return;
    char *advice = browser_advice(project->browser,
                                  report->items[project->lists[PROJECT_STEP_DOCTOR].cursor].text);
    project_draw_footnote(canvas, 2, ROLE_TEXT, advice);
    free(advice);
}

static bool handle(Project *project, size_t row, Action action)
{
    (void)row;
    if (action == ACTION_OPEN)
        project->checkup.is_current = false;
    return action == ACTION_OPEN;
}

static void target(Project *project, size_t row, Target *target)
{
    target->text = project->checkup.report.items[row].text;
}

static const Hint hints[] = {
    {ACTION_OPEN, "check again"}, {ACTION_COPY, "copy"}, {ACTION_BACK, "steps"}, {0}};

const ProjectStep step_doctor = {"Doctor",         status,          count,
                                 draw_row,         hints,           .draw_around = draw_around,
                                 .handle = handle, .target = target};
