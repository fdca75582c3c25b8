/* What the next run is to do about the selected function. Each key undoes itself. */
#include "tui/panes/project/project.h"

#include "engine/config/checklist.h"
#include "engine/config/edit.h"
#include "engine/record/counter_probe.h"
#include "engine/scan/function_name.h"

/* NULL, with a message, unless it is one that a config can name. */
static const Function *selected_function(Project *project)
{
    Browser *browser = project->browser;
    const Shared *shared = project->shared;
    if (!shared->catalog || shared->function == NO_ID || project_is_in_front(project)) {
        browser_say(browser, "select a function first, in another pane or under Selection");
        return NULL;
    }
    const Function *function = catalog_function(shared->catalog, shared->function);
    if (function->kind == FUNCTION_CODE && !strstr(function->name, "+0x"))
        return function;
    browser_say(browser, "%s has no symbol, so " CONFIG_FILE_NAME " cannot name it",
                browser_name(browser, shared->function));
    return NULL;
}

/* `effect` and `undone` follow the function's name. */
static void toggle_rule(Project *project, RuleKind kind, const char *value, const char *effect,
                        const char *undone)
{
    bool is_added;
    Error error;
    if (checklist_toggle_rule(CONFIG_FILE_NAME, kind, value, &is_added, &error))
        project_say_for_next_run(project, "%.40s %s",
                                 browser_name(project->browser, project->shared->function),
                                 is_added ? effect : undone);
    else
        browser_say_error(project->browser, &error);
    browser_note_config(project->browser);
}

static void exclude(Project *project, const Function *function)
{
    toggle_rule(project, RULE_EXCLUDE_SYMBOL, function->name, "is excluded",
                "is no longer excluded");
}

static void toggle_rule_by_name(Project *project, RuleKind kind, const Function *function,
                                const char *effect, const char *undone)
{
    char *name = function_plain_name(function->name);
    toggle_rule(project, kind, name, effect, undone);
    free(name);
}

static void always_time(Project *project, const Function *function)
{
    toggle_rule_by_name(project, RULE_TIME, function, "will always be timed",
                        "may be counted and not timed");
}

static void record_arguments(Project *project, const Function *function)
{
    toggle_rule_by_name(project, RULE_ARGS, function, "will show its arguments in Timeline",
                        "will not have its arguments recorded");
}

/* The choice with the value 0 stops the counting. */
static void take_event(void *context, const Choice *choice)
{
    Project *project = context;
    const char *name = project->question.function;
    Error error;
    bool ok = choice->value ? config_count_event(CONFIG_FILE_NAME, choice->label, name, &error)
                            : config_remove_rule(CONFIG_FILE_NAME, RULE_COUNTER_FUNC, name, &error);
    if (!ok)
        browser_say_error(project->browser, &error);
    else if (choice->value)
        project_say_for_next_run(project, "%s of %.30s will show in Counters", choice->label, name);
    else
        project_say_for_next_run(project, "nothing will be counted in %.40s", name);
    browser_note_config(project->browser);
}

static void count_event(Project *project, const Function *function)
{
    free(project->question.function);
    const char *name = project->question.function = function_plain_name(function->name);
    Picker picker = {"The event to count", project, take_event};
    Error why_not = {0};
    for (size_t i = 0; perf_event_at(i); i++)
        if (perf_event_works(perf_event_at(i), &why_not))
            picker_add(&picker, perf_event_at(i)->name, NULL)->value = 1;
    if (config_says(project->shared->config, RULE_COUNTER_FUNC, name))
        picker_add(&picker, "(none)", "stop counting in this function")->value = 0;
    if (picker.choices.count)
        browser_pick(project->browser, &picker);
    else
        browser_say(project->browser, "no event can be counted here: %s", why_not.message);
}

bool function_keys_handle(Project *project, Action action)
{
    static void (*const commands[ACTION_COUNT])(Project *, const Function *) = {
        [ACTION_EXCLUDE] = exclude,
        [ACTION_ALWAYS_TIME] = always_time,
        [ACTION_COUNT_EVENT] = count_event,
        [ACTION_RECORD_ARGUMENTS] = record_arguments,
    };
    const Function *function = commands[action] ? selected_function(project) : NULL;
    if (function)
        commands[action](project, function);
    return commands[action];
}
