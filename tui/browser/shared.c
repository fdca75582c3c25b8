#include "tui/browser/shared.h"

#include "engine/project/history.h"
#include "engine/query/findings.h"
#include "engine/query/shares.h"
#include "engine/timeline/index.h"
#include "tui/browser/background.h"
#include "tui/browser/parts.h"
#include "tui/dialogs/dialogs.h"

typedef struct SharedOwner {
    Shared shared; /* owns its strings */
    Session *session;
    SessionStatus loading;
    Config config;
    unsigned changes;
    uint64_t awaited_key;
    const char *chosen_measure; /* by name, since counters differ between runs; or NULL */
    ARRAY(bool) shown_threads;  /* by thread id of the timeline */
} SharedOwner;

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

static void request_replay(SharedOwner *owner, bool reload)
{
    const Shared *shared = &owner->shared;
    ReplayOptions options = {{shared->folder, shared->snapshot},
                             shared->from_ns,
                             shared->to_ns,
                             shared->threads,
                             shared->subtracts_overhead};
    session_follow_end(owner->session, shared->followed_ns);
    session_request(owner->session, &options, reload);
    /* The worker may be done already, but its view is only taken at the next wake-up. */
    owner->loading = (SessionStatus){.is_working = true, .is_live = owner->loading.is_live};
}

bool shared_open(Browser *browser, Error *error)
{
    const BrowserOptions *options = &browser->options;
    SharedOwner *owner = browser->shared = NEW(SharedOwner);
    owner->shared = (Shared){.folder = string_copy(options->replay.source.folder),
                             .loading = &owner->loading,
                             .config = &owner->config,
                             .function = NO_ID,
                             .from_ns = options->replay.from_ns,
                             .to_ns = options->replay.to_ns,
                             .threads = string_copy(options->replay.threads),
                             .snapshot = options->replay.source.snapshot,
                             .subtracts_overhead = options->replay.subtract_overhead};
    if (!shared_set_pattern(browser, options->filter ? options->filter : "", error))
        return false;
    owner->session = session_open(&options->replay, &options->symbols, wake_for_session, browser);
    owner->loading.is_working = true;
    return true;
}

void shared_close(Browser *browser)
{
    SharedOwner *owner = browser->shared;
    if (owner->session)
        session_close(owner->session);
    session_view_release(owner->shared.view);
    free((char *)owner->shared.folder);
    free((char *)owner->shared.threads);
    free((char *)owner->shared.pattern);
    free((char *)owner->chosen_measure);
    free((char *)owner->shared.run_title);
    config_free(&owner->config);
    regex_free(owner->shared.filter);
    string_list_free(&owner->shared.notices);
    ARRAY_FREE(&owner->shown_threads);
    free(owner);
}

unsigned shared_take_changes(Browser *browser)
{
    unsigned changes = browser->shared->changes;
    browser->shared->changes = 0;
    return changes;
}

uint64_t shared_function_key(const Browser *browser, FunctionId function)
{
    const Catalog *catalog = browser->shared->shared.catalog;
    return catalog && function != NO_ID ? function_key(catalog_function(catalog, function)) : 0;
}

static void note_shown_threads(SharedOwner *owner, const SessionView *view)
{
    ARRAY_FREE(&owner->shown_threads);
    ARRAY_EXTEND(&owner->shown_threads, view->whole->info.threads.count);
    ARRAY_EACH(thread, &view->profile->threads) {
        ThreadId id = session_whole_thread(view, thread->id);
        if (id < owner->shown_threads.count)
            owner->shown_threads.items[id] = true;
    }
}

static void find_run(SharedOwner *owner, const Profile *profile)
{
    Shared *shared = &owner->shared;
    History history = history_list(".");
    const HistoryEntry *run = history_find(&history, profile);
    Text title = {0};
    if (run)
        text_addf(&title, "run %u", run->number);
    if (run && run != history.items)
        text_addf(&title, " of %u", history.items[0].number);
    if (run && *run->name)
        text_addf(&title, " %.24s", run->name);
    shared->run_number = run ? run->number : 0;
    replace_string(&shared->run_title, title.data);
    text_free(&title);
    history_free(&history);
}

void browser_note_config(Browser *browser)
{
    Config *config = &browser->shared->config;
    config_free(config);
    if (!config_load_if_present(config, CONFIG_FILE_NAME, &(Error){0}))
        config_free(config);
}

void browser_compare_with(Browser *browser, uint32_t run_number)
{
    browser->shared->shared.base_run = run_number;
    browser->shared->changes |= CHANGED_HISTORY;
}

void browser_note_history(Browser *browser)
{
    SharedOwner *owner = browser->shared;
    if (owner->shared.view)
        find_run(owner, owner->shared.view->whole);
    owner->changes |= CHANGED_HISTORY;
}

static Measure measure_for(const SharedOwner *owner, const Profile *whole)
{
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (profile_offers_measure(whole, measure) &&
            string_equal(measure_name(&whole->info, measure), owner->chosen_measure))
            return measure;
    return leading_measure(whole);
}

void browser_set_measure(Browser *browser, Measure measure)
{
    SharedOwner *owner = browser->shared;
    replace_string(&owner->chosen_measure, measure_name(&owner->shared.view->whole->info, measure));
    owner->shared.measure = measure;
    owner->changes |= CHANGED_PROFILE;
}

