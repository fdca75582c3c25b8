/* Asking what to run: which program, and then its command line. */
#include "tui/panes/project/project.h"

#include "engine/base/files.h"

static bool names_a_copy(const Project *project, const char *line)
{
    bool is_named = false;
    ARRAY_EACH(program, &project->programs)
        is_named |= strstr(line, path_below(project->root, *program)) != NULL;
    return is_named;
}

static bool accept_command(void *context, const char *text, Error *error)
{
    Project *project = context;
    if (!run_plan_set_command_line(&project->plan, text, error))
        return false;
    project->plan.is_as_built = project->question.is_as_built && !names_a_copy(project, text);
    project_save_plan(project);
    if (project->jobs.then_runs && project->jobs.phase == PHASE_IDLE)
        jobs_run(project);
    return true;
}

/* That of the trace on the screen, or "". It is only offered, since a trace may come from anyone.
 */
static const char *traced_command(const Project *project)
{
    const Profile *profile = project->shared->profile;
    return profile && profile->info.processes.count ? profile->info.processes.items[0].command : "";
}

/* The arguments so far stay. `program` may be NULL. */
static void ask_with_program(Project *project, const char *program)
{
    StringList words = {0};
    if (program)
        string_list_take(&words, loop_program_word(program));
    for (size_t i = 1; !run_plan_shell_line(&project->plan) && i < project->plan.command.count; i++)
        string_list_add(&words, project->plan.command.items[i]);
    char *joined = run_join_words(&words), *line = string_format("%s ", joined);
    project_ask(project, "run", program ? line : traced_command(project), "./app --its-arguments",
                accept_command);
    free(line);
    free(joined);
    string_list_free(&words);
}

enum {
    COPY_TO_BUILD,
    INSTRUMENTED_PROGRAM,
    OWN_PROGRAM
};

static void take_program(void *context, const Choice *choice)
{
    Project *project = context;
    project->question.is_as_built = choice->value == OWN_PROGRAM && project_can_build(project);
    if (choice->value != COPY_TO_BUILD) {
        char *path = path_join(project->root, choice->label);
        ask_with_program(project, path);
        free(path);
        return;
    }
    project->plan.is_as_built = false;
    project_save_plan(project);
    if (project->jobs.then_runs)
        jobs_build_copy_and_run(project);
}

static void offer_programs(Project *project)
{
    Picker picker = {"The program to run", project, take_program};
    if (project_can_build(project) && project->own_programs.count)
        picker_add(&picker, "an instrumented copy", "built again after each change")->value =
            COPY_TO_BUILD;
    else
        ARRAY_EACH(program, &project->programs)
            picker_add(&picker, path_below(project->root, *program), "instrumented")->value =
                INSTRUMENTED_PROGRAM;
    ARRAY_EACH(program, &project->own_programs)
        picker_add(&picker, path_below(project->root, *program), "as it is, with no build")->value =
            OWN_PROGRAM;
    browser_pick(project->browser, &picker);
}

void project_pick_program(Project *project, bool then_runs)
{
    if (project->jobs.phase == PHASE_IDLE)
        project->jobs.then_runs = then_runs;
    if (!project->own_programs.count)
        loop_list_own_programs(".", &project->programs, &project->own_programs);
    if (project->programs.count + project->own_programs.count)
        offer_programs(project);
    else
        browser_say(project->browser, "there is no program in this folder yet; %s builds one",
                    browser_key(project->browser, ACTION_BUILD));
}

void project_ask_command(Project *project, const char *text, bool then_runs)
{
    if (project->jobs.phase == PHASE_IDLE)
        project->jobs.then_runs = then_runs;
    project->question.is_as_built = project->plan.is_as_built;
    const StringList *programs = &project->programs, *own = &project->own_programs;
    char *line = run_plan_command_line(&project->plan);
    if (text || line[0])
        project_ask(project, "run", text ? text : line, NULL, accept_command);
    else if (!programs->count && *traced_command(project))
        ask_with_program(project, NULL);
    else if (programs->count + own->count > 1 || (own->count && project_can_build(project)))
        offer_programs(project);
    else
        ask_with_program(project, programs->count ? programs->items[0]
                                  : own->count    ? own->items[0]
                                                  : NULL);
    free(line);
}
