/* A thread on one row. Its outer calls would make it look busy while it waits, so the row has the
 * innermost call of each moment, drawn as its state. */
#include "tui/panes/timeline/timeline.h"

static void label_wait(const TimelinePane *pane, Canvas cell, const ActivityRun *run)
{
    const StateLook *look = timeline_state_look(run->activity.state);
    const char *name = timeline_name(pane, run->activity.function);
    StringList wordings = {0};
    if (run->activity.caller != NO_ID) {
        const char *caller = timeline_name(pane, run->activity.caller);
        string_list_addf(&wordings, " %s in %s › %s ", look->word, caller, name);
    }
    string_list_addf(&wordings, " %s in %s ", look->word, name);
    string_list_addf(&wordings, " %s ", name);
    string_list_add(&wordings, look->word);
    timeline_label_pattern(cell, look->role, (const char *const *)wordings.items, wordings.count);
    string_list_free(&wordings);
}

static void draw_short_calls(const TimelinePane *pane, Canvas cell, FunctionId function)
{
    Style style = timeline_folded_style(pane, function);
    char *name = string_format(" %s ", timeline_name(pane, function));
    canvas_fill(cell, style, "░");
    timeline_label_pattern(cell, style, (const char *[]){name}, 1);
    free(name);
}

void timeline_draw_strip(TimelinePane *pane, Canvas row, ThreadId thread, uint32_t first_depth)
{
    ActivityRuns runs = query_activity_runs(pane->timeline, thread, pane->view, &pane->lane);
    ARRAY_EACH(run, &runs) {
        Canvas cell = canvas_part(row, run->x, 0, run->width, 1);
        const StateLook *look = timeline_state_look(run->activity.state);
        if (run->activity.state != THREAD_RUNNING) {
            canvas_fill(cell, look->role, look->glyph);
            label_wait(pane, cell, run);
        } else if (run->activity.is_many) {
            draw_short_calls(pane, cell, run->activity.function);
        } else if (run->call.depth >= first_depth) {
            timeline_draw_call(pane, cell, &run->call, ROLE_TEXT);
        }
    }
    ARRAY_FREE(&runs);
}

bool timeline_strip_call(TimelinePane *pane, ThreadId thread, int column, TimelineCall *call)
{
    ActivityRuns runs = query_activity_runs(pane->timeline, thread, pane->view, &pane->lane);
    bool has_call = false;
    ARRAY_EACH(run, &runs) {
        if (run->has_call && column >= run->x && column < run->x + run->width) {
            *call = run->call;
            has_call = true;
        }
    }
    ARRAY_FREE(&runs);
    return has_call;
}