static void adopt_view(Browser *browser, const SessionView *view)
{
    SharedOwner *owner = browser->shared;
    Shared *shared = &owner->shared;
    unsigned changes = CHANGED_PROFILE;
    if (!shared->view || shared->view->trace_number != view->trace_number) {
        changes |= CHANGED_TRACE;
        if (!owner->awaited_key)
            owner->awaited_key = shared_function_key(browser, shared->function);
        shared->function = NO_ID;
        shared->has_call = false;
        find_run(owner, view->whole);
        browser_note_config(browser);
    }
    FunctionId awaited = function_with_key(view->whole, owner->awaited_key);
    if (awaited != NO_ID) {
        browser_select_function(browser, awaited);
        owner->awaited_key = 0;
    }
    session_view_release(shared->view);
    shared->view = view;
    shared->profile = view->profile;
    shared->catalog = view->catalog;
    shared->names = view->names;
    if (shared->followed_ns)
        shared->from_ns = session_followed_start(view->whole, shared->followed_ns);
    shared->measure = measure_for(owner, view->whole);
    note_shown_threads(owner, view);
    string_list_free(&owner->shared.notices);
    query_notices(view->profile, &owner->shared.notices);
    if (view->timeline)
        timeline_notices(view->timeline, &owner->shared.notices);
    owner->changes |= changes;
}

bool shared_poll(Browser *browser)
{
    SharedOwner *owner = browser->shared;
    /* In this order, so that a status of "done" is never without its view. */
    SessionStatus status = session_status(owner->session);
    const SessionView *view = session_take_view(owner->session);
    if (view)
        adopt_view(browser, view);
    bool has_no_trace = status.error.kind == ERROR_NOT_FOUND;
    bool is_news =
        status.error.kind && strcmp(status.error.message, owner->loading.error.message) != 0;
    /* A run empties the folder before it fills it: that is nothing to report. */
    if (is_news && owner->shared.view && (view || !has_no_trace))
        browser_say_error(browser, &status.error);
    owner->loading = status;
    return view;
}

const Shared *browser_shared(const Browser *browser)
{
    return &browser->shared->shared;
}

bool browser_shows_thread(const Browser *browser, ThreadId thread)
{
    const SharedOwner *owner = browser->shared;
    return !owner->shared.threads ||
           (thread < owner->shown_threads.count && owner->shown_threads.items[thread]);
}

void browser_select_function(Browser *browser, FunctionId function)
{
    SharedOwner *owner = browser->shared;
    if (function == owner->shared.function)
        return;
    owner->shared.function = function;
    owner->changes |= CHANGED_SELECTION;
}

void browser_select_call(Browser *browser, FunctionId function, CallRef call)
{
    SharedOwner *owner = browser->shared;
    browser_select_function(browser, function);
    owner->shared.has_call = true;
    owner->shared.call = call;
    owner->changes |= CHANGED_CALL;
}

bool shared_set_pattern(Browser *browser, const char *pattern, Error *error)
{
    SharedOwner *owner = browser->shared;
    if (string_equal(pattern, owner->shared.pattern))
        return true;
    Regex *filter = *pattern ? regex_compile(pattern, REGEX_SMART_CASE, error) : NULL;
    if (*pattern && !filter)
        return false;
    regex_free(owner->shared.filter);
    owner->shared.filter = filter;
    replace_string(&owner->shared.pattern, pattern);
    owner->changes |= CHANGED_FILTER;
    return true;
}

void browser_set_range(Browser *browser, uint64_t from_ns, uint64_t to_ns)
{
    SharedOwner *owner = browser->shared;
    if (from_ns == owner->shared.from_ns && to_ns == owner->shared.to_ns &&
        !owner->shared.followed_ns)
        return;
    owner->shared.followed_ns = 0;
    owner->shared.from_ns = from_ns;
    owner->shared.to_ns = to_ns;
    request_replay(owner, false);
}

void browser_follow_end(Browser *browser, uint64_t length_ns)
{
    SharedOwner *owner = browser->shared;
    if (length_ns == owner->shared.followed_ns)
        return;
    owner->shared.followed_ns = length_ns;
    owner->shared.to_ns = 0;
    request_replay(owner, false);
}

void browser_set_threads(Browser *browser, const char *threads)
{
    SharedOwner *owner = browser->shared;
    if (string_equal(threads, owner->shared.threads))
        return;
    replace_string(&owner->shared.threads, threads);
    request_replay(owner, false);
}

void browser_load(Browser *browser, const char *folder, uint32_t snapshot)
{
    SharedOwner *owner = browser->shared;
    if (folder)
        replace_string(&owner->shared.folder, folder);
    owner->shared.snapshot = snapshot;
    request_replay(owner, true);
}

void browser_open_run(Browser *browser, const char *folder)
{
    Shared *shared = &browser->shared->shared;
    shared->from_ns = shared->to_ns = 0;
    replace_string(&shared->threads, NULL);
    browser_load(browser, folder, 0);
}

const char *browser_recording_folder(const Browser *browser)
{
    const char *opened = browser->options.replay.source.folder;
    return history_owns_folder(".", opened) ? "traces" : opened;
}

const SymbolOptions *browser_symbol_options(const Browser *browser)
{
    return &browser->options.symbols;
}

void shared_toggle_overhead(Browser *browser)
{
    browser->shared->shared.subtracts_overhead ^= true;
    request_replay(browser->shared, true);
}

void shared_restore_call(Browser *browser, bool has_call, CallRef call)
{
    browser->shared->shared.has_call = has_call;
    browser->shared->shared.call = call;
}

void shared_stop_awaiting(Browser *browser)
{
    browser->shared->awaited_key = 0;
}
