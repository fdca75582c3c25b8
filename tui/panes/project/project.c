/* The Project pane's frame: the steps, moving between them, and the keys that work in any pane. */
#include "tui/panes/project/project.h"

#include "engine/base/files.h"
#include "engine/project/init.h"
#include "tui/panes/project/capture_options.h"

enum {
    TITLE_WIDTH = 11,
    MIN_WIDTH_SIDE_BY_SIDE = 130,
    MENU_WIDTH = 58,
    MIN_HEIGHT_FOR_BOTH = 19
};

static const ProjectStep *const steps[PROJECT_STEP_COUNT] = {
    &step_set_up, &step_selection, &step_build,  &step_run,
    &step_output, &step_history,   &step_attach, &step_doctor};

static void start(void *state)
{
    Project *project = state;
    project->root = path_absolute(".");
    project->menu.count = PROJECT_STEP_COUNT;
    log_init(&project->jobs.build_log);
    log_init(&project->jobs.output);
    if (browser_attach_pid(project->browser))
        jobs_attach(project, browser_attach_pid(project->browser));
}

static void forget_folder(Project *project)
{
    build_plan_free(&project->build_plan);
    string_list_free(&project->own_programs);
    string_list_free(&project->programs);
    history_free(&project->history);
}

static void destroy(void *pane)
{
    Project *project = pane;
    forget_folder(project);
    run_plan_free(&project->plan);
    jobs_free(&project->jobs);
    checklist_free(&project->checklist);
    doctor_report_free(&project->checkup.report);
    trigger_choice_free(&project->trigger);
    attachables_free(&project->attachables);
    exporting_free(&project->exporting);
    tuning_free(&project->tuning);
    free(project->question.function);
    free(project->root);
}

void project_look(Project *project)
{
    forget_folder(project);
    project->has_looked = true;
    project->system = build_system_detect(".");
    project->wired_file = project_wired_file(".");
    project->build_plan = loop_recall_build(".");
    project->history = history_list(".");
    project->history_bytes = 0;
    ARRAY_EACH(run, &project->history)
        project->history_bytes += history_trace_bytes(run);
    build_list_programs(".", &project->programs);
    RunPlan remembered = {0};
    if (history_recall_plan(".", &remembered, NULL)) {
        run_plan_free(&project->plan);
        project->plan = remembered;
    }
    if (!project->plan.command.count)
        loop_list_own_programs(".", &project->programs, &project->own_programs);
}

static void look_once(Project *project)
{
    if (!project->has_looked)
        project_look(project);
}

static void update(void *pane, unsigned changes)
{
    Project *project = pane;
    if (changes & CHANGED_TRACE) /* the run may have been typed in another terminal */
        project->has_looked = project->checkup.is_current = false;
    if (changes & CHANGED_FILTER)
        checklist_list_entries(project);
}

bool project_is_in_front(const Project *project)
{
    return strcmp(browser_pane(project->browser), "project") == 0;
}

bool project_can_build(const Project *project)
{
    return project->system != BUILD_SYSTEM_NONE || project->build_plan.command;
}

bool project_builds_first(const Project *project)
{
    return project_can_build(project) && !project->plan.is_as_built;
}

void project_come_to_front(Project *project)
{
    if (project_is_in_front(project))
        return;
    browser_remember(project->browser);
    browser_show_pane(project->browser, "project");
}

void project_ask(Project *project, const char *label, const char *text, const char *example,
                 bool (*accept)(void *project, const char *text, Error *error))
{
    browser_prompt(project->browser,
                   &(Prompt){label, text, example, project, accept, .completes = COMPLETES_WORDS});
}

static const ProjectStep *current_step(const Project *project)
{
    return steps[project->menu.cursor];
}

static List *current_rows(Project *project)
{
    List *list = &project->lists[project->menu.cursor];
    bool stays_at_end = current_step(project)->follows_end && list->cursor + 1 >= list->count;
    list_set_count(list, current_step(project)->count(project));
    if (stays_at_end)
        list_move_to(list, list->count);
    return list;
}

void project_go_to(Project *project, ProjectStepId step, bool inside)
{
    list_move_to(&project->menu, step);
    project->is_inside = inside;
    current_rows(project);
}

void project_draw_footnote(Canvas *canvas, int rows, Style style, const char *text)
{
    if (canvas->height < 2 * rows + 1)
        return;
    Canvas area = canvas_take_bottom(canvas, rows + 1);
    draw_rule(canvas_take_top(&area, 1), NULL);
    draw_paragraph(canvas_inset(area, 2), 0, style, text);
}

