/* The Messages pane: what the program logged, in order of time, narrowed by the filter. */
#include "engine/query/marks.h"
#include "tui/dialogs/dialogs.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/list.h"

#include <inttypes.h>

enum {
    THREAD_X = 15,
    TEXT_X = 27,
    FOOTER_ROWS = 3
};

typedef struct {
    PANE_START;
    Timeline *timeline;
    MessageList messages;
    uint64_t total;
    List list;
    Text copied;
} MessagesPane;

static void destroy(void *context)
{
    MessagesPane *pane = context;
    ARRAY_FREE(&pane->messages);
    text_free(&pane->copied);
}

/* NULL if there is none. */
static const Message *selected(const MessagesPane *pane)
{
    return pane->list.count ? &pane->messages.items[pane->list.cursor] : NULL;
}

static bool shows_thread(void *browser, ThreadId thread)
{
    return browser_shows_thread(browser, thread);
}

static void update(void *context, unsigned changes)
{
    MessagesPane *pane = context;
    if (!(changes & (CHANGED_PROFILE | CHANGED_FILTER)))
        return;
    bool keeps_place = selected(pane) && !(changes & CHANGED_TRACE);
    Message before = keeps_place ? *selected(pane) : (Message){0};
    bool follows_end = keeps_place && !(changes & CHANGED_FILTER) && pane->list.cursor &&
                       pane->list.cursor + 1 == pane->list.count;
    MessageQuery query = {timeline_pane_range(pane->shared), pane->shared->filter, shows_thread,
                          pane->browser};
    pane->timeline = pane->shared->view->timeline;
    ARRAY_FREE(&pane->messages);
    const Marks *marks = timeline_hold_marks(pane->timeline);
    pane->messages = query_messages(marks, &query);
    pane->total = marks->message_count;
    timeline_release_marks(pane->timeline);

    size_t row = 0;
    while (row < pane->messages.count &&
           (follows_end || pane->messages.items[row].time_ns < before.time_ns))
        row++;
    list_set_count(&pane->list, pane->messages.count);
    list_move_to(&pane->list, row);
}

static void draw_row(const MessagesPane *pane, Canvas row, const Marks *marks,
                     const Message *message)
{
    const ThreadStats *thread = profile_thread(pane->shared->view->whole, message->thread);
    char buffer[16];
    canvas_textf(row, 1, 0, ROLE_DIM, "%10.6f s", (double)message->time_ns / 1e9);
    if (thread)
        canvas_text_squeezed(row, THREAD_X, 0, TEXT_X - THREAD_X - 1, ROLE_DIM,
                             timeline_thread_label(thread, buffer));
    canvas_text(canvas_inset(row, 1), TEXT_X - 1, 0, style_tinted(ROLE_TEXT, message->color),
                message_text(marks, message));
}

static void draw(void *context, Canvas canvas)
{
    MessagesPane *pane = context;
    if (!pane->messages.count) {
        draw_explanation(
            canvas, pane->total ? "no message passes the filters" : "this trace has no messages",
            pane->total ? NULL : "callsight.h can add them");
        return;
    }
    Canvas heading = canvas_take_top(&canvas, 1), footer = canvas_take_bottom(&canvas, FOOTER_ROWS);
    canvas_text(heading, 9, 0, ROLE_HEADING, "time  thread      message");
    char *title = string_format("%zu of %zu", pane->list.cursor + 1, pane->messages.count);
    Canvas rule = canvas_take_top(&footer, 1);
    int x = draw_rule(rule, title);
    free(title);
    if (pane->messages.count < pane->total)
        canvas_textf(rule, x, 0, ROLE_DIM, "(%" PRIu64 " in all) ", pane->total);

    list_layout(&pane->list, canvas);
    const Marks *marks = timeline_hold_marks(pane->timeline);
    for (size_t row = pane->list.top; row < list_end(&pane->list); row++)
        draw_row(pane, canvas_row(canvas, (int)(row - pane->list.top)), marks,
                 &pane->messages.items[row]);
    draw_paragraph(canvas_inset(footer, 1), 0, ROLE_TEXT, message_text(marks, selected(pane)));
    timeline_release_marks(pane->timeline);
    list_draw_cursor(&pane->list, canvas, browser_has_focus(pane->browser));
}

/* Valid until the next call. */
static const char *selected_text(MessagesPane *pane)
{
    text_truncate(&pane->copied, 0);
    text_add(&pane->copied, message_text(timeline_hold_marks(pane->timeline), selected(pane)));
    timeline_release_marks(pane->timeline);
    return text_string(&pane->copied);
}

static bool handle(void *context, Action action)
{
    MessagesPane *pane = context;
    const Message *message = selected(pane);
    if (!message)
        return false;
    if (action == ACTION_OPEN)
        timeline_pane_open_at(pane->browser, message->thread, message->time_ns, 0);
    else if (action == ACTION_DETAILS)
        browser_show_text(pane->browser, "Message", selected_text(pane));
    else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH)
        list_handle(&pane->list, action == ACTION_NEXT_MATCH ? ACTION_DOWN : ACTION_UP);
    else
        return list_handle(&pane->list, action);
    return true;
}

static bool mouse(void *context, Mouse event)
{
    return event.kind == MOUSE_CLICK && list_click(&((MessagesPane *)context)->list, event.y - 1);
}

static const Hint *hints(void *context)
{
    static const Hint list[] = {{ACTION_OPEN, "go to the moment"},
                                {ACTION_FILTER, "search"},
                                {ACTION_DETAILS, "whole text"},
                                {ACTION_COPY, "copy"},
                                {0}};
    (void)context;
    return list;
}

static void target(void *pane, Target *chosen)
{
    if (selected(pane))
        *chosen = (Target){"", 0, selected_text(pane)};
}

static bool has_messages(const Marks *marks)
{
    return marks->message_count > 0;
}

const Pane pane_messages = {
    .name = "messages",
    .title = "Messages",
    .needs = CAN_SHOW_TIMELINE,
    .size = sizeof(MessagesPane),
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .target = target,
    .needs_marks = has_messages,
};
