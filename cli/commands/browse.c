/* callsight browse: the full-screen browser, or one screen of it. */
#include "cli/importing.h"
#include "cli/messages.h"
#include "cli/report.h"
#include "tui/browser/app.h"
#include "tui/browser/help.h"
#include "tui/term/glyphs.h"
#include "tui/term/screenshot.h"

#include <stdio.h>

static const char *pane_name_at(size_t index)
{
    return pane_at(index) ? pane_at(index)->name : NULL;
}

static const Option browse_options[] = {
    {"pane", OPTION_CHOICE, "NAME", "Open on this pane", .choice_at = pane_name_at},
    {"filter", OPTION_TEXT, "REGEX", "Start with this filter on function names"},
    {"theme", OPTION_TEXT, "NAME", "dark, light, high-contrast, mono, one of your own, or a file"},
    {"keymap", OPTION_TEXT, "NAME", "default, vim, emacs, one of your own, or a file"},
    {"keys", OPTION_TEXT, "KEYS", "Press these keys first, such as '3 jj enter'"},
    {"screenshot", OPTION_FLAG, NULL, "Print the screen and exit; needs no terminal"},
    {"size", OPTION_TEXT, "WxH", "The size of the screenshot", "80x24"},
    {"format", OPTION_CHOICE, "text|ansi|svg", "The screenshot's format; the last two have colours",
     "text"},
    {"list-keys", OPTION_FLAG, NULL, "Print every action with its keys, and exit"},
    {0},
};

static int list_keys(const Arguments *arguments)
{
    Keymap keymap;
    Error error;
    if (!keymap_load(&keymap, argument_text(arguments, "keymap"), &error))
        return say_error(&error);
    Text text = {0};
    help_reference(&keymap, &text);
    fputs(text_string(&text), stdout);
    text_free(&text);
    return EXIT_SUCCESS;
}

static void print_screenshot(Browser *browser, const InputList *script, const char *format,
                             bool is_utf8)
{
    browser_play(browser, script);
    Text text = {0};
    const Theme *theme = browser_theme(browser);
    if (string_equal(format, "svg"))
        screenshot_svg(browser_grid(browser), theme, &text);
    else
        screenshot_text(browser_grid(browser), string_equal(format, "ansi") ? theme : NULL, is_utf8,
                        &text);
    fputs(text_string(&text), stdout);
    text_free(&text);
}

static bool read_options(const Arguments *arguments, BrowserOptions *options, InputList *script,
                         Error *error)
{
    const char *keys = argument_text(arguments, "keys"), *no_color = getenv("NO_COLOR");
    bool is_plain = argument_given(arguments, "screenshot")
                        ? string_equal(argument_text(arguments, "format"), "text")
                        : no_color && *no_color;
    *options = (BrowserOptions){
        .replay = replay_options_from(arguments, argument_operand(arguments, 0, "traces")),
        .symbols = symbol_options_from(arguments),
        .filter = argument_text(arguments, "filter"),
        .pane = argument_text(arguments, "pane"),
        .theme = argument_text(arguments, "theme"),
        .keymap = argument_text(arguments, "keymap"),
        .colors = is_plain ? 0 : 256,
    };
    if (options->replay.to_ns && options->replay.to_ns <= options->replay.from_ns)
        return error_set(error, ERROR_USAGE, "--to must be later than --from");
    return parse_screen_size(argument_text(arguments, "size"), &options->width, &options->height,
                             error) &&
           parse_inputs(keys ? keys : "", script, error);
}

static int browse(const Arguments *arguments)
{
    if (argument_given(arguments, "list-keys"))
        return list_keys(arguments);
    if (operand_needs_import(arguments))
        return run_on_import(arguments, browse);
    const char *format = argument_text(arguments, "format");
    bool is_utf8 = glyphs_use_locale();
    if (string_equal(format, "svg"))
        glyphs_use_utf8();
    BrowserOptions options;
    InputList script = {0};
    Error error;
    Browser *browser = read_options(arguments, &options, &script, &error)
                           ? browser_create(&options, &error)
                           : NULL;
    bool ok = browser;
    int ending_signal = 0;
    if (browser) {
        if (argument_given(arguments, "screenshot"))
            print_screenshot(browser, &script, format, is_utf8);
        else
            ok = browser_run(browser, &script, is_utf8, &ending_signal, &error);
        say_warnings(browser_warnings(browser));
        browser_destroy(browser);
    }
    ARRAY_FREE(&script);
    return !ok ? say_error(&error) : ending_signal ? 128 + ending_signal : EXIT_SUCCESS;
}

const Command command_browse = {
    .name = "browse",
    .group = GROUP_EXPLORE,
    .summary = "Set up, build, run and explore in the full-screen browser",
    .operands = "[DIR|FILE]",
    .description =
        "Opens the trace in DIR (traces by default), and follows it while it grows. `callsight` "
        "alone does the same. A FILE that `callsight import` reads is imported first. Press ? for "
        "the keys.\n\n"
        "KEYS is a list of words. A word is a key's name (enter, esc, tab, up, pgdn, space, "
        "ctrl-d) "
        "or else a run of characters. <enter> works inside a word too, as do <click:X,Y>, "
        "<drag:X,Y>, <drop:X,Y>, <wheel-down:X,Y> and <size:WxH>. Each key waits for the work of "
        "the one before.",
    .options = {browse_options, range_options, symbol_options},
    .max_operands = 1,
    .run = browse,
};
