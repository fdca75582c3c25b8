/* The top line: what is loaded, and how it is filtered. */
#include "engine/base/files.h"
#include "tui/browser/background.h"
#include "tui/browser/frame.h"
#include "tui/browser/navigation.h"
#include "tui/browser/parts.h"

#include <stdio.h>

static size_t browser_notice_count(const Browser *browser)
{
    const Profile *profile = browser_shared(browser)->profile;
    return browser->console.warnings.count + browser_shared(browser)->notices.count +
           (profile ? profile->info.warnings.count : 0);
}

/* The command without the folder of its program. */
static const char *title_of(const Browser *browser)
{
    const Profile *profile = browser_shared(browser)->profile;
    const TraceProcess *first = profile ? profile->info.processes.items : NULL;
    if (!first || !profile->info.processes.count || !(*first->command || *first->program))
        return *path_base_name(browser_shared(browser)->folder)
                   ? path_base_name(browser_shared(browser)->folder)
                   : browser_shared(browser)->folder;
    if (!*first->command)
        return path_base_name(first->program);
    const char *slash = memrchr(first->command, '/', strcspn(first->command, " "));
    return slash ? slash + 1 : first->command;
}

/* The most telling first, since those that do not fit are dropped. */
static void list_figures(const Browser *browser, StringList *figures)
{
    const Profile *profile = browser_shared(browser)->profile;
    if (!profile)
        return;
    if (profile->info.mode == MODE_SAMPLED)
        string_list_addf(figures, "sampled: %s samples", format_count(profile->samples).text);
    if (browser_shared(browser)->run_number)
        string_list_add(figures, browser_shared(browser)->run_title);
    if (profile->last_ns > profile->first_ns)
        string_list_add(figures, format_duration(profile->last_ns - profile->first_ns).text);
    if (profile->info.capabilities & CAN_COUNT_CALLS)
        string_list_addf(figures, "%s call%s", format_count(profile->calls).text,
                         profile->calls == 1 ? "" : "s");
    if (!browser_shared(browser)->threads)
        string_list_addf(figures, "%zu thread%s", profile->threads.count,
                         profile->threads.count == 1 ? "" : "s");
    if (profile->info.mode != MODE_EVENTS && profile->info.mode != MODE_SAMPLED)
        string_list_add(figures, capture_mode_name(profile->info.mode));
}

/* With as many digits as tell the two ends apart. */
static char *describe_range(uint64_t from_ns, uint64_t to_ns)
{
    if (!to_ns)
        return string_format("from %s", format_duration(from_ns).text);
    if (to_ns - from_ns < to_ns / 20)
        return string_format("%s at %s", format_duration(to_ns - from_ns).text,
                             format_duration(from_ns).text);
    return string_format("%s to %s", format_duration(from_ns).text, format_duration(to_ns).text);
}

static void list_filters(const Browser *browser, StringList *filters)
{
    const Shared *shared = browser_shared(browser);
    if (browser_shared(browser)->subtracts_overhead)
        string_list_add(filters, "less hooks");
    if (browser_shared(browser)->snapshot)
        string_list_addf(filters, "snapshot %u", browser_shared(browser)->snapshot);
    if (shared->threads && shared->view)
        string_list_addf(filters, "%zu of %zu threads", shared->profile->threads.count,
                         shared->view->whole->threads.count);
    if (shared->followed_ns)
        string_list_addf(filters, "last %s", format_duration(shared->followed_ns).text);
    else if (shared->from_ns || shared->to_ns)
        string_list_take(filters, describe_range(shared->from_ns, shared->to_ns));
    if (*shared->pattern)
        string_list_addf(filters, "/%s", shared->pattern);
}

/* Takes its room from the right of the row. */
static void draw_badge(Canvas *row, Style style, const char *text)
{
    Canvas badge = canvas_take_right(row, MIN(text_width(text), 24) + 2);
    canvas_fill(badge, style, " ");
    canvas_text(canvas_inset(badge, 1), 0, 0, style, text);
}

const char *header_work(Browser *browser, int *percent)
{
    *percent = -1;
    for (size_t i = 0; i < pane_count(); i++) {
        const PaneSlot *slot = pane_slot(browser, i);
        const char *activity = slot->kind->activity ? slot->kind->activity(slot->state) : NULL;
        if (activity)
            return activity;
    }
    const SessionStatus *loading = browser_shared(browser)->loading;
    if (!loading->is_working)
        return background_task_label(browser, percent);
    *percent = percent_of(loading->done, loading->total);
    return "reading";
}

static void draw_badges(Browser *browser, Canvas *row)
{
    Text text = {0};
    if (browser_notice_count(browser)) {
        text_addf(&text, "! %zu", browser_notice_count(browser));
        draw_badge(row, ROLE_FILTER, text_string(&text));
        text_truncate(&text, 0);
    }
    int percent;
    const char *work = header_work(browser, &percent);
    if (percent >= 0)
        text_addf(&text, "%s %d%%", work, percent);
    if (work)
        draw_badge(row, ROLE_BRAND, percent >= 0 ? text_string(&text) : work);
    else if (browser_shared(browser)->loading->is_live)
        draw_badge(row, ROLE_BRAND, "● live");
    text_free(&text);
    const Shared *shared = browser_shared(browser);
    if (shared->profile) {
        char *measure =
            string_format("by %s", measure_title(&shared->profile->info, shared->measure));
        canvas_take_right(row, work || shared->loading->is_live || browser_notice_count(browser));
        draw_badge(row, ROLE_BRAND, measure);
        free(measure);
    }
    StringList filters = {0};
    list_filters(browser, &filters);
    ARRAY_EACH(filter, &filters) {
        canvas_take_right(row, 1);
        draw_badge(row, ROLE_FILTER, *filter);
    }
    string_list_free(&filters);
}

void header_draw(Browser *browser, Canvas row)
{
    canvas_fill(row, ROLE_HEADER, " ");
    draw_badges(browser, &row);
    canvas_take_right(&row, 1);
    int x = row.width >= 30 ? canvas_text(row, 0, 0, ROLE_BRAND, " callsight ") + 1 : 1;
    const char *title = title_of(browser);
    StringList figures = {0};
    list_figures(browser, &figures);
    int room = row.width - x, least = MIN(text_width(title), 20);
    size_t shown = 0;
    while (shown < figures.count && room - text_width(figures.items[shown]) - 3 >= least)
        room -= text_width(figures.items[shown++]) + 3;
    x = canvas_text(canvas_part(row, 0, 0, x + room, 1), x, 0, ROLE_HEADER, title);
    for (size_t i = 0; i < shown; i++)
        x = canvas_textf(row, x, 0, ROLE_HEADER, " · %s", figures.items[i]);
    string_list_free(&figures);
}
