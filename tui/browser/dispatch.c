/* From a key or a click to the dialog, pane or command that answers it. */
#include "tui/browser/state.h"

enum {
    TABS_ROW = 1,
    ROWS_A_WHEEL_STEP = 3
};

static bool offer_to_front(Browser *browser, Action action)
{
    PaneSlot *slot = pane_enter(browser, browser->front);
    bool is_taken = slot && slot->kind->handle && slot->kind->handle(slot->state, action);
    browser->acting = NO_PANE;
    return is_taken;
}

static bool offer_to_all(Browser *browser, Action action)
{
    bool is_taken = false;
    for (size_t i = 0; i < browser->panes.count && !is_taken; i++) {
        PaneSlot *slot =
            browser->panes.items[i].kind->handle_anywhere ? pane_enter(browser, i) : NULL;
        is_taken = slot && slot->kind->handle_anywhere(slot->state, action);
        browser->acting = NO_PANE;
    }
    return is_taken;
}

static bool perform(Browser *browser, Action action)
{
    if (action == ACTION_NONE)
        return false;
    size_t acting = browser->acting;
    bool is_taken = offer_to_front(browser, action) || browser_command(browser, action) ||
                    browser_filter_command(browser, action) || offer_to_all(browser, action);
    browser->acting = acting;
    browser->last_action = action;
    return is_taken;
}

void browser_do(Browser *browser, Action action)
{
    perform(browser, action);
}

static void take_key(Browser *browser, Key key)
{
    if (key == CONTROL('c')) {
        browser->is_quitting = browser->was_interrupted = true;
        return;
    }
    Action general = keymap_action(&browser->keymap, key, NULL);
    bool is_for_the_terminal = general == ACTION_SUSPEND || general == ACTION_REDRAW;
    if (browser->dialog && !(is_for_the_terminal && key < ' ')) {
        browser->dialog->key(browser->dialog, key);
        return;
    }
    Action own = keymap_action(&browser->keymap, key, browser_pane(browser));
    if (own || general) {
        if (!perform(browser, own))
            perform(browser, general);
    } else if (key & INPUT_ALT) {
        /* Esc and the next key came together, as they do over a slow link. */
        take_key(browser, INPUT_ESCAPE);
        take_key(browser, key & ~(Key)INPUT_ALT);
    } else {
        browser_say(browser, "%s does nothing here; %s shows the keys", key_label(key).text,
                    browser_key(browser, ACTION_HELP));
    }
}

static void pass_mouse(Browser *browser, Mouse mouse)
{
    PaneSlot *slot = pane_enter(browser, browser->front);
    bool is_taken = slot && slot->kind->mouse && slot->kind->mouse(slot->state, mouse);
    browser->acting = NO_PANE;
    if (is_taken || mouse.kind == MOUSE_CLICK)
        return;
    if (mouse.kind == MOUSE_DOUBLE_CLICK)
        perform(browser, ACTION_OPEN);
    for (int i = 0; mouse.kind != MOUSE_DOUBLE_CLICK && i < ROWS_A_WHEEL_STEP; i++)
        perform(browser, mouse.kind == MOUSE_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
}

static void take_mouse(Browser *browser, Mouse mouse)
{
    if (browser->dialog) {
        if (browser->dialog->mouse)
            browser->dialog->mouse(browser->dialog, mouse);
        return;
    }
    for (size_t i = 0; i < browser->panes.count; i++) {
        const PaneSlot *slot = &browser->panes.items[i];
        Mouse own = {mouse.kind, mouse.x - slot->canvas.left, mouse.y - slot->canvas.top};
        bool is_inside =
            own.x >= 0 && own.y >= 0 && own.x < slot->canvas.width && own.y < slot->canvas.height;
        bool is_on_tab = mouse.y == TABS_ROW && mouse.x >= slot->tab_from && mouse.x < slot->tab_to;
        if (is_inside && i == browser->front) {
            pass_mouse(browser, own);
            return;
        }
        if ((is_inside || is_on_tab) && i != browser->front && mouse.kind == MOUSE_CLICK) {
            browser_remember(browser);
            browser_bring_to_front(browser, i);
            return;
        }
    }
}

void browser_take_input(Browser *browser, Input input)
{
    if (input.kind == INPUT_IS_RESIZE) {
        grid_reset(&browser->grid, input.width, input.height);
        return;
    }
    text_truncate(&browser->message, 0);
    browser->awaited_key = 0;
    browser->awaits_trace = false;
    browser->last_input_ns = clock_now_ns();
    if (input.kind == INPUT_IS_KEY)
        take_key(browser, input.key);
    else
        take_mouse(browser, input.mouse);
}

const char *browser_key(const Browser *browser, Action action)
{
    return browser->key_labels[action].text;
}
