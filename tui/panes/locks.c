/* The Locks pane: locks by the waiting that they caused, each with its holders and its waiters. */
#include "engine/query/waits.h"
#include "tui/dialogs/dialogs.h"
#include "tui/panes/timeline/timeline.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/list.h"

enum {
    PARTIES_SHOWN = 5, /* holders of a lock, and as many waiters */
    BAR_WIDTH = 10,
    WAITING_END = 21,
    WAITS_END = 28,
    LONGEST_END = 38,
    NAME_X = 40,
    FOOTER_ROWS = 3,
    NARROWEST_WITH_BARS = 100
};

typedef struct {
    const LockStats *lock;
    const Holder *holder;    /* or */
    const WaitGroup *waiter; /* or neither, for the lock itself */
} Row;

typedef struct {
    PANE_START;
    ARRAY(Row) rows;
    List list;
} LocksPane;

static void destroy(void *context)
{
    ARRAY_FREE(&((LocksPane *)context)->rows);
}

static bool matches(const LocksPane *pane, const LockStats *lock)
{
    const Profile *profile = pane->shared->profile;
    Regex *filter = pane->shared->filter;
    bool is_match = !filter || regex_matches(filter, lock->name);
    ARRAY_EACH(holder, &lock->holders)
        is_match =
            is_match || regex_matches(filter, party_name(profile, NULL, holder->longest.function));
    ARRAY_EACH(waiter, &lock->waiters)
        is_match =
            is_match || regex_matches(filter, party_name(profile, NULL, waiter->longest.caller));
    return is_match;
}

static void update(void *context, unsigned changes)
{
    LocksPane *pane = context;
    if (!(changes & (CHANGED_PROFILE | CHANGED_FILTER)))
        return;
    pane->rows.count = 0;
    ARRAY_EACH(lock, &pane->shared->profile->waits.locks) {
        if (!matches(pane, lock))
            continue;
        ARRAY_PUSH(&pane->rows, (Row){lock});
        for (size_t i = 0; i < MIN(lock->holders.count, (size_t)PARTIES_SHOWN); i++)
            ARRAY_PUSH(&pane->rows, (Row){lock, .holder = &lock->holders.items[i]});
        for (size_t i = 0; i < MIN(lock->waiters.count, (size_t)PARTIES_SHOWN); i++)
            ARRAY_PUSH(&pane->rows, (Row){lock, .waiter = &lock->waiters.items[i]});
    }
    list_set_count(&pane->list, pane->rows.count);
}

/* NULL for a holder's row. */
static const Wait *longest_wait(const Row *row)
{
    return row->holder ? NULL : row->waiter ? &row->waiter->longest : &row->lock->longest;
}

static const Hold *worst_hold(const LocksPane *pane, const Row *row)
{
    return row->holder ? &row->holder->longest
                       : query_hold_behind(pane->shared->profile, longest_wait(row));
}

/* In a narrow pane the names need the room of the bars. */
static int columns_saved(Canvas canvas)
{
    return canvas.width < NARROWEST_WITH_BARS ? BAR_WIDTH + 1 : 0;
}

static void draw_row(const LocksPane *pane, Canvas canvas, const Row *row)
{
    const Profile *profile = pane->shared->profile;
    Namer namer = browser_namer(pane->browser);
    uint64_t ns = row->holder   ? row->holder->ns
                  : row->waiter ? row->waiter->ns
                                : row->lock->wait_ns;
    bool is_lock = !row->holder && !row->waiter;
    Style style = is_lock ? ROLE_STRONG : ROLE_TEXT;
    Text words = {0};
    int saved = columns_saved(canvas);
    if (is_lock && !saved)
        draw_bar(canvas_part(canvas, 1, 0, BAR_WIDTH, 1), ROLE_BLOCKED,
                 share_of(ns, profile->waits.locks.items[0].wait_ns));
    canvas_text_right(canvas, WAITING_END - saved, 0, style, format_duration(ns).text);
    if (row->holder) {
        const Hold *hold = &row->holder->longest;
        canvas_text_right(canvas, LONGEST_END - saved, 0, style,
                          format_duration(hold->end_ns - hold->start_ns).text);
        text_addf(&words, "  held by %s", party_name(profile, &namer, hold->function));
        describe_meanwhile(&words, profile, &namer, hold);
    } else {
        canvas_text_right(canvas, WAITS_END - saved, 0, style,
                          format_count(row->waiter ? row->waiter->count : row->lock->waits).text);
        canvas_text_right(canvas, LONGEST_END - saved, 0, style,
                          format_duration(wait_duration(longest_wait(row))).text);
        text_addf(&words, is_lock ? "%s" : "  wanted by %s",
                  is_lock ? row->lock->name
                          : party_name(profile, &namer, row->waiter->longest.caller));
    }
    canvas_text_squeezed(canvas, NAME_X - saved, 0, canvas.width - NAME_X + saved - 1,
                         row->holder ? ROLE_HOT : style, text_string(&words));
    text_free(&words);
}

