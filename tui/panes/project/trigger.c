/* Setting the next run's trigger: a function from a picker, and then how slow it must be. */
#include "tui/panes/project/project.h"

#include "engine/record/run/ring.h"
#include "engine/scan/function_name.h"

static void clear_triggers(RunPlan *plan)
{
    capture_clear(&plan->capture, CAPTURE_TRIGGERS);
    capture_clear(&plan->capture, CAPTURE_SLOWER_THAN);
}

static bool accept_limit(void *context, const char *text, Error *error)
{
    Project *project = context;
    const char *name = project->trigger.names.items[project->trigger.chosen];
    uint64_t ns;
    if (text[0] && !parse_duration(text, &ns)) {
        error_set(error, ERROR_USAGE, "'%s' is not a time", text);
        return error_hint(error, "give a number with us, ms or s");
    }
    clear_triggers(&project->plan);
    Capture *capture = &project->plan.capture;
    char *trigger = string_format("%s%s%s", name, text[0] ? "=" : "", text);
    capture_set(capture, text[0] ? CAPTURE_SLOWER_THAN : CAPTURE_TRIGGERS, trigger, NULL);
    capture_set(capture, CAPTURE_MODE, "ring", NULL);
    free(trigger);
    project_save_plan(project);
    browser_say(project->browser, "%s runs until the end, with a snapshot when %s %s%s",
                browser_key(project->browser, ACTION_RUN), name,
                text[0] ? "takes over " : "is called", text);
    return true;
}

/* The first choice is none. */
static void take_function(void *context, const Choice *choice)
{
    Project *project = context;
    if (choice->value == 0) {
        clear_triggers(&project->plan);
        capture_clear(&project->plan.capture, CAPTURE_MODE);
        project_save_plan(project);
        return;
    }
    project->trigger.chosen = choice->value - 1;
    browser_prompt(project->browser,
                   &(Prompt){"slower than", NULL, "20ms, or nothing for its first call", project,
                             accept_limit});
}

static char *selected_name(const Project *project)
{
    const Shared *shared = project->shared;
    if (!shared->catalog || shared->function == NO_ID)
        return NULL;
    return function_plain_name(catalog_function(shared->catalog, shared->function)->name);
}

static bool list_functions(void *context, const Progress *progress, Error *error)
{
    TriggerChoice *trigger = context;
    run_list_hooked_functions(&trigger->command, &trigger->names);
    return progress_report(progress, 1, 1, error);
}

static void offer_functions(void *context, const Error *error)
{
    Project *project = (Project *)((char *)context - offsetof(Project, trigger));
    project->trigger.is_listing = false;
    if (error)
        return;
    if (!project->trigger.names.count) {
        browser_say(project->browser, "no program with hooks is known yet; %s builds one",
                    browser_key(project->browser, ACTION_BUILD));
        return;
    }
    Picker picker = {"Take a snapshot at", project, take_function};
    char *selected = selected_name(project);
    picker_add(&picker, "(none)", "record every call");
    ARRAY_EACH(name, &project->trigger.names) {
        picker.initial = string_equal(*name, selected) ? picker.choices.count : picker.initial;
        picker_add(&picker, *name, NULL);
    }
    browser_pick(project->browser, &picker);
    free(selected);
}

void trigger_choice_free(TriggerChoice *trigger)
{
    string_list_free(&trigger->command);
    string_list_free(&trigger->names);
}

void project_ask_trigger(Project *project)
{
    TriggerChoice *trigger = &project->trigger;
    if (trigger->is_listing)
        return;
    project_look(project);
    trigger_choice_free(trigger);
    if (project->plan.command.count)
        loop_aim_at_build(&project->plan, &project->programs);
    string_list_add_all(&trigger->command,
                        project->plan.command.count ? &project->plan.command : &project->programs);
    const Shared *shared = project->shared;
    if (!trigger->command.count && shared->view)
        ARRAY_EACH(process, &shared->view->whole->info.processes)
            string_list_add_once(&trigger->command, process->program);
    if (!trigger->command.count) {
        offer_functions(trigger, NULL);
        return;
    }
    trigger->is_listing = true;
    browser_start_task(project->browser,
                       &(Task){"reading", trigger, list_functions, offer_functions});
}

bool project_describe_trigger(const Project *project, Text *text)
{
    Capture capture = capture_with_environment(&project->plan.capture);
    ARRAY_EACH(name, capture_list(&capture, CAPTURE_TRIGGERS))
        text_addf(text, "%sa call of %s", text->length ? ", " : "", *name);
    ARRAY_EACH(limit, capture_list(&capture, CAPTURE_SLOWER_THAN)) {
        const char *equals = strrchr(*limit, '=');
        if (equals)
            text_addf(text, "%s%.*s slower than %s", text->length ? ", " : "",
                      (int)(equals - *limit), *limit, equals + 1);
    }
    bool has_any = text->length;
    bool applies = has_any && capture_mode(&capture) == MODE_RING;
    capture_free(&capture);
    text_add(text, !has_any ? "none" : applies ? "" : " (in ring mode only)");
    return applies;
}