static void draw_next_step(const Project *project, Canvas row)
{
    Browser *browser = project->browser;
    Hint next = {ACTION_RUN, project_builds_first(project) ? "builds and runs it" : "runs it"};
    if (jobs_activity(&project->jobs))
        next = (Hint){ACTION_STOP, "stops it"};
    else if (project->jobs.build_error.kind && project->jobs.build.first_error.file &&
             project->menu.cursor == PROJECT_STEP_BUILD)
        next = (Hint){ACTION_EDIT, "opens the first error"};
    else if (browser_shared(browser)->profile && !project->jobs.build_error.kind)
        next = (Hint){ACTION_PANE_1, "explores the trace"};
    else if (!project_can_build(project) && !project->plan.command.count &&
             !project->own_programs.count)
        next = (Hint){ACTION_BUILD, "asks how to build it"};
    int x = canvas_text_right(row, row.width - 1, 0, ROLE_TEXT, next.label);
    x = canvas_text_right(row, x - 1, 0, ROLE_KEY, browser_key(browser, next.action));
    x = canvas_text_right(row, x - 1, 0, ROLE_DIM, "Next:");
    canvas_text_squeezed(row, 2, 0, x - 4, ROLE_TITLE, path_base_name(project->root));
}

static void draw_menu(Project *project, Canvas canvas)
{
    list_layout(&project->menu, canvas);
    for (size_t i = project->menu.top; i < list_end(&project->menu); i++) {
        Canvas row = canvas_inset(canvas_row(canvas, (int)(i - project->menu.top)), 2);
        Text status = {0};
        Role role = steps[i]->status(project, &status);
        canvas_text(row, 0, 0, ROLE_STRONG, steps[i]->title);
        canvas_text(row, TITLE_WIDTH, 0, role, text_string(&status));
        text_free(&status);
    }
    list_draw_cursor(&project->menu, canvas, !project->is_inside);
}

static Canvas draw_step(Project *project, Canvas canvas)
{
    const ProjectStep *step = current_step(project);
    draw_rule(canvas_take_top(&canvas, 1), step->title);
    List *list = current_rows(project);
    if (step->draw_around)
        step->draw_around(project, &canvas);
    list_layout(list, canvas);
    for (size_t i = list->top; i < list_end(list); i++)
        step->draw_row(project, i, canvas_inset(canvas_row(canvas, (int)(i - list->top)), 2));
    if (project->is_inside)
        list_draw_cursor(list, canvas, true);
    return canvas;
}

static Canvas relative_to(Canvas part, Canvas whole)
{
    return (Canvas){NULL, part.left - whole.left, part.top - whole.top, part.width, part.height};
}

static void draw(void *pane, Canvas canvas)
{
    Project *project = pane;
    look_once(project);
    /* A folder with no build may be a home folder, which is not scanned unasked. */
    if (project_can_build(project) || project->menu.cursor == PROJECT_STEP_SELECTION)
        checklist_keep_current(project);
    if (jobs_activity(&project->jobs))
        browser_wake_after(project->browser, NS_PER_S / 2); /* its clock ticks */
    Canvas rest = canvas, menu = {0};
    if (canvas.width >= MIN_WIDTH_SIDE_BY_SIDE) {
        menu = canvas_take_left(&rest, MENU_WIDTH);
        canvas_fill(canvas_take_left(&rest, 1), ROLE_BORDER, "│");
        draw_next_step(project, canvas_take_top(&menu, 2));
    } else if (!project->is_inside || canvas.height >= MIN_HEIGHT_FOR_BOTH) {
        draw_next_step(project, canvas_take_top(&rest, 1));
        menu = canvas_take_top(&rest, PROJECT_STEP_COUNT);
    }
    project->rows_area = relative_to(draw_step(project, rest), canvas);
    project->menu_area = relative_to(menu, canvas);
    if (menu.height)
        draw_menu(project, menu);
}

static bool handle_in_step(Project *project, Action action)
{
    const ProjectStep *step = current_step(project);
    List *list = current_rows(project);
    if (list_handle(list, action) ||
        (list->count && step->handle && step->handle(project, list->cursor, action)))
        return true;
    if (action != ACTION_BACK && action != ACTION_LEFT)
        return false;
    project->is_inside = false;
    return true;
}

static bool handle(void *pane, Action action)
{
    Project *project = pane;
    look_once(project);
    if (project->is_inside)
        return handle_in_step(project, action);
    if (action != ACTION_OPEN && action != ACTION_RIGHT && action != ACTION_TOGGLE)
        return list_handle(&project->menu, action);
    project->is_inside = current_rows(project)->count > 0;
    if (!project->is_inside && action == ACTION_OPEN && project->menu.cursor == PROJECT_STEP_BUILD)
        jobs_build(project, false);
    return true;
}

