/* The History step: the runs whose reports are kept. */
#include "tui/panes/project/project.h"

#include <time.h>

#define HISTORY_COLUMNS "%3s  %-12s  %8s  %6s  %6s  "

static Role status(Project *project, Text *text)
{
    size_t count = project->history.count;
    if (count)
        text_addf(text, "%zu run%s kept for Diff", count, count == 1 ? "" : "s");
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
    const HistoryEntry *entry = &project->history.items[row];
    char number[16], when[32] = "", status_text[16];
    time_t time = (time_t)entry->time;
    struct tm local;
    if (localtime_r(&time, &local))
        strftime(when, sizeof when, "%b %e %H:%M", &local);
    snprintf(number, sizeof number, "%u", entry->number);
    snprintf(status_text, sizeof status_text, "%d", entry->status);
    int x = canvas_textf(canvas, 0, 0, entry->status ? ROLE_BAD : ROLE_TEXT, HISTORY_COLUMNS,
                         number, when, format_duration(entry->wall_ns).text,
                         format_count(entry->calls).text, status_text);
    canvas_text_squeezed(canvas, x, 0, canvas.width - x, ROLE_TEXT, entry->command);
}

static void draw_around(Project *project, Canvas *canvas)
{
    if (project->history.count)
        canvas_textf(canvas_take_top(canvas, 1), 2, 0, ROLE_HEADING, HISTORY_COLUMNS "command",
                     "run", "when", "time", "calls", "status");
    else
        draw_explanation(*canvas, "the reports of the latest runs will be here", NULL);
}

static bool handle(Project *project, size_t row, Action action)
{
    if (action == ACTION_OPEN)
        project_ask_command(project, project->history.items[row].command, true);
    return action == ACTION_OPEN;
}

static void target(Project *project, size_t row, Target *target)
{
    *target =
        (Target){project->history.items[row].report_path, 1, project->history.items[row].command};
}

static const Hint hints[] = {{ACTION_OPEN, "run this command"},
                             {ACTION_PANE_8, "compare runs"},
                             {ACTION_COPY, "copy"},
                             {ACTION_BACK, "steps"},
                             {0}};

const ProjectStep step_history = {"History",        status,          count,
                                  draw_row,         hints,           .draw_around = draw_around,
                                  .handle = handle, .target = target};
