/* The browser's life, and its loop: sleep, answer all the input that came, draw once. */
#include "tui/browser/background.h"
#include "tui/browser/commands.h"
#include "tui/browser/frame.h"
#include "tui/browser/navigation.h"
#include "tui/browser/parts.h"
#include "tui/browser/shared.h"
#include "tui/dialogs/dialog.h"
#include "tui/term/backdrop.h"
#include "tui/term/settings.h"
#include "tui/term/signals.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* Wake-ups may come by the thousand, as a build prints; this many pictures a second are enough. */
enum {
    FRAME_INTERVAL_MS = 30
};

static void add_warning(Browser *browser, const Error *error)
{
    string_list_addf(&browser->console.warnings, "%s", error_line(error).text);
    browser_say_error(browser, error);
}

static void load_settings(Browser *browser)
{
    Error error;
    const char *theme = browser->options.theme;
    browser->console.theme_name = theme ? string_copy(theme) : settings_recall_choice("theme");
    if (!console_load_theme(browser, &error))
        add_warning(browser, &error);
    if (!keymap_load(&browser->console.keymap, browser->options.keymap, &error))
        add_warning(browser, &error);
    for (Action action = ACTION_NONE; action < ACTION_COUNT; action++) {
        Figure *label = &browser->console.key_labels[action];
        if (browser->console.keymap.bindings[action].count)
            *label = key_label(browser->console.keymap.bindings[action].keys[0]);
        else
            snprintf(label->text, sizeof label->text, ":%s", action_name(action));
    }
}

Browser *browser_create(const BrowserOptions *options, Error *error)
{
    if (options->pane && pane_index(options->pane) == pane_count()) {
        error_set(error, ERROR_USAGE, "there is no pane '%s'", options->pane);
        return NULL;
    }
    Browser *browser = NEW(Browser);
    browser->options = *options;
    background_open(browser);
    if (!shared_open(browser, error)) {
        shared_close(browser);
        background_close(browser);
        free(browser);
        return NULL;
    }
    overlay_open(browser);
    grid_reset(&browser->console.grid, options->width, options->height);
    load_settings(browser);
    navigation_open(browser);
    return browser;
}

void browser_destroy(Browser *browser)
{
    background_end_tasks(browser);
    dialog_close(browser);
    navigation_close(browser);
    shared_close(browser);
    overlay_close(browser);
    signals_restore(); /* only now, since stopping a job can take its grace period */
    background_close(browser);
    string_list_free(&browser->console.warnings);
    free(browser->console.theme_name);
    grid_free(&browser->console.grid);
    grid_free(&browser->console.second_pane_picture);
    free(browser);
}

/* Sleeps until a wake-up, a key or the deadline (0 is none), and then takes in what has happened.
 */
static void wait_for_news(Browser *browser, uint64_t deadline_ns)
{
    if (!background_sleep(browser, browser->console.terminal ? STDIN_FILENO : -1, deadline_ns))
        browser->console.is_quitting = true;
    navigation_follow_trace(browser, shared_poll(browser));
    background_finish_ended_tasks(browser);
    for (size_t i = 0; i < pane_count(); i++) {
        PaneSlot *slot = pane_at(i)->poll ? pane_enter(browser, i) : NULL;
        if (slot)
            slot->kind->poll(slot->state);
        pane_set_acting(browser, NO_PANE);
    }
}

void browser_press(Browser *browser, Input input)
{
    dispatch_input(browser, input);
    frame_draw(browser);
}

void browser_pause(Browser *browser, uint64_t ns)
{
    wait_for_news(browser, clock_now_ns() + ns);
    frame_draw(browser);
}

static bool is_busy(Browser *browser)
{
    return header_work(browser, &(int){0});
}

static void settle(Browser *browser)
{
    browser_pause(browser, 0);
    while (!browser->console.is_quitting && is_busy(browser)) {
        wait_for_news(browser, 0);
        frame_draw(browser);
    }
}

void browser_play(Browser *browser, const InputList *script)
{
    settle(browser);
    for (size_t i = 0; i < script->count && !browser->console.is_quitting; i++) {
        dispatch_input(browser, script->items[i]);
        settle(browser);
    }
}

/* Panes learn their size by drawing, so each input is drawn, though only the last is sent. */
static bool answer_input(Browser *browser)
{
    bool had_input = false;
    Input input;
    while (!browser->console.is_quitting && terminal_read(browser->console.terminal, &input)) {
        browser_press(browser, input);
        had_input = true;
    }
    return had_input;
}

static void run_loop(Browser *browser, const InputList *script)
{
    uint64_t next_frame_ns = 0;
    for (size_t played = 0; !browser->console.is_quitting && !signals_ending();) {
        bool is_drawn = answer_input(browser);
        for (; played < script->count && !is_busy(browser); is_drawn = true) {
            browser_press(browser, script->items[played++]);
            browser_wake(browser);
        }
        if (browser->console.is_quitting)
            break;
        bool is_due = is_drawn || clock_now_ns() >= next_frame_ns;
        if (is_due) {
            if (!is_drawn)
                frame_draw(browser);
            terminal_show(browser->console.terminal, &browser->console.grid,
                          &browser->console.theme);
            next_frame_ns = clock_now_ns() + FRAME_INTERVAL_MS * NS_PER_MS;
        }
        wait_for_news(browser, is_due ? 0 : next_frame_ns);
    }
}

bool browser_run(Browser *browser, const InputList *script, bool is_utf8, int *ending_signal,
                 Error *error)
{
    browser->console.terminal = terminal_open(background_wake_descriptor(browser), is_utf8, error);
    if (!browser->console.terminal)
        return false;
    browser->console.is_on_light = backdrop_seems_light();
    console_load_theme(browser, &(Error){0}); /* what is wrong with it has been said */
    run_loop(browser, script);
    *ending_signal = browser->console.was_interrupted ? SIGINT : signals_ending();
    terminal_close(browser->console.terminal);
    browser->console.terminal = NULL;
    return true;
}
