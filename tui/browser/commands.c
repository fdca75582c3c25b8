/* What actions mean where the pane in front has no meaning of its own for them. */
#include "tui/browser/commands.h"
#include "engine/query/functions.h"
#include "tui/browser/help.h"
#include "tui/browser/navigation.h"
#include "tui/browser/parts.h"
#include "tui/browser/shared.h"
#include "tui/dialogs/dialogs.h"
#include "tui/term/settings.h"
#include "tui/widgets/function_facts.h"

static void go_to_pane(Browser *browser, size_t index)
{
    if (index >= pane_count() || index == pane_in_front(browser))
        return;
    browser_remember(browser);
    navigation_bring_to_front(browser, index);
}

/* A run of tabs is one step on the way back. */
static void cycle_panes(Browser *browser, bool forward)
{
    size_t count = pane_count(), index = pane_in_front(browser);
    do
        index = (index + (forward ? 1 : count - 1)) % count;
    while (!pane_is_offered(browser, index));
    if (browser->console.last_action != ACTION_NEXT_PANE &&
        browser->console.last_action != ACTION_PREVIOUS_PANE)
        browser_remember(browser);
    navigation_bring_to_front(browser, index);
}

static void go_back(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    if (navigation_go_back(browser))
        return;
    if (*shared->pattern)
        shared_set_pattern(browser, "", NULL);
    else
        browser_say(browser, "this is where you started; %s quits",
                    browser_key(browser, ACTION_QUIT));
}

/* NULL, with a message, if there is none. */
static const FunctionStats *selected_stats(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    const FunctionStats *stats =
        shared->profile ? profile_function(shared->profile, shared->function) : NULL;
    if (!stats)
        browser_say(browser, "select a function first");
    return stats;
}

/* The slowest, or the next after the one that the timeline shows. */
static void open_slow_call(Browser *browser, const FunctionStats *stats)
{
    const Shared *shared = browser_shared(browser);
    size_t count = stats->detail->slowest.count, rank = 0;
    bool shows_call = shared->has_call && string_equal(browser_pane(browser), "timeline");
    for (size_t i = 0; shows_call && i < count; i++) {
        const CallRef *call = &stats->detail->slowest.items[i];
        if (call->start_ns == shared->call.start_ns && call->depth == shared->call.depth &&
            session_whole_thread(shared->view, call->thread) == shared->call.thread)
            rank = (i + 1) % count;
    }
    browser_open_call(browser, shared->function, stats->detail->slowest.items[rank]);
    if (rank)
        browser_say(browser, "call %zu of the %zu slowest", rank + 1, count);
}

static void open_slowest_call(Browser *browser)
{
    const FunctionStats *stats = selected_stats(browser);
    Error error;
    if (!stats)
        return;
    if (!trace_info_require(&browser_shared(browser)->profile->info,
                            CAN_SHOW_TIMELINE | CAN_COUNT_CALLS, &error))
        browser_say_error(browser, &error);
    else if (!stats->detail->slowest.count)
        browser_say(browser, "no call of %s both began and ended here",
                    browser_name(browser, browser_shared(browser)->function));
    else
        open_slow_call(browser, stats);
}

static void follow_hot_path(Browser *browser)
{
    size_t tree = pane_index("tree");
    if (pane_in_front(browser) == tree)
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
    describe_function(browser_shared(browser)->profile, stats, &text);
    browser_show_text(browser, browser_name(browser, browser_shared(browser)->function),
                      text_string(&text));
    text_free(&text);
}

static void select_offered_function(void *context, const Choice *choice)
{
    Browser *browser = context;
    const Profile *whole = browser_shared(browser)->view->whole;
    browser_remember(browser);
    shared_set_pattern(browser, "", NULL);
    browser_select_function(browser, function_with_key(whole, choice->value));
    if (pane_in_front(browser) == 0 || pane_at(pane_in_front(browser))->works_without_trace)
        browser_show_pane(browser, "functions");
}

static void find_function(Browser *browser)
{
    const Profile *profile = browser_shared(browser)->profile;
    if (!profile)
        return;
    Measure measure = browser_shared(browser)->measure;
    FunctionList functions = query_functions(profile, &(FunctionQuery){by_incl(measure)});
    Picker picker = {"Find a function", browser, select_offered_function};
    ARRAY_EACH(id, &functions) {
        const FunctionStats *stats = profile_function(profile, *id);
        char *note = string_format("%7s", format_incl(stats, measure).text);
        picker_add(&picker, browser_name(browser, *id), note)->value =
            shared_function_key(browser, *id);
        free(note);
    }
    browser_pick(browser, &picker);
    ARRAY_FREE(&functions);
}

