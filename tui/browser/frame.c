/* Lays out the screen: header, tabs, one or two panes, the bottom line, and any dialog. */
#include "tui/browser/frame.h"
#include "tui/browser/background.h"
#include "tui/browser/navigation.h"
#include "tui/browser/parts.h"
#include "tui/dialogs/dialog.h"
#include "tui/widgets/draw.h"
#include "tui/widgets/function_facts.h"

enum {
    MIN_WIDTH = 60,
    MIN_HEIGHT = 16,
    KEYS_REST_AFTER_MS = 120,
};

static void draw_loading(const Browser *browser, Canvas canvas)
{
    const SessionStatus *status = browser_shared(browser)->loading;
    char *title = string_format("Reading %s", browser_shared(browser)->folder);
    int y = canvas.height * 2 / 5;
    canvas_text_centered(canvas, y, ROLE_STRONG, title);
    free(title);
    Canvas bar = canvas_part(canvas, (canvas.width - 40) / 2, y + 2, 40, 1);
    canvas_fill(bar, ROLE_BORDER, "─");
    draw_bar(bar, ROLE_BAR, share_of(status->done, status->total));
}

static void draw_pane(Browser *browser, size_t index, Canvas canvas)
{
    PaneSlot *slot = pane_enter(browser, index);
    Error why = {0};
    if (slot)
        slot->kind->draw(slot->state, canvas);
    else if (!pane_can_show(browser, index, &why) && why.kind)
        draw_problem(browser, canvas, why.message, why.hint);
    else
        draw_loading(browser, canvas);
    pane_set_acting(browser, NO_PANE);
    pane_slot(browser, index)->canvas = canvas;
}

/* NO_PANE if the pane in front has the whole width. */
static size_t second_pane(const Browser *browser, int width)
{
    const char *beside = pane_at(pane_in_front(browser))->beside;
    if (!beside || browser->console.hides_second_pane || width < MIN_WIDTH_FOR_TWO_PANES)
        return NO_PANE;
    size_t index = pane_index(beside);
    bool fits = index < pane_count() && pane_can_show(browser, index, NULL) &&
                pane_can_show(browser, pane_in_front(browser), NULL);
    return fits ? index : NO_PANE;
}

bool browser_is_scrolling(Browser *browser)
{
    uint64_t wait_ns = subtract_or_zero(
        browser->console.last_input_ns + KEYS_REST_AFTER_MS * NS_PER_MS, clock_now_ns());
    if (!browser->console.terminal || !wait_ns ||
        (browser->console.last_action != ACTION_UP && browser->console.last_action != ACTION_DOWN))
        return false;
    browser_wake_after(browser, wait_ns);
    return true;
}

/* It changes all over with each move of the cursor, so it waits for the keys to rest. */
static void draw_second_pane(Browser *browser, size_t index, Canvas canvas)
{
    Grid *picture = &browser->console.second_pane_picture;
    if (browser->console.pictured_beside != pane_in_front(browser) || !grid_fits(picture, canvas) ||
        !browser_is_scrolling(browser)) {
        grid_reset(picture, canvas.width, canvas.height);
        draw_pane(browser, index, canvas_of(picture));
        browser->console.pictured_beside = pane_in_front(browser);
    }
    canvas_paste(canvas, picture);
    pane_slot(browser, index)->canvas = canvas;
}

static void draw_panes(Browser *browser, Canvas canvas)
{
    size_t second = second_pane(browser, canvas.width);
    Canvas side = canvas_take_right(&canvas, second == NO_PANE ? 0 : canvas.width * 2 / 5);
    draw_pane(browser, pane_in_front(browser), canvas);
    if (second == NO_PANE) {
        browser->console.pictured_beside = NO_PANE;
        return;
    }
    canvas_fill(canvas_take_left(&side, 1), ROLE_BORDER, "│");
    draw_second_pane(browser, second, side);
}

static void draw_hint(const Browser *browser, Canvas *row, Hint hint)
{
    const char *key = browser_key(browser, hint.action);
    int width = text_width(key) + 1 + text_width(hint.label);
    if (width > row->width)
        return;
    Canvas cell = canvas_take_left(row, width + 2);
    canvas_text(cell, canvas_text(cell, 0, 0, ROLE_KEY, key) + 1, 0, ROLE_DIM, hint.label);
}

static bool suits_the_capture(const Profile *profile, Action action)
{
    if (action == ACTION_SLOWEST_CALL)
        return profile &&
               trace_info_require(&profile->info, CAN_COUNT_CALLS | CAN_SHOW_TIMELINE, NULL);
    CaptureMode mode = profile ? profile->info.mode : MODE_EVENTS;
    bool has_hooks = mode != MODE_SAMPLED && mode != MODE_BRANCHES && mode != MODE_STACKS;
    return action != ACTION_EXCLUDE || has_hooks;
}

/* For a pane that the trace cannot fill. */
static const Hint *remedies(const Browser *browser)
{
    static const Hint while_loading[] = {{ACTION_QUIT, "quit"}, {0}};
    static const Hint all[] = {{ACTION_COUNT_EVENT, "count an event"},
                               {ACTION_EDIT, "edit the config"},
                               {ACTION_RUN, "build and run"},
                               {ACTION_OPTIONS, "options"},
                               {ACTION_NEXT_PANE, "next pane"},
                               {ACTION_QUIT, "quit"},
                               {0}};
    const Shared *shared = browser_shared(browser);
    if (shared->loading->is_working)
        return while_loading;
    return shared->profile && pane_at(pane_in_front(browser))->needs & CAN_SHOW_COUNTERS ? all
                                                                                         : all + 2;
}

static void draw_hints(Browser *browser, Canvas row)
{
    Canvas corner = canvas_take_right(&row, text_width(browser_key(browser, ACTION_HELP)) + 5);
    draw_hint(browser, &corner, (Hint){ACTION_HELP, "help"});
    canvas_take_right(&row, 2);
    PaneSlot *slot = pane_enter(browser, pane_in_front(browser));
    const Hint *hints = remedies(browser);
    if (slot && slot->kind->hints)
        hints = slot->kind->hints(slot->state);
    for (; hints && hints->action; hints++)
        if (suits_the_capture(browser_shared(browser)->profile, hints->action))
            draw_hint(browser, &row, *hints);
    pane_set_acting(browser, NO_PANE);
}

static void draw_too_small(const Browser *browser, Canvas screen)
{
    char *text = string_format(
        "callsight needs %dx%d; this terminal is %dx%d. Enlarge it, or press "
        "%s to quit.",
        MIN_WIDTH, MIN_HEIGHT, screen.width, screen.height, browser_key(browser, ACTION_QUIT));
    draw_paragraph(screen, 0, ROLE_TEXT, text);
    free(text);
}

void frame_draw(Browser *browser)
{
    grid_reset(&browser->console.grid, browser->console.grid.width, browser->console.grid.height);
    Canvas screen = canvas_of(&browser->console.grid), body = screen;
    for (size_t i = 0; i < pane_count(); i++)
        pane_slot(browser, i)->canvas = (Canvas){0};
    if (screen.width < MIN_WIDTH || screen.height < MIN_HEIGHT) {
        draw_too_small(browser, screen);
        return;
    }
    Canvas header = canvas_take_top(&body, 1), tabs = canvas_take_top(&body, 1);
    Canvas footer = canvas_take_bottom(&body, 1);
    draw_panes(browser, body);
    header_draw(browser, header);
    tabs_draw(browser, tabs);
    draw_hints(browser, canvas_inset(footer, 1));
    overlay_draw(browser, screen);
}
