/* The History step, and the keys that move between the kept runs from any pane. */
#include "tui/panes/project/project.h"

#include "engine/trace/folder.h"
#include "tui/widgets/run_facts.h"

#define HISTORY_COLUMNS "%4s%s %-12s %8s %6s  "

static Role status(Project *project, Text *text)
{
    size_t count = project->history.count;
    if (count)
        text_addf(text, "%zu run%s kept, in %s", count, count == 1 ? "" : "s",
                  format_bytes(project->history_bytes).text);
    else
        text_add(text, "no runs yet");
    return count ? ROLE_TEXT : ROLE_DIM;
}

static size_t count(Project *project)
{
    return project->history.count;
}

static void draw_row(Project *project, size_t row, Canvas canvas)
{
    const HistoryEntry *run = &project->history.items[row];
    bool is_shown = run->number == project->shared->run_number;
    Role role = history_run_failed(run) ? ROLE_BAD
                : is_shown              ? ROLE_STRONG
                : run->trace_folder     ? ROLE_TEXT
                                        : ROLE_DIM;
    int x = canvas_textf(canvas, 0, 0, role, HISTORY_COLUMNS, format_whole(run->number).text,
                         is_shown ? " ●" : "  ", format_run_time(run).text,
                         format_duration(run->wall_ns).text, format_count(run->calls).text);
    char *remarks = run_remarks(run);
    int end =
        canvas_text_right(canvas, canvas.width, 0, role == ROLE_BAD ? role : ROLE_DIM, remarks);
    free(remarks);
    if (*run->name)
        x = canvas_text_squeezed(canvas, x, 0, end - x - 1, ROLE_TITLE, run->name) + 2;
    if (end - x > 8)
        canvas_text_squeezed(canvas, x, 0, end - x - 1, *run->name ? ROLE_DIM : ROLE_TEXT,
                             run_short_command(run));
}

static void draw_around(Project *project, Canvas *canvas)
{
    if (project->history.count)
        canvas_textf(canvas_take_top(canvas, 1), 2, 0, ROLE_HEADING, HISTORY_COLUMNS "command",
                     "run", "  ", "when", "time", "calls");
    else
        draw_explanation(*canvas, "the latest runs will be kept here", NULL);
}

/* The view of a run that has just ended is yet to be taken for its report. */
static bool open_folder(Project *project, const char *folder)
{
    if (project->jobs.phase == PHASE_LOADING) {
        browser_say(project->browser, "the latest run is still being read");
        return false;
    }
    if (!string_equal(folder, project->shared->folder))
        browser_open_run(project->browser, folder);
    return true;
}

/* The latest is read where it was recorded, so that the browser goes on following that folder. */
static bool open_run(Project *project, const HistoryEntry *run)
{
    const char *recording = browser_recording_folder(project->browser);
    if (run->trace_folder)
        return open_folder(project, history_find_folder(&project->history, recording) == run
                                        ? recording
                                        : run->trace_folder);
    browser_say(project->browser, "only the report of run %u is kept; %s compares with it",
                run->number, browser_key(project->browser, ACTION_BASELINE));
    return false;
}

/* Its row; -1 for a trace that is newer than the history. */
static long row_on_screen(const Project *project)
{
    const History *history = &project->history;
    ARRAY_EACH(run, history)
        if (string_equal(run->trace_folder, project->shared->folder))
            return run - history->items;
    const HistoryEntry *run = history_find_folder(history, project->shared->folder);
    return run ? run - history->items : -1;
}

static void step_through_runs(Project *project, long step)
{
    const History *history = &project->history;
    const char *recording = browser_recording_folder(project->browser);
    long row = row_on_screen(project) + step;
    while (row >= 0 && row < (long)history->count && !history->items[row].trace_folder)
        row += step;
    if (row >= (long)history->count)
        browser_say(project->browser, "no earlier trace is kept");
    else if (row >= 0)
        open_run(project, &history->items[row]);
    else if (!string_equal(recording, project->shared->folder) && trace_folder_has_trace(recording))
        open_folder(project, recording);
    else
        browser_say(project->browser, "this is the latest run");
}

static const HistoryEntry *run_in_question(const Project *project)
{
    ARRAY_EACH(run, &project->history)
        if (run->number == project->question.run_number)
            return run;
    return NULL;
}

static void look_again(Project *project)
{
    project_look(project);
    browser_note_history(project->browser);
}

static bool accept_name(void *context, const char *name, Error *error)
{
    Project *project = context;
    const HistoryEntry *run = run_in_question(project);
    bool ok = !run || history_label_run(".", run->number, name, run->is_pinned, error);
    look_again(project);
    return ok;
}

