#include "tui/browser/navigation.h"

#include "engine/query/shares.h"
#include "engine/timeline/index.h"
#include "tui/browser/parts.h"
#include "tui/browser/shared.h"

enum {
    MAX_VISITS = 200
};

/* An entry of the back stack. */
typedef struct {
    size_t pane;
    bool has_place;
    Place place;
    uint64_t trace_number, function_key;
    FunctionId function;
    bool has_call;
    CallRef call;
    uint64_t from_ns, to_ns, followed_ns;
    char *threads, *pattern;
} Visit;

typedef struct Navigation {
    PaneSlot *panes;
    size_t front;
    size_t acting; /* the pane whose function is running, or NO_PANE */
    ARRAY(Visit) visits;
    bool has_been_steered; /* so a folder with no trace no longer opens on Project */
    bool awaits_trace;     /* Project is in front for want of one, and no key has been pressed */
} Navigation;

static void forget_visit(Navigation *navigation, size_t index)
{
    Visit *visit = &navigation->visits.items[index];
    free(visit->threads);
    free(visit->pattern);
    memmove(visit, visit + 1, (--navigation->visits.count - index) * sizeof *visit);
}

void navigation_open(Browser *browser)
{
    const char *first = browser->options.pane;
    Navigation *navigation = browser->navigation = NEW(Navigation);
    *navigation = (Navigation){memory_alloc(pane_count(), sizeof(PaneSlot)),
                               first ? pane_index(first) : 0, NO_PANE, .has_been_steered = first};
    const struct {
        PANE_START;
    } start = {browser, browser_shared(browser)};
    for (size_t i = 0; i < pane_count(); i++) {
        void *state = memcpy(memory_alloc(1, pane_at(i)->size), &start, sizeof start);
        navigation->panes[i] = (PaneSlot){pane_at(i), state, .changes = ~0U};
    }
    for (size_t i = 0; i < pane_count(); i++)
        if (pane_at(i)->start)
            pane_at(i)->start(navigation->panes[i].state);
}

void navigation_close(Browser *browser)
{
    Navigation *navigation = browser->navigation;
    for (size_t i = 0; i < pane_count(); i++) {
        pane_at(i)->destroy(navigation->panes[i].state);
        free(navigation->panes[i].state);
    }
    while (navigation->visits.count)
        forget_visit(navigation, navigation->visits.count - 1);
    ARRAY_FREE(&navigation->visits);
    free(navigation->panes);
    free(navigation);
}

void navigation_follow_trace(Browser *browser, bool has_new_view)
{
    Navigation *navigation = browser->navigation;
    const Shared *shared = browser_shared(browser);
    if (has_new_view) {
        if (navigation->awaits_trace) {
            navigation_bring_to_front(browser, 0);
            navigation->awaits_trace = navigation->has_been_steered = false;
        }
        if (shared->view->whole->info.snapshots.count && !navigation->has_been_steered)
            navigation->front = pane_index("timeline"); /* which opens at the trigger */
        navigation->has_been_steered = true;
    } else if (shared->loading->error.kind == ERROR_NOT_FOUND && !navigation->has_been_steered) {
        navigation->awaits_trace = true;
        browser_show_pane(browser, "project");
    }
}

void navigation_stop_awaiting(Browser *browser)
{
    browser->navigation->awaits_trace = false;
}

PaneSlot *pane_slot(const Browser *browser, size_t index)
{
    return &browser->navigation->panes[index];
}

size_t pane_in_front(const Browser *browser)
{
    return browser->navigation->front;
}

/* What changed up to now is handed out first, while it is known which pane caused it. */
size_t pane_set_acting(Browser *browser, size_t index)
{
    Navigation *navigation = browser->navigation;
    size_t previous = navigation->acting;
    unsigned changes = shared_take_changes(browser);
    for (size_t i = 0; i < pane_count(); i++)
        navigation->panes[i].changes |=
            changes & ~(i == previous ? CHANGED_SELECTION | CHANGED_CALL : 0U);
    navigation->acting = index;
    return previous;
}

bool pane_is_offered(const Browser *browser, size_t index)
{
    const SessionView *view = browser_shared(browser)->view;
    Timeline *timeline = view ? view->timeline : NULL;
    if (!pane_at(index)->needs_marks || !timeline)
        return !pane_at(index)->needs_marks;
    bool has_them = pane_at(index)->needs_marks(timeline_hold_marks(timeline));
    timeline_release_marks(timeline);
    return has_them;
}

