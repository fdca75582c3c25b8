/* The Attach step: the programs that wait for a viewer. */
#include "tui/panes/project/project.h"

#define ATTACH_COLUMNS "%8s  %-8s %-9s "

static Role status(Project *project, Text *text)
{
    if (project->jobs.phase != PHASE_ATTACHED) {
        text_add(text, "to a running program");
        return ROLE_DIM;
    }
    text_addf(text, "recording process %d", (int)project->jobs.attached_pid);
    return ROLE_TEXT;
}

/* Nothing announces a new program, so the list is read again while it is on screen. */
static size_t count(Project *project)
{
    if (clock_now_ns() - project->attachables_ns >= NS_PER_S / 2) {
        attachables_free(&project->attachables);
        project->attachables = attachables_list();
        project->attachables_ns = clock_now_ns();
    }
    return project->attachables.count;
}

static void draw_row(Project *project, size_t row, Canvas canvas)
{
    const Attachable *program = &project->attachables.items[row];
    char pid[16];
    snprintf(pid, sizeof pid, "%d", (int)program->pid);
    int x = canvas_textf(canvas, 0, 0, ROLE_TEXT, ATTACH_COLUMNS, pid, program->mode,
                         program->has_viewer ? "attached" : "waiting");
    canvas_text_squeezed(canvas, x, 0, canvas.width - x, ROLE_TEXT, program->command);
}

static void draw_around(Project *project, Canvas *canvas)
{
    browser_wake_after(project->browser, NS_PER_S);
    if (project->attachables.count)
        canvas_textf(canvas_take_top(canvas, 1), 2, 0, ROLE_HEADING, ATTACH_COLUMNS "command",
                     "pid", "mode", "state");
    else
        draw_explanation(*canvas, "no program is waiting",
                         "start an instrumented one with TRACE_ENABLE=demand");
}

static bool handle(Project *project, size_t row, Action action)
{
    if (action == ACTION_OPEN)
        jobs_attach(project, project->attachables.items[row].pid);
    return action == ACTION_OPEN;
}

static const Hint hints[] = {{ACTION_OPEN, "attach"},
                             {ACTION_STOP, "leave"},
                             {ACTION_PANE_1, "watch"},
                             {ACTION_BACK, "steps"},
                             {0}};

const ProjectStep step_attach = {
    "Attach", status, count, draw_row, hints, .draw_around = draw_around, .handle = handle};
