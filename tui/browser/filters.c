/* The commands that ask for a filter, a thread set or a time range. */
#include "tui/browser/commands.h"
#include "tui/browser/navigation.h"
#include "tui/browser/shared.h"
#include "tui/dialogs/dialogs.h"

#include <inttypes.h>

static void preview_pattern(void *context, const char *text)
{
    shared_set_pattern(context, text, NULL);
}

/* The place was remembered before the preview began to move it. */
static bool accept_pattern(void *context, const char *text, Error *error)
{
    return shared_set_pattern(context, text, error);
}

static void cancel_pattern(void *context)
{
    navigation_go_back(context);
}

void filters_ask_for_pattern(Browser *browser)
{
    browser_remember(browser);
    browser_prompt(browser, &(Prompt){.label = "Filter",
                                      .text = browser_shared(browser)->pattern,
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

static bool accept_followed_range(Browser *browser, const char *length, Error *error)
{
    uint64_t length_ns;
    if (!parse_range_end(length, strlen(length), &length_ns) || !length_ns)
        return error_set(error, ERROR_USAGE, "write a length with its unit, such as last 5s");
    browser_remember(browser);
    browser_follow_end(browser, length_ns);
    return true;
}

static bool accept_range(void *context, const char *text, Error *error)
{
    Browser *browser = context;
    if (string_starts_with(text, "last"))
        return accept_followed_range(browser, text + strlen("last"), error);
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
    uint64_t last_ns = browser_shared(browser)->view->whole->last_ns;
    if (from_ns > last_ns)
        return error_set(error, ERROR_USAGE, "the trace ends at %s", format_duration(last_ns).text);
    browser_remember(browser);
    browser_set_range(browser, from_ns, to_ns);
    return true;
}

void filters_ask_for_range(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    Error error;
    if (!shared->view)
        return;
    if (!trace_info_require(&shared->profile->info, CAN_SHOW_TIMELINE, &error)) {
        browser_say_error(browser, &error);
        return;
    }
    Text now = {0};
    if (shared->followed_ns)
        text_addf(&now, "last %.12gms", ns_to_ms(shared->followed_ns));
    else if (shared->from_ns || shared->to_ns)
        text_addf(&now, "%.12gms..", ns_to_ms(shared->from_ns));
    if (shared->to_ns)
        text_addf(&now, "%.12gms", ns_to_ms(shared->to_ns));
    browser_prompt(browser,
                   &(Prompt){.label = "Time range",
                             .text = text_string(&now),
                             .example = "such as 200ms..1.5s, or last 5s; empty is the whole run",
                             .context = browser,
                             .accept = accept_range});
    text_free(&now);
}

/* A thread's label is its name, if it has one, and then its id. */
static size_t name_length(const Choice *thread)
{
    const char *space = strrchr(thread->label, ' ');
    return space ? (size_t)(space - thread->label) : 0;
}

/* By name where that picks the same threads, since names outlast a run and ids do not. */
static char *thread_pattern(const Choice *thread, const Choice *all, size_t count)
{
    size_t length = name_length(thread);
    char *name = string_copy_bytes(thread->label, length);
    bool is_apt = length && !strpbrk(name, ",*?[\\ ") && !parse_count(name, &(uint64_t){0});
    for (size_t i = 0; i < count && is_apt; i++)
        is_apt = all[i].is_ticked || name_length(&all[i]) != length ||
                 !string_starts_with(all[i].label, name);
    if (is_apt)
        return name;
    free(name);
    return string_format("%" PRIu64, thread->value);
}

static void accept_threads(void *browser, const Choice *choices, size_t count)
{
    StringList chosen = {0};
    bool is_all = true;
    for (size_t i = 0; i < count; i++) {
        char *pattern = choices[i].is_ticked ? thread_pattern(&choices[i], choices, count) : NULL;
        if (pattern)
            string_list_add_once(&chosen, pattern);
        is_all &= choices[i].is_ticked;
        free(pattern);
    }
    char *threads = is_all ? NULL : string_list_join(&chosen, ",");
    browser_remember(browser);
    browser_set_threads(browser, threads);
    free(threads);
    string_list_free(&chosen);
}

void filters_ask_for_threads(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    if (!shared->view)
        return;
    Picker picker = {"Threads", browser, .pick_many = accept_threads};
    ARRAY_EACH(thread, &shared->view->whole->threads) {
        char *label = string_format("%s%s%u", thread->name, *thread->name ? " " : "", thread->tid);
        char *note = string_format("%8s", format_duration(thread->traced_ns).text);
        Choice *choice = picker_add(&picker, label, note);
        choice->value = thread->tid;
        choice->is_ticked = shared->threads && browser_shows_thread(browser, thread->id);
        free(label);
        free(note);
    }
    browser_pick(browser, &picker);
}

void filters_clear(Browser *browser)
{
    browser_remember(browser);
    shared_set_pattern(browser, "", NULL);
    browser_set_range(browser, 0, 0);
    browser_set_threads(browser, NULL);
}