static void ask_name(Project *project, const HistoryEntry *run)
{
    project->question.run_number = run->number;
    browser_prompt(project->browser,
                   &(Prompt){"name of the run", run->name, "before the fix", project, accept_name});
}

static void toggle_pin(Project *project, const HistoryEntry *run)
{
    Error error;
    if (history_label_run(".", run->number, run->name, !run->is_pinned, &error))
        browser_say(project->browser, "run %u is %s", run->number,
                    run->is_pinned ? "no longer pinned" : "pinned, and stays whatever the budget");
    else
        browser_say_error(project->browser, &error);
    look_again(project);
}

static void forget(void *context)
{
    Project *project = context;
    const HistoryEntry *run = run_in_question(project);
    Error error;
    if (run && string_equal(run->trace_folder, project->shared->folder))
        browser_open_run(project->browser, browser_recording_folder(project->browser));
    if (run && !history_forget_run(".", run->number, &error))
        browser_say_error(project->browser, &error);
    look_again(project);
}

static void confirm_forgetting(Project *project, const HistoryEntry *run)
{
    project->question.run_number = run->number;
    char *title = history_run_title(run), *question = string_format("Delete %s for good?", title);
    browser_confirm(project->browser, question, forget, project);
    free(question);
    free(title);
}

static void leave_for(Project *project, const char *pane)
{
    browser_remember(project->browser);
    browser_show_pane(project->browser, pane);
}

static bool handle(Project *project, size_t row, Action action)
{
    const HistoryEntry *run = &project->history.items[row];
    if (action == ACTION_OPEN) {
        if (open_run(project, run))
            leave_for(project, "overview");
    } else if (action == ACTION_BASELINE) {
        browser_compare_with(project->browser, run->number);
        leave_for(project, "diff");
    } else if (action == ACTION_TOGGLE || action == ACTION_PIN_RUN) {
        toggle_pin(project, run);
    } else if (action == ACTION_NAME_RUN) {
        ask_name(project, run);
    } else if (action == ACTION_DELETE_RUN) {
        confirm_forgetting(project, run);
    } else if (action == ACTION_RERUN) {
        project_ask_command(project, run->command, true);
    } else {
        return false;
    }
    return true;
}

/* A trace that came from elsewhere joins the history now, so that it can be named or pinned. */
static const HistoryEntry *run_on_screen(Project *project)
{
    Error error = {0};
    bool is_finished = project->jobs.phase <= PHASE_BUILDING && !project->shared->loading->is_live;
    if (row_on_screen(project) < 0 && is_finished &&
        loop_keep_trace(".", project->shared->folder, NULL, &error))
        look_again(project);
    long row = row_on_screen(project);
    if (row < 0)
        browser_say(project->browser, "%s", error.kind ? error.message : "no finished run is open");
    return row < 0 ? NULL : &project->history.items[row];
}

bool history_handle_anywhere(Project *project, Action action)
{
    if (action != ACTION_EARLIER_RUN && action != ACTION_LATER_RUN && action != ACTION_HISTORY &&
        action != ACTION_NAME_RUN && action != ACTION_PIN_RUN)
        return false;
    project_look(project);
    if (action == ACTION_HISTORY) {
        project_come_to_front(project);
        project_go_to(project, PROJECT_STEP_HISTORY, project->history.count);
        long row = row_on_screen(project);
        list_move_to(&project->lists[PROJECT_STEP_HISTORY], row < 0 ? 0 : (size_t)row);
    } else if (action == ACTION_EARLIER_RUN || action == ACTION_LATER_RUN) {
        step_through_runs(project, action == ACTION_EARLIER_RUN ? 1 : -1);
    } else {
        const HistoryEntry *run = run_on_screen(project);
        if (run)
            (action == ACTION_NAME_RUN ? ask_name : toggle_pin)(project, run);
    }
    return true;
}

static void target(Project *project, size_t row, Target *target)
{
    *target =
        (Target){project->history.items[row].report_path, 1, project->history.items[row].command};
}

static const Hint hints[] = {{ACTION_OPEN, "open"},         {ACTION_BASELINE, "compare"},
                             {ACTION_TOGGLE, "pin"},        {ACTION_NAME_RUN, "name"},
                             {ACTION_RERUN, "run again"},   {ACTION_BACK, "steps"},
                             {ACTION_DELETE_RUN, "delete"}, {0}};

const ProjectStep step_history = {"History",        status,          count,
                                  draw_row,         hints,           .draw_around = draw_around,
                                  .handle = handle, .target = target};
