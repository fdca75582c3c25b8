/* The commands that choose the measure of all panes. */
#include "engine/query/shares.h"
#include "tui/browser/browser.h"
#include "tui/browser/commands.h"
#include "tui/dialogs/dialogs.h"

void measures_go_to_next(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    if (!shared->view)
        return;
    const Profile *whole = shared->view->whole;
    Measure next = shared->measure;
    do
        next = (next + 1) % MEASURE_COUNT;
    while (!profile_offers_measure(whole, next));
    if (next == shared->measure)
        browser_say(browser, "this run has no other measure than %s",
                    measure_title(&whole->info, next));
    else
        browser_set_measure(browser, next);
}

static void use_offered_measure(void *browser, const Choice *choice)
{
    /* Another run may have come while the list was open. */
    if (profile_offers_measure(browser_shared(browser)->view->whole, (Measure)choice->value))
        browser_set_measure(browser, (Measure)choice->value);
}

void measures_ask(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    if (!shared->view)
        return;
    Picker picker = {"Measure", browser, use_offered_measure};
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (!profile_offers_measure(shared->view->whole, measure))
            continue;
        if (measure == shared->measure)
            picker.initial = picker.choices.count;
        Figure total = format_measure(measure, profile_total(shared->profile, measure));
        picker_add(&picker, measure_title(&shared->view->whole->info, measure), total.text)->value =
            measure;
    }
    browser_pick(browser, &picker);
}
