/* The Selection step: a checklist of files and functions that edits trace.config. */
#include "tui/panes/project/project.h"

#include "engine/config/checklist.h"
#include "engine/config/edit.h"

static Role status(Project *project, Text *text)
{
    const Checklist *checklist = &project->checklist;
    const Survey *survey = &checklist->survey;
    if (checklist->error.kind) {
        text_add(text, checklist->error.message);
        return ROLE_BAD;
    }
    if (!survey->index) {
        text_add(text, checklist->is_scanning ? "scanning…" : "the files and functions to trace");
        return ROLE_DIM;
    }
    text_addf(text, "%zu of %zu functions, %zu of %zu sources", survey->selected_functions,
              survey->functions.count, survey->instrumented_sources, survey->sources);
    if (survey->warnings.count)
        text_addf(text, ", %zu warning%s", survey->warnings.count,
                  survey->warnings.count == 1 ? "" : "s");
    return survey->selected_functions && !survey->warnings.count ? ROLE_TEXT : ROLE_WARNING;
}

static size_t count(Project *project)
{
    return project->checklist.entries.count;
}

static bool shows_functions(const Checklist *checklist, size_t row)
{
    return row + 1 < checklist->entries.count &&
           checklist->entries.items[row + 1].kind == ENTRY_FUNCTION;
}

static void draw_file(const Checklist *checklist, size_t row, Canvas canvas)
{
    uint32_t id = checklist->entries.items[row].id;
    const SourceFile *file = &checklist->survey.index->files.items[id];
    const FileChoice *choice = &checklist->survey.files.items[id];
    bool is_whole = choice->selected_functions == file->function_count;
    const char *box = !choice->is_instrumented ? "[ ]" : is_whole ? "[x]" : "[-]";
    const char *fold = !file->function_count ? " " : shows_functions(checklist, row) ? "▾" : "▸";
    Role role = choice->is_instrumented ? ROLE_STRONG : ROLE_DIM;
    char tally[32];
    snprintf(tally, sizeof tally, "%u of %u", choice->selected_functions, file->function_count);
    int end = canvas_text_right(canvas, canvas.width, 0, ROLE_DIM, tally);
    int x = canvas_textf(canvas, 0, 0, role, "%s %s ", fold, box);
    canvas_text_squeezed(canvas, x, 0, end - x - 2, role, file->shown);
}

static void draw_function(const Survey *survey, uint32_t id, Canvas canvas)
{
    const SourceFunction *function = &survey->index->functions.items[id];
    Role role = survey->functions.items[id] ? ROLE_TEXT : ROLE_DIM;
    char line[32];
    snprintf(line, sizeof line, "line %u", function->line);
    int end = canvas_text_right(canvas, canvas.width, 0, ROLE_DIM, line);
    int x = canvas_text(canvas, 4, 0, role, survey->functions.items[id] ? "[x] " : "[ ] ");
    canvas_text_squeezed(canvas, x, 0, end - x - 2, role, function->name);
}

static const Rule *rule_at(const Survey *survey, uint32_t id)
{
    return &selection_config(survey->selection)->rules.items[id];
}

static void draw_row(Project *project, size_t row, Canvas canvas)
{
    const Survey *survey = &project->checklist.survey;
    ChecklistEntry entry = project->checklist.entries.items[row];
    switch (entry.kind) {
    case ENTRY_FILE:
        draw_file(&project->checklist, row, canvas);
        break;
    case ENTRY_FUNCTION:
        draw_function(survey, entry.id, canvas);
        break;
    case ENTRY_HEADING:
        draw_rule(canvas, "In " CONFIG_FILE_NAME);
        break;
    case ENTRY_RULE:
        canvas_textf(canvas, 2, 0, ROLE_TEXT, "%s %s",
                     rule_kind_name(rule_at(survey, entry.id)->kind),
                     rule_at(survey, entry.id)->pattern.text);
        break;
    case ENTRY_WARNING:
        canvas_textf(canvas, 0, 0, ROLE_WARNING, "! %s", survey->warnings.items[entry.id]);
        break;
    }
}

