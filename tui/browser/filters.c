/* The commands that ask for a filter, a thread set or a time range. */
#include "tui/browser/state.h"

#include <inttypes.h>

static void preview_pattern(void *context, const char *text)
{
    browser_set_pattern(context, text, NULL);
}

/* The place was remembered before the preview began to move it. */
static bool accept_pattern(void *context, const char *text, Error *error)
{
    return browser_set_pattern(context, text, error);
}

static void cancel_pattern(void *context)
{
    browser_go_back(context);
}

static void ask_for_pattern(Browser *browser)
{
    browser_remember(browser);
    browser_prompt(browser, &(Prompt){.label = "Filter",
                                      .text = browser->shared.pattern,
                                      .example = "a regular expression, such as parse|^json_",
                                      .context = browser,
                                      .accept = accept_pattern,
                                      .preview = preview_pattern,
                                      .cancel = cancel_pattern});
}

/* An empty end is 0. */
static bool parse_range_end(const char *text, size_t length, uint64_t *ns)
{
    while (length && text[length - 1] == ' ')
        length--;
    char *end = string_copy_bytes(text, length);
    *ns = 0;
    bool ok = !*end || parse_duration(end + strspn(end, " "), ns);
    free(end);
    return ok;
}

static bool accept_range(void *context, const char *text, Error *error)
{
    Browser *browser = context;
    static const char *const separators[] = {"..", "to", "-"};
    const char *split = text + strlen(text), *second = split;
    for (size_t i = 0; i < COUNT_OF(separators) && !*split; i++)
        if (strstr(text, separators[i]))
            second = (split = strstr(text, separators[i])) + strlen(separators[i]);
    uint64_t from_ns, to_ns;
    if (!parse_range_end(text, split - text, &from_ns) ||
        !parse_range_end(second, strlen(second), &to_ns))
        return error_set(error, ERROR_USAGE, "write FROM..TO with units, such as 200ms..1.5s");
    if (to_ns && to_ns <= from_ns)
        return error_set(error, ERROR_USAGE, "the range ends before it starts");
    uint64_t last_ns = browser->shared.view->whole->last_ns;
    if (from_ns > last_ns)
        return error_set(error, ERROR_USAGE, "the trace ends at %s", format_duration(last_ns).text);
    browser_remember(browser);
    browser_set_range(browser, from_ns, to_ns);
    return true;
}

static void ask_for_range(Browser *browser)
{
    const Shared *shared = &browser->shared;
    Error error;
    if (!trace_info_require(&shared->profile->info, CAN_SHOW_TIMELINE, &error)) {
        browser_say_error(browser, &error);
        return;
    }
    Text now = {0};
    if (shared->from_ns || shared->to_ns)
        text_addf(&now, "%.12gms..", ns_to_ms(shared->from_ns));
    if (shared->to_ns)
        text_addf(&now, "%.12gms", ns_to_ms(shared->to_ns));
    browser_prompt(browser, &(Prompt){.label = "Time range",
                                      .text = text_string(&now),
                                      .example = "such as 200ms..1.5s; empty is the whole run",
                                      .context = browser,
                                      .accept = accept_range});
    text_free(&now);
}

/* By name where that picks the same threads, since names outlast a run and ids do not. */
static bool can_go_by_name(const Browser *browser, const bool *ticked, size_t index)
{
    const StringList *names = &browser->offered_names;
    const char *name = names->items[index];
    uint64_t number;
    for (size_t i = 0; i < names->count; i++)
        if (!ticked[i] && strcmp(names->items[i], name) == 0)
            return false;
    return *name && !strpbrk(name, ",*?[\\ ") && !parse_count(name, &number);
}

static void accept_threads(void *context, const bool *ticked, size_t count)
{
    Browser *browser = context;
    StringList chosen = {0};
    for (size_t i = 0; i < count; i++) {
        if (ticked[i] && can_go_by_name(browser, ticked, i))
            string_list_add_once(&chosen, browser->offered_names.items[i]);
        else if (ticked[i])
            string_list_addf(&chosen, "%" PRIu64, browser->offered.items[i]);
    }
    char *threads = memchr(ticked, false, count) ? string_list_join(&chosen, ",") : NULL;
    browser_remember(browser);
    browser_set_threads(browser, threads);
    free(threads);
    string_list_free(&chosen);
}

static void ask_for_threads(Browser *browser)
{
    ARRAY(Choice) choices = {0};
    StringList texts = {0};
    browser_clear_offer(browser);
    ARRAY_EACH(thread, &browser->shared.view->whole->threads) {
        string_list_addf(&texts, "%s%s%u", thread->name, *thread->name ? " " : "", thread->tid);
        string_list_addf(&texts, "%8s", format_duration(thread->traced_ns).text);
        bool is_chosen = browser->shared.threads && browser_shows_thread(browser, thread->id);
        ARRAY_PUSH(&choices,
                   (Choice){texts.items[texts.count - 2], texts.items[texts.count - 1], is_chosen});
        ARRAY_PUSH(&browser->offered, thread->tid);
        string_list_add(&browser->offered_names, thread->name);
    }
    browser_pick(browser, &(Picker){.title = "Threads",
                                    .choices = choices.items,
                                    .count = choices.count,
                                    .context = browser,
                                    .pick_many = accept_threads});
    ARRAY_FREE(&choices);
    string_list_free(&texts);
}

static void clear_filters(Browser *browser)
{
    browser_remember(browser);
    browser_set_pattern(browser, "", NULL);
    browser_set_range(browser, 0, 0);
    browser_set_threads(browser, NULL);
}

bool browser_filter_command(Browser *browser, Action action)
{
    if (action == ACTION_FILTER) {
        ask_for_pattern(browser);
        return true;
    }
    if (action == ACTION_CLEAR_FILTERS) {
        clear_filters(browser);
        return true;
    }
    if (!browser->shared.view)
        return false;
    switch (action) {

    case ACTION_THREADS:
        ask_for_threads(browser);
        return true;
    case ACTION_TIME_RANGE:
        ask_for_range(browser);
        return true;
    case ACTION_SUBTRACT_OVERHEAD:
        browser->subtracts_overhead = !browser->subtracts_overhead;
        browser_load(browser, NULL, browser->snapshot);
        return true;
    default:
        return false;
    }
}
