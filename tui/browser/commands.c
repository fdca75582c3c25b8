/* What actions mean where the pane in front has no meaning of its own for them. */
#include "engine/query/functions.h"
#include "tui/browser/help.h"
#include "tui/browser/state.h"
#include "tui/term/settings.h"
#include "tui/widgets/function_facts.h"

void browser_clear_offer(Browser *browser)
{
    ARRAY_FREE(&browser->offered);
    string_list_free(&browser->offered_names);
}

static void go_to_pane(Browser *browser, size_t index)
{
    if (index >= browser->panes.count || index == browser->front)
        return;
    browser_remember(browser);
    browser_bring_to_front(browser, index);
}

/* A run of tabs is one step on the way back. */
static void cycle_panes(Browser *browser, bool forward)
{
    size_t count = browser->panes.count, index = browser->front;
    do
        index = (index + (forward ? 1 : count - 1)) % count;
    while (!pane_is_offered(browser, index));
    if (browser->last_action != ACTION_NEXT_PANE && browser->last_action != ACTION_PREVIOUS_PANE)
        browser_remember(browser);
    browser_bring_to_front(browser, index);
}

static void go_back(Browser *browser)
{
    const Shared *shared = &browser->shared;
    if (browser_go_back(browser))
        return;
    if (*shared->pattern)
        browser_set_pattern(browser, "", NULL);
    else
        browser_say(browser, "this is where you started; %s quits",
                    browser_key(browser, ACTION_QUIT));
}

/* NULL, with a message, if there is none. */
static const FunctionStats *selected_stats(Browser *browser)
{
    const Shared *shared = &browser->shared;
    const FunctionStats *stats =
        shared->profile ? profile_function(shared->profile, shared->function) : NULL;
    if (!stats)
        browser_say(browser, "select a function first");
    return stats;
}

static void open_slowest_call(Browser *browser)
{
    const FunctionStats *stats = selected_stats(browser);
    Error error;
    if (!stats)
        return;
    if (!trace_info_require(&browser->shared.profile->info, CAN_SHOW_TIMELINE | CAN_COUNT_CALLS,
                            &error))
        browser_say_error(browser, &error);
    else if (!stats->detail->slowest.count)
        browser_say(browser, "no call of %s both began and ended here",
                    browser_name(browser, browser->shared.function));
    else
        browser_open_call(browser, browser->shared.function, stats->detail->slowest.items[0]);
}

static void follow_hot_path(Browser *browser)
{
    size_t tree = pane_index("tree");
    if (browser->front == tree)
        return;
    go_to_pane(browser, tree);
    browser_do(browser, ACTION_HOT_PATH);
}

static void show_details(Browser *browser)
{
    const FunctionStats *stats = selected_stats(browser);
    if (!stats)
        return;
    Text text = {0};
    describe_function(browser->shared.profile, stats, &text);
    browser_show_text(browser, browser_name(browser, browser->shared.function), text_string(&text));
    text_free(&text);
}

static void select_offered_function(void *context, size_t index)
{
    Browser *browser = context;
    const Profile *whole = browser->shared.view->whole;
    browser_remember(browser);
    browser_set_pattern(browser, "", NULL);
    browser_select_function(browser, function_with_key(whole, browser->offered.items[index]));
    if (browser->front == 0 || browser->panes.items[browser->front].kind->works_without_trace)
        browser_show_pane(browser, "functions");
}

static void find_function(Browser *browser)
{
    const Profile *profile = browser->shared.profile;
    if (!profile)
        return;
    FunctionList functions = query_functions(profile, &(FunctionQuery){.order = BY_INCL});
    ARRAY(Choice) choices = {0};
    browser_clear_offer(browser);
    ARRAY_EACH(id, &functions) {
        const FunctionStats *stats = profile_function(profile, *id);
        string_list_addf(
            &browser->offered_names, "%7s",
            format_weight(profile, stats->incl_ns, function_incl(stats, MEASURE_SAMPLES)).text);
        ARRAY_PUSH(&choices,
                   (Choice){browser_name(browser, *id), *ARRAY_LAST(&browser->offered_names)});
        ARRAY_PUSH(&browser->offered, browser_function_key(browser, *id));
    }
    browser_pick(browser, &(Picker){.title = "Find a function",
                                    .choices = choices.items,
                                    .count = choices.count,
                                    .context = browser,
                                    .pick = select_offered_function});
    ARRAY_FREE(&choices);
    ARRAY_FREE(&functions);
}

static Target current_target(Browser *browser)
{
    const Shared *shared = &browser->shared;
    Target target = {"", 0, ""};
    PaneSlot *slot = pane_enter(browser, browser->front);
    if (shared->catalog && shared->function != NO_ID) {
        const Function *function = catalog_function(shared->catalog, shared->function);
        target = (Target){function->file, function->line, function->name};
    }
    if (slot && slot->kind->target)
        slot->kind->target(slot->state, &target);
    browser->acting = NO_PANE;
    return target;
}

static void copy_target(Browser *browser)
{
    const char *text = current_target(browser).text;
    if (!*text) {
        browser_say(browser, "there is nothing to copy here");
        return;
    }
    if (browser->terminal)
        terminal_copy(browser->terminal, text);
    browser_say(browser, "copied %.200s", text);
}