static void draw_around(Project *project, Canvas *canvas)
{
    const Checklist *checklist = &project->checklist;
    if (checklist->error.kind)
        draw_explanation(*canvas, checklist->error.message, checklist->error.hint);
    else if (checklist->survey.index && !checklist->entries.count)
        draw_explanation(*canvas,
                         project->shared->filter ? "no file or function matches the filter"
                                                 : "there is no C or C++ source here",
                         NULL);
}

static void toggle(Project *project, ChecklistEntry entry)
{
    const Survey *survey = &project->checklist.survey;
    Error error;
    bool ok = true;
    if (entry.kind == ENTRY_FILE) {
        ok = checklist_toggle_file(survey, entry.id, &error);
    } else if (entry.kind == ENTRY_FUNCTION) {
        ok = checklist_toggle_function(survey, entry.id, &error);
    } else if (entry.kind == ENTRY_RULE) {
        const Rule *rule = rule_at(survey, entry.id);
        browser_say(project->browser, "removed '%s %s'", rule_kind_name(rule->kind),
                    rule->pattern.text);
        ok = config_remove_rule(CONFIG_FILE_NAME, rule->kind, rule->pattern.text, &error);
    } else if (entry.kind == ENTRY_WARNING) {
        browser_show_text(project->browser, "Warning", survey->warnings.items[entry.id]);
    }
    if (!ok)
        browser_say_error(project->browser, &error);
    project->checklist.config_stamp = 0;
}

static void set_open(Project *project, uint32_t file, bool is_open)
{
    Checklist *checklist = &project->checklist;
    const char *path = checklist->survey.index->files.items[file].path;
    StringList open_files = {0};
    ARRAY_EACH(other, &checklist->open_files)
        if (strcmp(*other, path) != 0)
            string_list_add(&open_files, *other);
    if (is_open)
        string_list_add(&open_files, path);
    string_list_free(&checklist->open_files);
    checklist->open_files = open_files;
    checklist_list_entries(project);
}

static bool handle(Project *project, size_t row, Action action)
{
    const Checklist *checklist = &project->checklist;
    ChecklistEntry entry = checklist->entries.items[row];
    bool is_open = entry.kind == ENTRY_FILE && shows_functions(checklist, row);
    bool folds = action == ACTION_OPEN || action == ACTION_RIGHT ||
                 (action == ACTION_LEFT && is_open && !project->shared->filter);
    if (entry.kind == ENTRY_FILE && folds) {
        set_open(project, entry.id, action == ACTION_RIGHT || !is_open);
    } else if (action == ACTION_TOGGLE || action == ACTION_EXCLUDE ||
               (action == ACTION_OPEN && entry.kind != ENTRY_RULE)) {
        toggle(project, entry);
    } else if (action == ACTION_LEFT && entry.kind == ENTRY_FUNCTION) {
        while (checklist->entries.items[row].kind != ENTRY_FILE)
            row--;
        list_move_to(&project->lists[PROJECT_STEP_SELECTION], row);
    } else {
        return false;
    }
    return true;
}

static void target(Project *project, size_t row, Target *target)
{
    const Survey *survey = &project->checklist.survey;
    ChecklistEntry entry = project->checklist.entries.items[row];
    if (entry.kind == ENTRY_FILE) {
        const SourceFile *file = &survey->index->files.items[entry.id];
        *target = (Target){file->path, 1, file->shown};
    } else if (entry.kind == ENTRY_FUNCTION) {
        const SourceFunction *function = &survey->index->functions.items[entry.id];
        *target = (Target){survey->index->files.items[function->file].path, function->line,
                           function->name};
    } else if (entry.kind == ENTRY_RULE) {
        target->line = rule_at(survey, entry.id)->line;
    }
}

static const Hint hints[] = {{ACTION_TOGGLE, "tick or remove"},
                             {ACTION_OPEN, "unfold"},
                             {ACTION_FILTER, "filter"},
                             {ACTION_RUN, "run"},
                             {ACTION_BACK, "steps"},
                             {ACTION_EDIT, "edit"},
                             {0}};

const ProjectStep step_selection = {"Selection",      status,          count,
                                    draw_row,         hints,           .draw_around = draw_around,
                                    .handle = handle, .target = target};
