/* The event loop: sleep, answer all the input that came, draw once. */
#include "tui/browser/state.h"
#include "tui/term/signals.h"

#include <signal.h>

/* Wake-ups may come by the thousand, as a build prints; this many pictures a second are enough. */
enum {
    FRAME_INTERVAL_MS = 30
};

void browser_press(Browser *browser, Input input)
{
    browser_take_input(browser, input);
    browser_draw(browser);
}

void browser_pause(Browser *browser, uint64_t ns)
{
    browser_wait(browser, clock_now_ns() + ns);
    browser_draw(browser);
}

static bool is_busy(Browser *browser)
{
    Text work = {0};
    bool has_work = browser_describe_work(browser, &work);
    text_free(&work);
    return has_work;
}

static void settle(Browser *browser)
{
    browser_pause(browser, 0);
    while (!browser->is_quitting && is_busy(browser)) {
        browser_wait(browser, 0);
        browser_draw(browser);
    }
}

void browser_play(Browser *browser, const InputList *script)
{
    settle(browser);
    for (size_t i = 0; i < script->count && !browser->is_quitting; i++) {
        browser_take_input(browser, script->items[i]);
        settle(browser);
    }
}

static void use_terminal_colors(Browser *browser)
{
    Error reported_already;
    int colors = MIN(browser->options.colors, terminal_colors(browser->terminal));
    theme_load(&browser->theme, browser->options.theme, colors, &reported_already);
}

/* Panes learn their size by drawing, so each input is drawn, though only the last is sent. */
static bool answer_input(Browser *browser)
{
    bool had_input = false;
    Input input;
    while (!browser->is_quitting && terminal_read(browser->terminal, &input)) {
        browser_press(browser, input);
        had_input = true;
    }
    return had_input;
}

static void run_loop(Browser *browser, const InputList *script)
{
    uint64_t next_frame_ns = 0;
    for (size_t played = 0; !browser->is_quitting && !signals_ending();) {
        bool is_drawn = answer_input(browser);
        for (; played < script->count && !is_busy(browser); is_drawn = true) {
            browser_press(browser, script->items[played++]);
            browser_wake(browser);
        }
        if (browser->is_quitting)
            break;
        bool is_due = is_drawn || clock_now_ns() >= next_frame_ns;
        if (is_due) {
            if (!is_drawn)
                browser_draw(browser);
            terminal_show(browser->terminal, &browser->grid, &browser->theme);
            next_frame_ns = clock_now_ns() + FRAME_INTERVAL_MS * NS_PER_MS;
        }
        browser_wait(browser, is_due ? 0 : next_frame_ns);
    }
}

bool browser_run(Browser *browser, const InputList *script, bool is_utf8, int *ending_signal,
                 Error *error)
{
    browser->terminal = terminal_open(browser->wake, is_utf8, error);
    if (!browser->terminal)
        return false;
    use_terminal_colors(browser);
    run_loop(browser, script);
    *ending_signal = browser->was_interrupted ? SIGINT : signals_ending();
    terminal_close(browser->terminal);
    browser->terminal = NULL;
    return true;
}
