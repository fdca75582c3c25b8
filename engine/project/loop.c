#include "engine/project/loop.h"

#include "engine/base/files.h"
#include "engine/profile/model.h"
#include "engine/project/history.h"
#include "engine/project/history_files.h"

#define BUILD_COMMAND_FILE "build-command.json"

char *loop_recall_build_command(const char *project)
{
    char *path = history_path(project, BUILD_COMMAND_FILE);
    cJSON *object = history_file_read(path, NULL);
    const char *found = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, "command"));
    char *command = found && found[0] ? string_copy(found) : NULL;
    cJSON_Delete(object);
    free(path);
    return command;
}

bool loop_remember_build_command(const char *project, const char *command, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!history_file_begin(&file, &json, project, BUILD_COMMAND_FILE, error))
        return false;
    json_string(&json, "command", command);
    return history_file_commit(&file, &json, error);
}

char *loop_program_word(const char *program)
{
    char *here = path_absolute(".");
    const char *inside = path_within(program, here);
    char *word = inside ? string_format("%s%s", strchr(inside, '/') ? "" : "./", inside)
                        : string_copy(program);
    free(here);
    return word;
}

/* How many of their last parts two paths share: 1 for only the same name. */
static size_t shared_ending(const char *a, const char *b)
{
    size_t parts = 0;
    for (size_t i = strlen(a), j = strlen(b); i && j && a[i - 1] == b[j - 1]; i--, j--)
        parts += a[i - 1] == '/';
    return parts;
}

bool loop_aim_at_build(RunPlan *plan, const StringList *programs)
{
    char **word = &plan->command.items[0];
    char *typed = path_absolute(*word), *here = path_absolute(".");
    bool may_be_plain = path_within(typed, here) && !string_list_has(programs, typed);
    if (string_ends_with(typed, ".instr"))
        *strrchr(typed, '.') = '\0';
    const char *namesake = NULL;
    size_t best = 0;
    ARRAY_EACH(program, programs) {
        /* Of two that match as well, the other lies in a subfolder that was not typed. */
        size_t shared = may_be_plain ? shared_ending(*program, typed) : 0;
        if (shared > best || (namesake && shared == best && strlen(*program) < strlen(namesake))) {
            namesake = *program;
            best = shared;
        }
    }
    if (namesake) {
        free(*word);
        *word = loop_program_word(namesake);
    }
    free(here);
    free(typed);
    return namesake != NULL;
}

/* Whether the program gets the terminal is a choice made in the browser, which a shell leaves. */
static bool remember_plan(const char *project, const RunPlan *plan, Error *error)
{
    RunPlan known = {0}, next = *plan;
    history_recall_plan(project, &known, NULL);
    next.needs_terminal = known.needs_terminal;
    run_plan_free(&known);
    return history_remember_plan(project, &next, error);
}

bool loop_finish_shell_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                           const ExportRequest *report, Error *error)
{
    return !history_is_kept(project) || (remember_plan(project, plan, error) &&
                                         loop_finish_run(project, plan, outcome, report, error));
}

/* The runs of the history are compared with each other, so each is kept whole and unadjusted. */
bool loop_finish_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                     const ExportRequest *report, Error *error)
{
    if (!outcome->has_content)
        return true;
    if (!report->profile->is_filtered && !report->profile->overhead_subtracted &&
        !report->profile->info.only_snapshot)
        return history_add(project, plan, &outcome->job, report, NULL, error);
    ReplayOptions replay = {.source.folder = report->replay->source.folder};
    Catalog *catalog = catalog_create(NULL);
    Profile *profile = profile_load(&replay, catalog, (ModelOptions){0}, report->progress, error);
    ExportRequest whole = {.profile = profile, .replay = &replay, .catalog = catalog};
    bool ok = profile && history_add(project, plan, &outcome->job, &whole, NULL, error);
    profile_free(profile);
    catalog_free(catalog);
    return ok;
}
