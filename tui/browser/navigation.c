/* Which pane is in front, and the way back. */
#include "tui/browser/state.h"

enum {
    MAX_VISITS = 200
};

bool pane_is_offered(const Browser *browser, size_t index)
{
    const Pane *kind = browser->panes.items[index].kind;
    return !kind->is_offered || kind->is_offered(browser);
}

bool pane_can_show(const Browser *browser, size_t index, Error *why)
{
    const Pane *kind = browser->panes.items[index].kind;
    const Profile *profile = browser->shared.profile;
    if (kind->works_without_trace)
        return true;
    if (!profile) {
        if (why)
            *why = browser->loading.error;
        return false;
    }
    if (!trace_info_require(&profile->info, kind->needs, why))
        return false;
    const Profile *whole = browser->shared.view->whole;
    /* Frames, plots and messages need no calls around them. */
    if (whole->function_count || (kind->needs & CAN_SHOW_TIMELINE && whole->events))
        return true;
    const StringList *warnings = &profile->info.warnings;
    if (browser->loading.is_live)
        return error_set(why, ERROR_NOT_FOUND, "the program is running, and has made no calls yet");
    error_set(why, ERROR_NOT_FOUND, "the trace in %s holds no calls%s%s", browser->shared.folder,
              warnings->count ? ": " : "", warnings->count ? warnings->items[0] : "");
    return error_hint(why, "check that trace.config leaves some function in, and run again");
}

PaneSlot *pane_enter(Browser *browser, size_t index)
{
    if (!pane_can_show(browser, index, NULL))
        return NULL;
    PaneSlot *slot = &browser->panes.items[index];
    unsigned changes = slot->changes;
    slot->changes = 0;
    browser->acting = index;
    if (changes && slot->kind->update)
        slot->kind->update(slot->state, changes);
    return slot;
}

void browser_bring_to_front(Browser *browser, size_t index)
{
    if (index != browser->front)
        browser->panes.items[index].changes |= CHANGED_FOCUS;
    browser->front = index;
    browser->has_been_steered = true;
}

void browser_show_pane(Browser *browser, const char *name)
{
    if (pane_index(name) < browser->panes.count)
        browser_bring_to_front(browser, pane_index(name));
}

const char *browser_pane(const Browser *browser)
{
    return browser->panes.items[browser->front].kind->name;
}

bool browser_has_focus(const Browser *browser)
{
    return browser->acting == NO_PANE || browser->acting == browser->front;
}

void browser_forget_visit(Browser *browser, size_t index)
{
    Visit *visit = &browser->visits.items[index];
    free(visit->threads);
    free(visit->pattern);
    memmove(visit, visit + 1, (--browser->visits.count - index) * sizeof *visit);
}

void browser_remember(Browser *browser)
{
    const Shared *shared = &browser->shared;
    size_t acting = browser->acting;
    PaneSlot *slot = pane_enter(browser, browser->front);
    Visit visit = {
        .pane = browser->front,
        .has_place = slot && slot->kind->save,
        .trace_number = shared->view ? shared->view->trace_number : 0,
        .function_key = browser_function_key(browser, shared->function),
        .function = shared->function,
        .has_call = shared->has_call,
        .call = shared->call,
        .from_ns = shared->from_ns,
        .to_ns = shared->to_ns,
        .threads = string_copy(shared->threads),
        .pattern = string_copy(shared->pattern),
    };
    if (visit.has_place)
        slot->kind->save(slot->state, &visit.place);
    browser->acting = acting;
    if (browser->visits.count == MAX_VISITS)
        browser_forget_visit(browser, 0);
    ARRAY_PUSH(&browser->visits, visit);
}

static void restore_selection(Browser *browser, const Visit *visit)
{
    Shared *shared = &browser->shared;
    if (!shared->view)
        return;
    bool is_same_trace = visit->trace_number == shared->view->trace_number;
    browser_select_function(
        browser, is_same_trace ? visit->function
                               : function_with_key(shared->view->whole, visit->function_key));
    shared->has_call = is_same_trace && visit->has_call;
    shared->call = visit->call;
}

bool browser_go_back(Browser *browser)
{
    if (!browser->visits.count)
        return false;
    Visit visit = *ARRAY_LAST(&browser->visits);
    browser->visits.count--;
    size_t acting = browser->acting;
    browser->acting = NO_PANE;
    browser_set_pattern(browser, visit.pattern, NULL);
    browser_set_range(browser, visit.from_ns, visit.to_ns);
    browser_set_threads(browser, visit.threads);
    restore_selection(browser, &visit);
    browser_bring_to_front(browser, visit.pane);
    PaneSlot *slot = pane_enter(browser, visit.pane);
    if (slot && visit.has_place)
        slot->kind->restore(slot->state, &visit.place);
    browser->acting = acting;
    free(visit.threads);
    free(visit.pattern);
    return true;
}
