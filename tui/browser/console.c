/* What other parts may ask of the console. */
#include "tui/browser/browser.h"
#include "tui/browser/parts.h"

const Grid *browser_grid(const Browser *browser)
{
    return &browser->console.grid;
}

const Theme *browser_theme(const Browser *browser)
{
    return &browser->console.theme;
}

const StringList *browser_warnings(const Browser *browser)
{
    return &browser->console.warnings;
}

int browser_attach_pid(const Browser *browser)
{
    return browser->options.attach_pid;
}

const Capture *browser_attach_capture(const Browser *browser)
{
    return browser->options.attach_capture;
}

const char *browser_key(const Browser *browser, Action action)
{
    return browser->console.key_labels[action].text;
}

bool console_load_theme(Browser *browser, Error *error)
{
    Console *console = &browser->console;
    int colors = browser->options.colors;
    if (console->terminal)
        colors = MIN(colors, terminal_colors(console->terminal));
    return theme_load(&console->theme, console->theme_name, colors, console->is_on_light, error);
}