bool pane_can_show(const Browser *browser, size_t index, Error *why)
{
    const Pane *kind = pane_at(index);
    const Profile *profile = browser_shared(browser)->profile;
    if (kind->works_without_trace)
        return true;
    if (!profile) {
        if (why)
            *why = browser_shared(browser)->loading->error;
        return false;
    }
    if (!trace_info_require(&profile->info, kind->needs, why))
        return false;
    if (kind->needs & CAN_SHOW_PATHS &&
        !profile_require_path_measure(profile, browser_shared(browser)->measure, why))
        return false;
    const Profile *whole = browser_shared(browser)->view->whole;
    /* Frames, plots and messages need no calls around them. */
    if (whole->function_count || (kind->needs & CAN_SHOW_TIMELINE && whole->events))
        return true;
    const StringList *warnings = &profile->info.warnings;
    if (browser_shared(browser)->loading->is_live)
        return error_set(why, ERROR_NOT_FOUND, "the program is running, and has made no calls yet");
    error_set(why, ERROR_NOT_FOUND, "the trace in %s holds no calls%s%s",
              browser_shared(browser)->folder, warnings->count ? ": " : "",
              warnings->count ? warnings->items[0] : "");
    return error_hint(why, "check that trace.config leaves some function in, and run again");
}

PaneSlot *pane_enter(Browser *browser, size_t index)
{
    if (!pane_can_show(browser, index, NULL))
        return NULL;
    pane_set_acting(browser, index);
    PaneSlot *slot = pane_slot(browser, index);
    unsigned changes = slot->changes;
    slot->changes = 0;
    if (changes && slot->kind->update)
        slot->kind->update(slot->state, changes);
    return slot;
}

void navigation_bring_to_front(Browser *browser, size_t index)
{
    if (index != browser->navigation->front)
        pane_slot(browser, index)->changes |= CHANGED_FOCUS;
    browser->navigation->front = index;
    browser->navigation->has_been_steered = true;
}

void browser_show_pane(Browser *browser, const char *name)
{
    if (pane_index(name) < pane_count())
        navigation_bring_to_front(browser, pane_index(name));
}

const char *browser_pane(const Browser *browser)
{
    return pane_at(browser->navigation->front)->name;
}

bool browser_has_focus(const Browser *browser)
{
    return browser->navigation->acting == NO_PANE ||
           browser->navigation->acting == browser->navigation->front;
}

void browser_remember(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    size_t acting = browser->navigation->acting;
    PaneSlot *slot = pane_enter(browser, browser->navigation->front);
    Visit visit = {
        .pane = browser->navigation->front,
        .has_place = slot && slot->kind->save,
        .trace_number = shared->view ? shared->view->trace_number : 0,
        .function_key = shared_function_key(browser, shared->function),
        .function = shared->function,
        .has_call = shared->has_call,
        .call = shared->call,
        .from_ns = shared->from_ns,
        .to_ns = shared->to_ns,
        .followed_ns = shared->followed_ns,
        .threads = string_copy(shared->threads),
        .pattern = string_copy(shared->pattern),
    };
    if (visit.has_place)
        slot->kind->save(slot->state, &visit.place);
    pane_set_acting(browser, acting);
    if (browser->navigation->visits.count == MAX_VISITS)
        forget_visit(browser->navigation, 0);
    ARRAY_PUSH(&browser->navigation->visits, visit);
}

void browser_open_call(Browser *browser, FunctionId function, CallRef call)
{
    browser_remember(browser);
    call.thread = session_whole_thread(browser_shared(browser)->view, call.thread);
    browser_select_call(browser, function, call);
    browser_show_pane(browser, "timeline");
}

static void restore_selection(Browser *browser, const Visit *visit)
{
    const Shared *shared = browser_shared(browser);
    if (!shared->view)
        return;
    bool is_same_trace = visit->trace_number == shared->view->trace_number;
    browser_select_function(
        browser, is_same_trace ? visit->function
                               : function_with_key(shared->view->whole, visit->function_key));
    shared_restore_call(browser, is_same_trace && visit->has_call, visit->call);
}

bool navigation_go_back(Browser *browser)
{
    if (!browser->navigation->visits.count)
        return false;
    Visit visit = *ARRAY_LAST(&browser->navigation->visits);
    browser->navigation->visits.count--;
    size_t acting = pane_set_acting(browser, NO_PANE);
    shared_set_pattern(browser, visit.pattern, NULL);
    if (visit.followed_ns)
        browser_follow_end(browser, visit.followed_ns);
    else
        browser_set_range(browser, visit.from_ns, visit.to_ns);
    browser_set_threads(browser, visit.threads);
    restore_selection(browser, &visit);
    navigation_bring_to_front(browser, visit.pane);
    PaneSlot *slot = pane_enter(browser, visit.pane);
    if (slot && visit.has_place)
        slot->kind->restore(slot->state, &visit.place);
    pane_set_acting(browser, acting);
    free(visit.threads);
    free(visit.pattern);
    return true;
}
