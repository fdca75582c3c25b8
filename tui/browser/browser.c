/* The browser's life, and the state that its panes share. */
#include "engine/project/history.h"
#include "engine/query/findings.h"
#include "engine/timeline/index.h"
#include "tui/browser/state.h"
#include "tui/term/signals.h"

#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void wake_for_session(void *browser)
{
    browser_wake(browser);
}

static void replace_string(const char **slot, const char *string)
{
    char *copy = string_copy(string);
    free((char *)*slot);
    *slot = copy;
}

static ReplayOptions wanted_replay(const Browser *browser)
{
    const Shared *shared = &browser->shared;
    return (ReplayOptions){{shared->folder, browser->snapshot},
                           shared->from_ns,
                           shared->to_ns,
                           shared->threads,
                           browser->subtracts_overhead};
}

static void request_replay(Browser *browser, bool reload)
{
    ReplayOptions options = wanted_replay(browser);
    session_request(browser->session, &options, reload);
    /* The worker may be done already, but its view is only taken at the next wake-up. */
    browser->loading = (SessionStatus){.is_working = true, .is_live = browser->loading.is_live};
}

static void add_warning(Browser *browser, const Error *error)
{
    string_list_addf(&browser->warnings, "%s%s%s", error->message, *error->hint ? "; " : "",
                     error->hint);
    browser_say_error(browser, error);
}

