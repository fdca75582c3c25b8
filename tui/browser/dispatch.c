/* From a key or a click to the dialog, pane or command that answers it. */
#include "tui/browser/commands.h"
#include "tui/browser/navigation.h"
#include "tui/browser/parts.h"
#include "tui/browser/shared.h"
#include "tui/dialogs/dialog.h"

enum {
    TABS_ROW = 1,
    ROWS_A_WHEEL_STEP = 3
};

static void take_key(Browser *browser, Key key)
{
    if (key == CONTROL('c')) {
        browser->console.is_quitting = browser->console.was_interrupted = true;
        return;
    }
    Action general = keymap_action(&browser->console.keymap, key, NULL);
    bool is_for_the_terminal = general == ACTION_SUSPEND || general == ACTION_REDRAW;
    Dialog *dialog = overlay_dialog(browser);
    if (dialog && !(is_for_the_terminal && key < ' ')) {
        dialog->key(dialog, key);
        return;
    }
    Action own = keymap_action(&browser->console.keymap, key, browser_pane(browser));
    if (own || general) {
        if (!commands_perform(browser, own))
            commands_perform(browser, general);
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
    PaneSlot *slot = pane_enter(browser, pane_in_front(browser));
    bool is_taken = slot && slot->kind->mouse && slot->kind->mouse(slot->state, mouse);
    pane_set_acting(browser, NO_PANE);
    if (is_taken || mouse.kind == MOUSE_CLICK)
        return;
    if (mouse.kind == MOUSE_DOUBLE_CLICK)
        commands_perform(browser, ACTION_OPEN);
    for (int i = 0; mouse.kind != MOUSE_DOUBLE_CLICK && i < ROWS_A_WHEEL_STEP; i++)
        commands_perform(browser, mouse.kind == MOUSE_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
}

static void pass_drag(Browser *browser, Mouse mouse)
{
    PaneSlot *slot = pane_enter(browser, pane_in_front(browser));
    if (slot && slot->kind->drag)
        slot->kind->drag(slot->state, (Mouse){mouse.kind, mouse.x - slot->canvas.left,
                                              mouse.y - slot->canvas.top});
    pane_set_acting(browser, NO_PANE);
}

static void take_mouse(Browser *browser, Mouse mouse)
{
    Dialog *dialog = overlay_dialog(browser);
    if (mouse.kind == MOUSE_DRAG || mouse.kind == MOUSE_DROP) {
        if (!dialog)
            pass_drag(browser, mouse);
        return;
    }
    if (dialog) {
        if (dialog->mouse)
            dialog->mouse(dialog, mouse);
        return;
    }
    for (size_t i = 0; i < pane_count(); i++) {
        const PaneSlot *slot = pane_slot(browser, i);
        Mouse own = {mouse.kind, mouse.x - slot->canvas.left, mouse.y - slot->canvas.top};
        bool is_inside =
            own.x >= 0 && own.y >= 0 && own.x < slot->canvas.width && own.y < slot->canvas.height;
        bool is_on_tab = mouse.y == TABS_ROW && mouse.x >= slot->tab_from && mouse.x < slot->tab_to;
        if (is_inside && i == pane_in_front(browser)) {
            pass_mouse(browser, own);
            return;
        }
        if ((is_inside || is_on_tab) && i != pane_in_front(browser) && mouse.kind == MOUSE_CLICK) {
            browser_remember(browser);
            navigation_bring_to_front(browser, i);
            return;
        }
    }
}

static void take_paste(Browser *browser, const char *text)
{
    Dialog *dialog = overlay_dialog(browser);
    if (dialog && dialog->paste)
        dialog->paste(dialog, text);
    else if (!dialog)
        browser_say(browser, "a paste is text, and no prompt is open for it");
}

void dispatch_input(Browser *browser, Input input)
{
    if (input.kind == INPUT_IS_RESIZE) {
        grid_reset(&browser->console.grid, input.width, input.height);
        return;
    }
    if (input.kind == INPUT_IS_BACKGROUND) {
        browser->console.is_on_light = input.is_light;
        console_load_theme(browser, &(Error){0});
        return;
    }
    overlay_clear_message(browser);
    shared_stop_awaiting(browser);
    navigation_stop_awaiting(browser);
    browser->console.last_input_ns = clock_now_ns();
    if (input.kind == INPUT_IS_KEY)
        take_key(browser, input.key);
    else if (input.kind == INPUT_IS_PASTE)
        take_paste(browser, input.pasted);
    else
        take_mouse(browser, input.mouse);
}