static bool contains(Canvas area, Mouse mouse)
{
    return mouse.x >= area.left && mouse.x < area.left + area.width && mouse.y >= area.top &&
           mouse.y < area.top + area.height;
}

static bool handle_mouse(void *pane, Mouse mouse)
{
    Project *project = pane;
    bool is_on_rows = contains(project->rows_area, mouse) && current_rows(project)->count;
    if (!is_on_rows && !contains(project->menu_area, mouse))
        return true;
    project->is_inside = is_on_rows;
    if (mouse.kind == MOUSE_CLICK && is_on_rows)
        list_click(current_rows(project), mouse.y - project->rows_area.top);
    else if (mouse.kind == MOUSE_CLICK)
        list_click(&project->menu, mouse.y - project->menu_area.top);
    return false;
}

static const Hint *hints(void *pane)
{
    static const Hint idle[] = {{ACTION_RUN, "build and run"},
                                {ACTION_BUILD, "build"},
                                {ACTION_OPEN, "open"},
                                {ACTION_OPTIONS, "options"},
                                {ACTION_EDIT, "edit"},
                                {ACTION_QUIT, "quit"},
                                {0}};
    static const Hint without_build[] = {{ACTION_RUN, "run"},
                                         {ACTION_OPTIONS, "options"},
                                         {ACTION_OPEN, "open"},
                                         {ACTION_QUIT, "quit"},
                                         {0}};
    static const Hint busy[] = {
        {ACTION_STOP, "stop"}, {ACTION_OPEN, "open"}, {ACTION_QUIT, "quit"}, {0}};
    Project *project = pane;
    if (project->is_inside)
        return current_step(project)->hints;
    return jobs_activity(&project->jobs)   ? busy
           : project_builds_first(project) ? idle
                                           : without_build;
}

static void target(void *pane, Target *target)
{
    Project *project = pane;
    List *list = current_rows(project);
    *target = (Target){CONFIG_FILE_NAME, 1, project->root};
    bool is_on_a_row = project->is_inside || project->menu.cursor == PROJECT_STEP_BUILD;
    if (is_on_a_row && list->count && current_step(project)->target)
        current_step(project)->target(project, list->cursor, target);
}

static void save(void *pane, Place *place)
{
    const Project *project = pane;
    *place = (Place){{project->menu.cursor, project->is_inside}};
}

static void restore(void *pane, const Place *place)
{
    project_go_to(pane, (ProjectStepId)place->values[0], place->values[1]);
}

static void show_attachables(Project *project)
{
    project_come_to_front(project);
    project_go_to(project, PROJECT_STEP_ATTACH, step_attach.count(project) > 0);
}

static void show_doctor(Project *project)
{
    project_come_to_front(project);
    project_go_to(project, PROJECT_STEP_DOCTOR, false);
}

static void build(Project *project)
{
    jobs_build(project, false);
}

static void toggle_memory(Project *project)
{
    capture_option_choose(project, CAPTURE_MEMORY);
}

static bool handle_anywhere(void *pane, Action action)
{
    static void (*const commands[ACTION_COUNT])(Project *) = {
        [ACTION_BUILD] = build,
        [ACTION_RUN] = jobs_build_and_run,
        [ACTION_TRIGGER] = project_ask_trigger,
        [ACTION_TAKE_SNAPSHOT] = project_take_snapshot,
        [ACTION_ATTACH] = show_attachables,
        [ACTION_STOP] = jobs_stop,
        [ACTION_OPTIONS] = project_pick_option,
        [ACTION_REPEATS] = project_ask_repeats,
        [ACTION_FOLLOW_MEMORY] = toggle_memory,
        [ACTION_SAMPLING] = project_toggle_sampling,
        [ACTION_TUNE] = project_tune,
        [ACTION_EXPORT] = project_export,
        [ACTION_DOCTOR] = show_doctor,
    };
    Project *project = pane;
    if (!commands[action])
        return function_keys_handle(project, action) || history_handle_anywhere(project, action);
    look_once(project);
    commands[action](project);
    return true;
}

static const char *activity(void *pane)
{
    return jobs_activity(&((Project *)pane)->jobs);
}

static void poll_jobs(void *pane)
{
    jobs_poll(pane);
}

const Pane pane_project = {
    .name = "project",
    .title = "Project",
    .works_without_trace = true,
    .first_in_help = ACTION_EXCLUDE,
    .size = sizeof(Project),
    .start = start,
    .destroy = destroy,
    .update = update,
    .draw = draw,
    .handle = handle,
    .mouse = handle_mouse,
    .hints = hints,
    .target = target,
    .save = save,
    .restore = restore,
    .handle_anywhere = handle_anywhere,
    .poll = poll_jobs,
    .activity = activity,
};