static Target current_target(Browser *browser)
{
    const Shared *shared = browser_shared(browser);
    Target target = {"", 0, ""};
    PaneSlot *slot = pane_enter(browser, pane_in_front(browser));
    if (!slot) { /* it lacks what the config can ask for */
        target.file = CONFIG_FILE_NAME;
    } else if (shared->catalog && shared->function != NO_ID) {
        const Function *function = catalog_function(shared->catalog, shared->function);
        target = (Target){function->file, function->line, function->name};
    }
    if (slot && slot->kind->target)
        slot->kind->target(slot->state, &target);
    pane_set_acting(browser, NO_PANE);
    return target;
}

static void copy_target(Browser *browser)
{
    const char *text = current_target(browser).text;
    if (!*text) {
        browser_say(browser, "there is nothing to copy here");
        return;
    }
    if (browser->console.terminal)
        terminal_copy(browser->console.terminal, text);
    browser_say(browser, "copied %.200s", text);
}

static void edit_target(Browser *browser)
{
    Target target = current_target(browser);
    browser_edit(browser, target.file, target.line);
}

static void add_section(const Browser *browser, Text *text, const char *title,
                        const StringList *lines)
{
    if (lines->count)
        text_addf(text, "%s# %s\n", text->length ? "\n" : "", title);
    ARRAY_EACH(line, lines) {
        char *advice = browser_advice(browser, *line);
        text_addf(text, "•\t%s\n", advice);
        free(advice);
    }
}

static void show_notices(Browser *browser)
{
    const Profile *profile = browser_shared(browser)->profile;
    Text text = {0};
    if (profile) {
        add_section(browser, &text, "The capture", &browser_shared(browser)->notices);
        add_section(browser, &text, "Its files", &profile->info.warnings);
        add_section(browser, &text, "From the program", &profile->info.app_info);
    }
    add_section(browser, &text, "Your settings", &browser->console.warnings);
    if (text.length)
        browser_show_text(browser, "Notices", text_string(&text));
    else
        browser_say(browser, "there are no notices");
    text_free(&text);
}

static void show_help(Browser *browser)
{
    Text text = {0};
    help_for_pane(&browser->console.keymap, pane_at(pane_in_front(browser)), &text);
    browser_show_text(browser, "Keys", text_string(&text));
    text_free(&text);
}

static void do_offered_action(void *browser, const Choice *choice)
{
    browser_do(browser, (Action)choice->value);
}

static void offer_action(Browser *browser, Picker *picker, Action action)
{
    bool acts_here = !*action_panes(action) || action_is_for_pane(action, browser_pane(browser));
    if (!acts_here || action == ACTION_PALETTE)
        return;
    const Pane *pane = action <= ACTION_PANE_9 ? pane_at(action - ACTION_PANE_1) : NULL;
    const char *key =
        browser->console.keymap.bindings[action].count ? browser_key(browser, action) : "";
    char *note = string_format("%-9s %s", key, pane ? "Go to this pane" : action_help(action));
    picker_add(picker, pane ? pane->name : action_name(action), note)->value = action;
    free(note);
}

/* It opens on building and running, whose keys are the hardest to guess. */
static void open_palette(Browser *browser)
{
    Picker picker = {"Commands", browser, do_offered_action};
    for (int i = 0; i < ACTION_COUNT - 1; i++)
        offer_action(browser, &picker, action_after(ACTION_EXCLUDE, i));
    browser_pick(browser, &picker);
}

/* The first choice is the automatic one. */
static void use_offered_theme(void *context, const Choice *choice)
{
    Browser *browser = context;
    Error error;
    free(browser->console.theme_name);
    browser->console.theme_name = choice->value ? string_copy(choice->label) : NULL;
    if (!console_load_theme(browser, &error) ||
        !settings_keep_choice("theme", browser->console.theme_name, &error))
        browser_say_error(browser, &error);
}