/* The selected row in full, since the list may have cut it. */
static void draw_footer(const LocksPane *pane, Canvas canvas, const Row *row)
{
    const Profile *profile = pane->shared->profile;
    Namer namer = browser_namer(pane->browser);
    Text words = {0};
    draw_rule(canvas_take_top(&canvas, 1), row->holder ? "Longest hold" : "Longest wait");
    if (!row->holder) {
        const Wait *wait = longest_wait(row);
        text_addf(&words, "%s waited ", party_name(profile, &namer, wait->caller));
        describe_wait_cause(&words, profile, &namer,
                            &(WaitCause){{1, wait_duration(wait), *wait}, worst_hold(pane, row)});
    } else {
        text_addf(&words, "%s was ", row->lock->name);
        describe_hold(&words, profile, &namer, worst_hold(pane, row));
    }
    draw_paragraph(canvas_inset(canvas, 1), 0, ROLE_TEXT, text_string(&words));
    text_free(&words);
}

static void draw(void *context, Canvas canvas)
{
    LocksPane *pane = context;
    if (!pane->rows.count) {
        draw_explanation(canvas,
                         pane->shared->view->whole->waits.locks.count
                             ? "no wait for a lock passes the filters"
                             : "no thread of this trace waited for a lock",
                         NULL);
        return;
    }
    Canvas heading = canvas_take_top(&canvas, 1);
    int saved = columns_saved(canvas);
    canvas_text_right(heading, WAITING_END - saved, 0, ROLE_HEADING, "waiting");
    canvas_text_right(heading, WAITS_END - saved, 0, ROLE_HEADING, "waits");
    canvas_text_right(heading, LONGEST_END - saved, 0, ROLE_HEADING, "longest");
    canvas_text(heading, NAME_X - saved, 0, ROLE_HEADING, "lock");
    draw_footer(pane, canvas_take_bottom(&canvas, FOOTER_ROWS),
                &pane->rows.items[pane->list.cursor]);
    list_layout(&pane->list, canvas);
    for (size_t row = pane->list.top; row < list_end(&pane->list); row++)
        draw_row(pane, canvas_row(canvas, (int)(row - pane->list.top)), &pane->rows.items[row]);
    list_draw_cursor(&pane->list, canvas, browser_has_focus(pane->browser));
}

static bool handle(void *context, Action action)
{
    LocksPane *pane = context;
    if (!pane->rows.count)
        return false;
    const Row *row = &pane->rows.items[pane->list.cursor];
    const Wait *wait = longest_wait(row);
    if (action == ACTION_OPEN && wait) {
        browser_open_call(pane->browser, wait->function == NO_ID ? wait->caller : wait->function,
                          wait_reference(wait));
    } else if (action == ACTION_OPEN || action == ACTION_HOLDER) {
        timeline_pane_open_hold(pane->browser, pane->shared->profile, worst_hold(pane, row));
    } else {
        if (action_uses_selection(action))
            browser_select_function(pane->browser,
                                    wait ? wait->caller : row->holder->longest.function);
        return list_handle(&pane->list, action);
    }
    return true;
}

static bool mouse(void *context, Mouse event)
{
    return event.kind == MOUSE_CLICK && list_click(&((LocksPane *)context)->list, event.y - 1);
}

static const Hint *hints(void *context)
{
    static const Hint list[] = {{ACTION_OPEN, "open the longest"},
                                {ACTION_HOLDER, "holder"},
                                {ACTION_FILTER, "filter"},
                                {ACTION_EDIT, "edit"},
                                {0}};
    (void)context;
    return list;
}

static bool has_locks(const Profile *profile)
{
    return profile->waits.locks.count > 0;
}

const Pane pane_locks = {
    .name = "locks",
    .title = "Locks",
    .needs = CAN_SHOW_TIMELINE,
    .size = sizeof(LocksPane),
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = mouse,
    .hints = hints,
    .needs_figures = has_locks,
};
