/* What the other threads did during the selected call, in words. */
#include "tui/panes/timeline/timeline.h"

enum {
    WIDTH_FOR_CALLERS = 120
};

/* "blocked in update › pthread_mutex_lock". Where no waiting was recorded, the state is unknown. */
static void describe_activity(const TimelinePane *pane, Activity activity, bool with_caller,
                              Text *text)
{
    if (pane->shared->view->whole->info.capabilities & CAN_SHOW_WAITING &&
        (activity.state != THREAD_RUNNING || timeline_extent(pane->timeline).has_waiting))
        text_addf(text, "%s ", timeline_state_look(activity.state)->word);
    text_add(text, "in ");
    /* "in usleep" alone would say nothing of the program. */
    const FunctionStats *stats = profile_function(pane->shared->view->whole, activity.function);
    with_caller |= stats && stats->identity->kind == FUNCTION_LIBRARY;
    if (with_caller && activity.caller != NO_ID)
        text_addf(text, "%s › ", timeline_name(pane, activity.caller));
    text_add(text, timeline_name(pane, activity.function));
}

void timeline_draw_meanwhile(const TimelinePane *pane, Canvas row)
{
    int x = canvas_text(row, 0, 0, ROLE_DIM, "meanwhile ");
    const Meanwhile *meanwhile = &pane->meanwhile;
    size_t rest = meanwhile->left_out;
    ARRAY_EACH(group, &meanwhile->groups) {
        Text words = {0};
        text_addf(&words, "%zu ", group->threads);
        describe_activity(pane, group->activity, row.width >= WIDTH_FOR_CALLERS, &words);
        int needed = text_width(words.data) +
                     (group == ARRAY_LAST(&meanwhile->groups) ? 0 : text_width("+99"));
        if (group == meanwhile->groups.items ||
            (rest == meanwhile->left_out && x + needed <= row.width))
            x = canvas_text(row, x, 0, timeline_state_look(group->activity.state)->role,
                            words.data) +
                2;
        else
            rest += group->threads;
        text_free(&words);
    }
    if (rest)
        canvas_textf(row, x - 1, 0, ROLE_DIM, "+%zu", rest);
}

void timeline_describe_meanwhile(const TimelinePane *pane, Text *sheet)
{
    const Meanwhile *meanwhile = &pane->meanwhile;
    if (meanwhile->groups.count)
        text_add(sheet, "\n# The other threads, for most of this call\n");
    ARRAY_EACH(group, &meanwhile->groups) {
        if (group->threads > 1)
            text_addf(sheet, "%zu threads\t", group->threads);
        else
            text_addf(sheet, "thread %u\t",
                      profile_thread(pane->shared->view->whole, group->first)->tid);
        describe_activity(pane, group->activity, true, sheet);
        text_add(sheet, group->activity.is_many ? ", among other short calls\n" : "\n");
    }
    if (meanwhile->left_out)
        text_addf(sheet, "and %zu more\n", meanwhile->left_out);
}
