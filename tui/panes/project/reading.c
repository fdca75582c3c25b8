/* Exporters and `tune` add to the catalog as they go, while that of a view must not change. So
 * their workers read the trace for themselves. */
#include "tui/panes/project/project.h"

bool reading_begin(Reading *reading, Browser *browser, bool with_filters)
{
    const Shared *shared = browser_shared(browser);
    if (reading->is_in_use || !shared->profile) {
        browser_say(browser, reading->is_in_use ? "still at work on the one before"
                                                : "there is no trace yet");
        return false;
    }
    ReplayOptions replay = {{string_copy(shared->folder), shared->snapshot}};
    if (with_filters)
        replay = (ReplayOptions){replay.source, shared->from_ns, shared->to_ns,
                                 string_copy(shared->threads), shared->subtracts_overhead};
    *reading = (Reading){replay, browser_symbol_options(browser), .is_in_use = true};
    return true;
}

bool reading_load(Reading *reading, ModelOptions model, const Progress *progress, Error *error)
{
    reading->catalog = catalog_create(reading->symbols);
    reading->profile = profile_load(&reading->replay, reading->catalog, model, progress, error);
    return reading->profile != NULL;
}

void reading_end(Reading *reading)
{
    profile_free(reading->profile);
    if (reading->catalog)
        catalog_free(reading->catalog);
    free((char *)reading->replay.source.folder);
    free((char *)reading->replay.threads);
    *reading = (Reading){0};
}