static void edit_target(Browser *browser)
{
    Target target = current_target(browser);
    browser_edit(browser, target.file, target.line);
}

static void add_section(Text *text, const char *title, const StringList *lines)
{
    if (lines->count)
        text_addf(text, "%s# %s\n", text->length ? "\n" : "", title);
    ARRAY_EACH(line, lines)
        text_addf(text, "•\t%s\n", *line);
}

static void show_notices(Browser *browser)
{
    const Profile *profile = browser->shared.profile;
    Text text = {0};
    if (profile) {
        add_section(&text, "The capture", &browser->notices);
        add_section(&text, "Its files", &profile->info.warnings);
        add_section(&text, "From the program", &profile->info.app_info);
    }
    add_section(&text, "Your settings", &browser->warnings);
    if (text.length)
        browser_show_text(browser, "Notices", text_string(&text));
    else
        browser_say(browser, "there are no notices");
    text_free(&text);
}

static void show_help(Browser *browser)
{
    Text text = {0};
    help_for_pane(&browser->keymap, browser->panes.items[browser->front].kind, &text);
    browser_show_text(browser, "Keys", text_string(&text));
    text_free(&text);
}

static void do_offered_action(void *context, size_t index)
{
    Browser *browser = context;
    browser_do(browser, (Action)browser->offered.items[index]);
}

static void open_palette(Browser *browser)
{
    ARRAY(Choice) choices = {0};
    browser_clear_offer(browser);
    for (Action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
        bool acts_here =
            !*action_panes(action) || action_is_for_pane(action, browser_pane(browser));
        if (!acts_here || action == ACTION_PALETTE)
            continue;
        const Pane *pane = action <= ACTION_PANE_9 ? pane_at(action - ACTION_PANE_1) : NULL;
        const char *key =
            browser->keymap.bindings[action].count ? browser_key(browser, action) : "";
        string_list_addf(&browser->offered_names, "%-9s %s", key,
                         pane ? "Go to this pane" : action_help(action));
        ARRAY_PUSH(&choices, (Choice){pane ? pane->name : action_name(action),
                                      *ARRAY_LAST(&browser->offered_names)});
        ARRAY_PUSH(&browser->offered, action);
    }
    browser_pick(browser, &(Picker){.title = "Commands",
                                    .choices = choices.items,
                                    .count = choices.count,
                                    .context = browser,
                                    .pick = do_offered_action});
    ARRAY_FREE(&choices);
}

static void use_offered_theme(void *context, size_t index)
{
    Browser *browser = context;
    Error error;
    if (!theme_load(&browser->theme, browser->offered_names.items[index], browser->theme.colors,
                    &error))
        browser_say_error(browser, &error);
}

static void choose_theme(Browser *browser)
{
    ARRAY(Choice) choices = {0};
    browser_clear_offer(browser);
    settings_names("theme", &browser->offered_names);
    ARRAY_EACH(name, &browser->offered_names)
        ARRAY_PUSH(&choices, (Choice){*name});
    browser_pick(browser, &(Picker){.title = "Theme",
                                    .choices = choices.items,
                                    .count = choices.count,
                                    .context = browser,
                                    .pick = use_offered_theme});
    ARRAY_FREE(&choices);
}

static void toggle_second_pane(Browser *browser)
{
    browser->hides_second_pane = !browser->hides_second_pane;
    if (browser->grid.width < MIN_WIDTH_FOR_TWO_PANES)
        browser_say(browser, "a second pane needs %d columns", MIN_WIDTH_FOR_TWO_PANES);
}

static void reload(Browser *browser)
{
    browser_load(browser, NULL, browser->snapshot);
}

static void redraw(Browser *browser)
{
    if (browser->terminal)
        terminal_forget_screen(browser->terminal);
}

static void suspend(Browser *browser)
{
    if (browser->terminal)
        terminal_suspend(browser->terminal);
}

static void quit(Browser *browser)
{
    browser->is_quitting = true;
}

bool browser_command(Browser *browser, Action action)
{
    static void (*const commands[ACTION_COUNT])(Browser *) = {
        [ACTION_SPLIT] = toggle_second_pane, [ACTION_BACK] = go_back,
        [ACTION_HOT_PATH] = follow_hot_path, [ACTION_SLOWEST_CALL] = open_slowest_call,
        [ACTION_DETAILS] = show_details,     [ACTION_FIND_FUNCTION] = find_function,
        [ACTION_EDIT] = edit_target,         [ACTION_COPY] = copy_target,
        [ACTION_NOTICES] = show_notices,     [ACTION_RELOAD] = reload,
        [ACTION_THEME] = choose_theme,       [ACTION_PALETTE] = open_palette,
        [ACTION_HELP] = show_help,           [ACTION_REDRAW] = redraw,
        [ACTION_SUSPEND] = suspend,          [ACTION_QUIT] = quit,
    };
    if (action >= ACTION_PANE_1 && action <= ACTION_PANE_9)
        go_to_pane(browser, action - ACTION_PANE_1);
    else if (action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE)
        cycle_panes(browser, action == ACTION_NEXT_PANE);
    else if (commands[action])
        commands[action](browser);
    else
        return false;
    return true;
}
