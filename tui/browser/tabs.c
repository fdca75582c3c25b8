/* The row of tabs. Their words and places follow from the width alone, so that none moves when
 * another pane comes to the front or a run brings more panes. */
#include "tui/browser/frame.h"
#include "tui/browser/navigation.h"
#include "tui/browser/parts.h"

#include <stdio.h>

enum {
    WIDEST_GAP = 3
};

typedef struct {
    size_t pane;
    char key[16], title[24];
    int x;
} Tab;

typedef ARRAY(Tab) TabList;

static int tab_width(const Tab *tab)
{
    return text_width(tab->key) + text_width(tab->title);
}

static bool is_numbered(const Tab *tab)
{
    return pane_action(tab->pane) >= ACTION_PANE_1 && pane_action(tab->pane) <= ACTION_PANE_9;
}

/* Only the panes that every trace has count, with a column before them and two after. */
static bool tabs_fit(const TabList *tabs, int gap, int width)
{
    int needed = 3 - gap;
    ARRAY_EACH(tab, tabs)
        needed += pane_at(tab->pane)->needs_marks ? 0 : tab_width(tab) + gap;
    return needed <= width;
}

static TabList list_tabs(Browser *browser)
{
    TabList tabs = {0};
    for (size_t i = 0; i < pane_count(); i++) {
        if (i != pane_in_front(browser) && !pane_is_offered(browser, i))
            continue;
        Tab tab = {.pane = i};
        snprintf(tab.title, sizeof tab.title, "%s", pane_at(i)->title);
        if (browser->console.keymap.bindings[pane_action(i)].count)
            snprintf(tab.key, sizeof tab.key, "%s ", browser_key(browser, pane_action(i)));
        ARRAY_PUSH(&tabs, tab);
    }
    return tabs;
}

/* A raised digit needs no space to stand apart from its word. Other keys are left out. */
static void shorten_key(Tab *tab)
{
    static const char *const raised[] = {"¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    bool is_digit = tab->key[0] >= '1' && tab->key[0] <= '9';
    snprintf(tab->key, sizeof tab->key, "%s", is_digit ? raised[tab->key[0] - '1'] : "");
}

static void shorten_tabs(TabList *tabs, int width)
{
    static const char *const short_titles[][2] = {
        {"Messages", "Msgs"}, {"Functions", "Funcs"}, {"Counters", "Count"}, {"Memory", "Mem"},
        {"Source", "Src"},    {"Project", "Proj"},    {"Timeline", "Time"},  {"Overview", "Over"}};
    if (tabs_fit(tabs, 1, width))
        return;
    ARRAY_EACH(tab, tabs)
        shorten_key(tab);
    for (size_t i = 0; i < COUNT_OF(short_titles) && !tabs_fit(tabs, 1, width); i++)
        ARRAY_EACH(tab, tabs)
            if (string_equal(tab->title, short_titles[i][0]))
                snprintf(tab->title, sizeof tab->title, "%s", short_titles[i][1]);
    for (size_t length = strlen("Frames"); length && !tabs_fit(tabs, 1, width); length--)
        ARRAY_EACH(tab, tabs)
            tab->title[length] = '\0';
}

static bool is_within(const Tab *tab, Canvas row)
{
    return tab->x + tab_width(tab) < row.width - 1;
}

/* The numbered tabs stay; those after them slide under them until the one in front shows. */
static void place_tabs(TabList *tabs, size_t front, int gap, Canvas row)
{
    const Tab *in_front = tabs->items;
    int x = 1;
    ARRAY_EACH(tab, tabs) {
        tab->x = x;
        x += tab_width(tab) + gap;
        in_front = tab->pane == front ? tab : in_front;
    }
    for (Tab *first = tabs->items; first < in_front && !is_within(in_front, row); first++) {
        if (is_numbered(first))
            continue;
        for (Tab *later = first + 1; later <= ARRAY_LAST(tabs); later++)
            later->x -= tab_width(first) + gap;
        first->x = -1;
    }
}

static bool is_empty(const Browser *browser, size_t pane)
{
    const SessionView *view = browser_shared(browser)->view;
    return view && (!pane_can_show(browser, pane, NULL) ||
                    (pane_at(pane)->needs_figures && !pane_at(pane)->needs_figures(view->whole)));
}

static void draw_tab(Browser *browser, Canvas row, const Tab *tab)
{
    PaneSlot *slot = pane_slot(browser, tab->pane);
    slot->tab_from = tab->x;
    slot->tab_to = tab->x + tab_width(tab);
    if (tab->pane == pane_in_front(browser)) {
        Look look = browser->console.theme.looks[ROLE_TAB_ACTIVE];
        bool is_filled = look.background != DEFAULT_COLOR || look.attributes & LOOK_REVERSE;
        const char *ends = is_filled && browser->console.theme.colors ? "  " : "[]";
        canvas_textf(row, tab->x - 1, 0, ROLE_TAB_ACTIVE, "%c%s%s%c", ends[0], tab->key, tab->title,
                     ends[1]);
        return;
    }
    bool is_faint = is_empty(browser, tab->pane);
    int x = canvas_text(row, tab->x, 0, is_faint ? ROLE_BORDER : ROLE_KEY, tab->key);
    canvas_text(row, x, 0, is_faint ? ROLE_BORDER : ROLE_TAB, tab->title);
}

void tabs_draw(Browser *browser, Canvas row)
{
    for (size_t i = 0; i < pane_count(); i++)
        pane_slot(browser, i)->tab_from = pane_slot(browser, i)->tab_to = 0;
    TabList tabs = list_tabs(browser);
    shorten_tabs(&tabs, row.width);
    int gap = WIDEST_GAP;
    while (gap > 1 && !tabs_fit(&tabs, gap, row.width))
        gap--;
    place_tabs(&tabs, pane_in_front(browser), gap, row);
    ARRAY_EACH(tab, &tabs) {
        if (tab->x > 0 && is_within(tab, row))
            draw_tab(browser, row, tab);
        else
            canvas_text(row, row.width - 1, 0, ROLE_KEY, "»");
    }
    ARRAY_FREE(&tabs);
}
