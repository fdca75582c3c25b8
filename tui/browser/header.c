/* The two top lines: what is loaded and how it is filtered, and the tabs. */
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

typedef struct {
    size_t pane;
    char number[16], title[24];
    bool is_empty;
} Tab;

typedef ARRAY(Tab) TabList;

static int tab_width(const Tab *tab)
{
    return text_width(tab->number) + text_width(tab->title);
}

/* From the first to the last, with a column on either side. */
static int tabs_width(const Tab *tabs, size_t count, int gap)
{
    int width = 2 - gap;
    for (size_t i = 0; i < count; i++)
        width += tab_width(&tabs[i]) + gap;
    return width;
}

static TabList list_tabs(Browser *browser)
{
    TabList tabs = {0};
    for (size_t i = 0; i < pane_count(); i++) {
        PaneSlot *slot = pane_slot(browser, i);
        slot->tab_from = slot->tab_to = 0;
        if (i != pane_in_front(browser) && !pane_is_offered(browser, i))
            continue;
        Tab tab = {.pane = i};
        snprintf(tab.title, sizeof tab.title, "%s", slot->kind->title);
        tab.is_empty = browser_shared(browser)->profile && !pane_can_show(browser, i, NULL);
        if (i <= ACTION_PANE_9 - ACTION_PANE_1 &&
            browser->console.keymap.bindings[ACTION_PANE_1 + i].count)
            snprintf(tab.number, sizeof tab.number, "%s ", browser_key(browser, ACTION_PANE_1 + i));
        ARRAY_PUSH(&tabs, tab);
    }
    return tabs;
}

static bool tabs_fit(const TabList *tabs, int width)
{
    return tabs_width(tabs->items, tabs->count, 1) <= width;
}

/* Nothing here depends on the pane in front, so the tabs stay where they are. */
static void shorten_tabs(TabList *tabs, int width)
{
    static const char *const short_titles[][2] = {
        {"Messages", "Msgs"}, {"Functions", "Funcs"}, {"Counters", "Count"}, {"Project", "Proj"},
        {"Timeline", "Time"}, {"Overview", "Over"},   {"Memory", "Mem"},     {"Source", "Src"}};
    if (tabs_fit(tabs, width))
        return;
    ARRAY_EACH(tab, tabs)
        tab->number[strcspn(tab->number, " ")] = '\0';
    for (size_t i = 0; i < COUNT_OF(short_titles) && !tabs_fit(tabs, width); i++)
        ARRAY_EACH(tab, tabs)
            if (string_equal(tab->title, short_titles[i][0]))
                snprintf(tab->title, sizeof tab->title, "%s", short_titles[i][1]);
    for (size_t length = strlen("Frames"); length && !tabs_fit(tabs, width); length--)
        ARRAY_EACH(tab, tabs)
            tab->title[length] = '\0';
}

static void draw_tab(Browser *browser, Canvas row, int x, const Tab *tab)
{
    PaneSlot *slot = pane_slot(browser, tab->pane);
    slot->tab_from = x;
    slot->tab_to = x + tab_width(tab);
    if (tab->pane == pane_in_front(browser)) {
        Look look = browser->console.theme.looks[ROLE_TAB_ACTIVE];
        bool is_filled = look.background != DEFAULT_COLOR || look.attributes & LOOK_REVERSE;
        const char *ends = is_filled && browser->console.theme.colors ? "  " : "[]";
        canvas_textf(row, x - 1, 0, ROLE_TAB_ACTIVE, "%c%s%s%c", ends[0], tab->number, tab->title,
                     ends[1]);
        return;
    }
    x = canvas_text(row, x, 0, tab->is_empty ? ROLE_BORDER : ROLE_KEY, tab->number);
    canvas_text(row, x, 0, tab->is_empty ? ROLE_BORDER : ROLE_TAB, tab->title);
}

void header_draw_tabs(Browser *browser, Canvas row)
{
    TabList tabs = list_tabs(browser);
    int gap = 3, x = 1;
    while (gap > 1 && tabs_width(tabs.items, tabs.count, gap) > row.width)
        gap--;
    shorten_tabs(&tabs, row.width);
    ARRAY_EACH(tab, &tabs) {
        draw_tab(browser, row, x, tab);
        x += tab_width(tab) + gap;
    }
    ARRAY_FREE(&tabs);
}