static void load_settings(Browser *browser)
{
    Error error;
    if (!theme_load(&browser->theme, browser->options.theme, browser->options.colors, &error))
        add_warning(browser, &error);
    if (!keymap_load(&browser->keymap, browser->options.keymap, &error))
        add_warning(browser, &error);
    for (Action action = ACTION_NONE; action < ACTION_COUNT; action++) {
        Figure *label = &browser->key_labels[action];
        if (browser->keymap.bindings[action].count)
            *label = key_label(browser->keymap.bindings[action].keys[0]);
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
    if (!browser_set_pattern(browser, options->filter ? options->filter : "", error)) {
        free(browser);
        return NULL;
    }
    browser->options = *options;
    browser->shared.folder = string_copy(options->replay.source.folder);
    browser->shared.loading = &browser->loading;
    browser->shared.threads = string_copy(options->replay.threads);
    browser->shared.from_ns = options->replay.from_ns;
    browser->shared.to_ns = options->replay.to_ns;
    browser->shared.function = NO_ID;
    browser->snapshot = options->replay.source.snapshot;
    browser->subtracts_overhead = options->replay.subtract_overhead;
    browser->front = options->pane ? pane_index(options->pane) : 0;
    browser->has_been_steered = options->pane;
    browser->acting = NO_PANE;
    browser->wake = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    grid_reset(&browser->grid, options->width, options->height);
    load_settings(browser);
    browser->session = session_open(&options->replay, &options->symbols, wake_for_session, browser);
    browser->loading.is_working = true;
    for (size_t i = 0; i < pane_count(); i++)
        ARRAY_PUSH(&browser->panes, (PaneSlot){.kind = pane_at(i), .changes = ~0U});
    ARRAY_EACH(slot, &browser->panes)
        slot->state = slot->kind->create(browser);
    return browser;
}

void browser_destroy(Browser *browser)
{
    browser->is_quitting = true;
    browser_end_tasks(browser);
    dialog_close(browser);
    browser_clear_offer(browser);
    ARRAY_EACH(slot, &browser->panes)
        slot->kind->destroy(slot->state);
    session_close(browser->session);
    session_view_release(browser->shared.view);
    while (browser->visits.count)
        browser_forget_visit(browser, browser->visits.count - 1);
    ARRAY_FREE(&browser->visits);
    ARRAY_FREE(&browser->panes);
    ARRAY_FREE(&browser->shown_threads);
    free((char *)browser->shared.folder);
    free((char *)browser->shared.threads);
    free((char *)browser->shared.pattern);
    regex_free(browser->shared.filter);
    string_list_free(&browser->notices);
    string_list_free(&browser->warnings);
    text_free(&browser->message);
    grid_free(&browser->grid);
    grid_free(&browser->second_pane_picture);
    signals_restore(); /* only now, since stopping a job can take its grace period */
    close(browser->wake);
    free(browser);
}

void browser_note_change(Browser *browser, unsigned changes)
{
    for (size_t i = 0; i < browser->panes.count; i++) {
        unsigned known = i == browser->acting ? CHANGED_SELECTION | CHANGED_CALL : 0;
        browser->panes.items[i].changes |= changes & ~known;
    }
}

uint64_t browser_function_key(const Browser *browser, FunctionId function)
{
    const Catalog *catalog = browser->shared.catalog;
    return catalog && function != NO_ID ? function_key(catalog_function(catalog, function)) : 0;
}

static void note_shown_threads(Browser *browser, const SessionView *view)
{
    ARRAY_FREE(&browser->shown_threads);
    ARRAY_EXTEND(&browser->shown_threads, view->whole->info.threads.count);
    ARRAY_EACH(thread, &view->profile->threads) {
        ThreadId id = session_whole_thread(view, thread->id);
        if (id < browser->shown_threads.count)
            browser->shown_threads.items[id] = true;
    }
}

static uint32_t find_run_number(const Profile *profile)
{
    History history = history_list(".");
    uint32_t number = 0;
    ARRAY_EACH(run, &history)
        if (run->origin_ns == profile->info.origin_ns)
            number = run->number;
    history_free(&history);
    return number;
}

void browser_note_history(Browser *browser)
{
    if (browser->shared.view)
        browser->run_number = find_run_number(browser->shared.view->whole);
}

static void adopt_view(Browser *browser, const SessionView *view)
{
    Shared *shared = &browser->shared;
    unsigned changes = CHANGED_PROFILE;
    if (!shared->view || shared->view->trace_number != view->trace_number) {
        changes |= CHANGED_TRACE;
        if (!browser->awaited_key)
            browser->awaited_key = browser_function_key(browser, shared->function);
        shared->function = NO_ID;
        shared->has_call = false;
        browser->run_number = find_run_number(view->whole);
    }
    FunctionId awaited = function_with_key(view->whole, browser->awaited_key);
    if (awaited != NO_ID) {
        browser_select_function(browser, awaited);
        browser->awaited_key = 0;
    }
    session_view_release(shared->view);
    shared->view = view;
    shared->profile = view->profile;
    shared->catalog = view->catalog;
    shared->names = view->names;
    note_shown_threads(browser, view);
    string_list_free(&browser->notices);
    query_notices(view->profile, &browser->notices);
    if (view->indexes[INDEX_TIMELINE])
        timeline_notices(view->indexes[INDEX_TIMELINE], &browser->notices);
    if (browser->awaits_trace) {
        browser_bring_to_front(browser, 0);
        browser->awaits_trace = browser->has_been_steered = false;
    }
    if (view->whole->info.snapshots.count && !browser->has_been_steered)
        browser->front = pane_index("timeline"); /* which opens at the trigger */
    browser->has_been_steered = true;
    browser_note_change(browser, changes);
}

void browser_poll_session(Browser *browser)
{
    /* In this order, so that a status of "done" is never without its view. */
    SessionStatus status = session_status(browser->session);
    const SessionView *view = session_take_view(browser->session);
    if (view)
        adopt_view(browser, view);
    bool has_no_trace = status.error.kind == ERROR_NOT_FOUND;
    bool is_news =
        status.error.kind && strcmp(status.error.message, browser->loading.error.message) != 0;
    /* A run empties the folder before it fills it: that is nothing to report. */
    if (is_news && browser->shared.view && (view || !has_no_trace))
        browser_say_error(browser, &status.error);
    browser->loading = status;
    if (has_no_trace && !browser->has_been_steered) {
        browser->has_been_steered = browser->awaits_trace = true;
        browser_show_pane(browser, "project");
    }
}

const Shared *browser_shared(const Browser *browser)
{
    return &browser->shared;
}

int browser_attach_pid(const Browser *browser)
{
    return browser->options.attach_pid;
}

bool browser_shows_thread(const Browser *browser, ThreadId thread)
{
    return !browser->shared.threads ||
           (thread < browser->shown_threads.count && browser->shown_threads.items[thread]);
}

void browser_select_function(Browser *browser, FunctionId function)
{
    if (function == browser->shared.function)
        return;
    browser->shared.function = function;
    browser_note_change(browser, CHANGED_SELECTION);
}

void browser_select_call(Browser *browser, FunctionId function, CallRef call)
{
    browser_select_function(browser, function);
    browser->shared.has_call = true;
    browser->shared.call = call;
    browser_note_change(browser, CHANGED_CALL);
}

void browser_open_call(Browser *browser, FunctionId function, CallRef call)
{
    browser_remember(browser);
    call.thread = session_whole_thread(browser->shared.view, call.thread);
    browser_select_call(browser, function, call);
    browser_show_pane(browser, "timeline");
}

bool browser_set_pattern(Browser *browser, const char *pattern, Error *error)
{
    if (string_equal(pattern, browser->shared.pattern))
        return true;
    Regex *filter = *pattern ? regex_compile(pattern, REGEX_SMART_CASE, error) : NULL;
    if (*pattern && !filter)
        return false;
    regex_free(browser->shared.filter);
    browser->shared.filter = filter;
    replace_string(&browser->shared.pattern, pattern);
    browser_note_change(browser, CHANGED_FILTER);
    return true;
}

void browser_set_range(Browser *browser, uint64_t from_ns, uint64_t to_ns)
{
    if (from_ns == browser->shared.from_ns && to_ns == browser->shared.to_ns)
        return;
    browser->shared.from_ns = from_ns;
    browser->shared.to_ns = to_ns;
    request_replay(browser, false);
}

void browser_set_threads(Browser *browser, const char *threads)
{
    if (string_equal(threads, browser->shared.threads))
        return;
    replace_string(&browser->shared.threads, threads);
    request_replay(browser, false);
}

void browser_load(Browser *browser, const char *folder, uint32_t snapshot)
{
    if (folder)
        replace_string(&browser->shared.folder, folder);
    browser->snapshot = snapshot;
    request_replay(browser, true);
}

const Grid *browser_grid(const Browser *browser)
{
    return &browser->grid;
}

const Theme *browser_theme(const Browser *browser)
{
    return &browser->theme;
}

const Keymap *browser_keymap(const Browser *browser)
{
    return &browser->keymap;
}

const StringList *browser_warnings(const Browser *browser)
{
    return &browser->warnings;
}
