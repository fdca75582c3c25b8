/* The engine's advice is written for a shell. Here it gets the keys that do the same. */
#include "tui/browser/browser.h"

/* The first that fits is taken. `words` stands in its place, with the action's key for the %.
 * A command that is left open takes any arguments. */
static const struct {
    const char *phrase, *words;
    Action action;
} phrases[] = {
    {"`callsight tune`", "%", ACTION_TUNE},
    {"`callsight doctor`", "%", ACTION_DOCTOR},
    {"`callsight doctor --exe`", "%", ACTION_DOCTOR},
    {"`callsight build`", "a build (%)", ACTION_BUILD},
    {"`callsight run`", "a run (%)", ACTION_RUN},
    {"`callsight run -- PROGRAM`", "a run (%)", ACTION_RUN},
    {"`callsight scan .`", "Selection, in Project (%),", ACTION_PANE_9},
    {"record with `callsight run --memory`", "press % to follow allocations in the next run",
     ACTION_FOLLOW_MEMORY},
    {"add `counter page-faults` (or `counter cycles,instructions`) and `counter-func NAME` to "
     "trace.config, then build and run",
     "select a function in another pane, press % to choose an event, and run again",
     ACTION_COUNT_EVENT},
    {"`callsight snapshot ", "%", ACTION_TAKE_SNAPSHOT},
    {"`callsight analyze --format json --top 0`", "an export (%)", ACTION_EXPORT},
    {"`callsight init`", "Init, under Set up in Project (%),", ACTION_PANE_9},
    {"`callsight scan`", "Selection, in Project (%),", ACTION_PANE_9},
    {"--repeat 7", "more repeats (%)", ACTION_REPEATS},
    {"--subtract-overhead", "the hooks' cost taken out (%)", ACTION_SUBTRACT_OVERHEAD},
    {"--thread ", "% ", ACTION_THREADS},
    {"--from ", "a time range (%) ", ACTION_TIME_RANGE},
};

static size_t add_phrase(const Browser *browser, const char *at, Text *text)
{
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (!string_starts_with(at, phrases[i].phrase))
            continue;
        const char *words = phrases[i].words, *key = strchr(words, '%');
        text_addf(text, "%.*s%s%s", (int)(key - words), words,
                  browser_key(browser, phrases[i].action), key + 1);
        size_t length = strlen(phrases[i].phrase);
        const char *end = *at == '`' && at[length - 1] == ' ' ? strchr(at + length, '`') : NULL;
        return end ? (size_t)(end + 1 - at) : length;
    }
    return 0;
}

static bool starts_with_option_of_run(const char *at)
{
    if (!string_starts_with(at, "--"))
        return false;
    size_t length = strspn(at + 2, "abcdefghijklmnopqrstuvwxyz-");
    for (CaptureSetting setting = 0; setting < CAPTURE_SETTING_COUNT; setting++) {
        const char *option = capture_rows[setting].option;
        if (option && strlen(option) == length && string_starts_with(at + 2, option))
            return true;
    }
    return false;
}

char *browser_advice(const Browser *browser, const char *advice)
{
    static const char run[] = "`callsight run ";
    Text text = {0};
    bool names_option = false;
    for (const char *at = advice; *at;) {
        size_t length = add_phrase(browser, at, &text);
        if (!length && string_starts_with(at, run) && starts_with_option_of_run(at + strlen(run))) {
            text_add_char(&text, '`');
            length = strlen(run);
        }
        names_option |= starts_with_option_of_run(at);
        if (!length)
            text_add_char(&text, *at++);
        at += length;
    }
    text_add(&text, "");
    if (names_option)
        text_addf(&text, " (%s sets it)", browser_key(browser, ACTION_OPTIONS));
    return text_take(&text);
}