static void choose_theme(Browser *browser)
{
    Picker picker = {"Theme", browser, use_offered_theme};
    picker_add(&picker, "automatic", "to suit the terminal");
    StringList names = {0};
    settings_names("theme", &names);
    ARRAY_EACH(name, &names) {
        if (string_equal(*name, browser->console.theme_name))
            picker.initial = picker.choices.count;
        picker_add(&picker, *name, NULL);
    }
    browser_pick(browser, &picker);
    string_list_free(&names);
}

static void toggle_second_pane(Browser *browser)
{
    browser->console.hides_second_pane = !browser->console.hides_second_pane;
    if (browser->console.grid.width < MIN_WIDTH_FOR_TWO_PANES)
        browser_say(browser, "a second pane needs %d columns", MIN_WIDTH_FOR_TWO_PANES);
}

static void toggle_overhead(Browser *browser)
{
    if (browser_shared(browser)->view)
        shared_toggle_overhead(browser);
}

static void reload(Browser *browser)
{
    browser_load(browser, NULL, browser_shared(browser)->snapshot);
}

static void redraw(Browser *browser)
{
    if (browser->console.terminal)
        terminal_forget_screen(browser->console.terminal);
}

static void suspend(Browser *browser)
{
    if (browser->console.terminal)
        terminal_suspend(browser->console.terminal);
}

static void quit(Browser *browser)
{
    browser->console.is_quitting = true;
}

static bool do_own_command(Browser *browser, Action action)
{
    static void (*const commands[ACTION_COUNT])(Browser *) = {
        [ACTION_SPLIT] = toggle_second_pane,
        [ACTION_BACK] = go_back,
        [ACTION_HOT_PATH] = follow_hot_path,
        [ACTION_SLOWEST_CALL] = open_slowest_call,
        [ACTION_DETAILS] = show_details,
        [ACTION_FIND_FUNCTION] = find_function,
        [ACTION_EDIT] = edit_target,
        [ACTION_COPY] = copy_target,
        [ACTION_NOTICES] = show_notices,
        [ACTION_RELOAD] = reload,
        [ACTION_THEME] = choose_theme,
        [ACTION_PALETTE] = open_palette,
        [ACTION_HELP] = show_help,
        [ACTION_REDRAW] = redraw,
        [ACTION_SUSPEND] = suspend,
        [ACTION_QUIT] = quit,
        [ACTION_NEXT_MEASURE] = measures_go_to_next,
        [ACTION_MEASURE] = measures_ask,
        [ACTION_FILTER] = filters_ask_for_pattern,
        [ACTION_THREADS] = filters_ask_for_threads,
        [ACTION_TIME_RANGE] = filters_ask_for_range,
        [ACTION_CLEAR_FILTERS] = filters_clear,
        [ACTION_SUBTRACT_OVERHEAD] = toggle_overhead,
    };
    size_t pane = 0;
    while (pane < pane_count() && pane_action(pane) != action)
        pane++;
    if (pane < pane_count())
        go_to_pane(browser, pane);
    else if (action == ACTION_NEXT_PANE || action == ACTION_PREVIOUS_PANE)
        cycle_panes(browser, action == ACTION_NEXT_PANE);
    else if (commands[action])
        commands[action](browser);
    else
        return false;
    return true;
}

static bool offer_to_front(Browser *browser, Action action)
{
    PaneSlot *slot = pane_enter(browser, pane_in_front(browser));
    bool is_taken = slot && slot->kind->handle && slot->kind->handle(slot->state, action);
    pane_set_acting(browser, NO_PANE);
    return is_taken;
}

static bool offer_to_all(Browser *browser, Action action)
{
    bool is_taken = false;
    for (size_t i = 0; i < pane_count() && !is_taken; i++) {
        PaneSlot *slot = pane_at(i)->handle_anywhere ? pane_enter(browser, i) : NULL;
        is_taken = slot && slot->kind->handle_anywhere(slot->state, action);
        pane_set_acting(browser, NO_PANE);
    }
    return is_taken;
}

bool commands_perform(Browser *browser, Action action)
{
    if (action == ACTION_NONE)
        return false;
    size_t acting = pane_set_acting(browser, NO_PANE);
    bool is_taken = offer_to_front(browser, action) || do_own_command(browser, action) ||
                    offer_to_all(browser, action);
    pane_set_acting(browser, acting);
    browser->console.last_action = action;
    return is_taken;
}

void browser_do(Browser *browser, Action action)
{
    commands_perform(browser, action);
}
