#include "engine/project/loop.h"

#include "engine/base/files.h"
#include "engine/profile/model.h"
#include "engine/project/history.h"
#include "engine/project/history_files.h"
#include "engine/trace/folder.h"

#define BUILD_FILE "build-command.json"

BuildPlan loop_recall_build(const char *project)
{
    char *path = history_path(project, BUILD_FILE);
    cJSON *object = history_file_read(path, NULL);
    const char *command = history_string_in(object, "command");
    BuildPlan plan = {*command ? string_copy(command) : NULL, history_strings_in(object, "targets"),
                      history_strings_in(object, "arguments"),
                      (unsigned)MIN(history_number_in(object, "jobs"), UINT16_MAX)};
    cJSON_Delete(object);
    free(path);
    return plan;
}

bool loop_remember_build(const char *project, const BuildPlan *plan, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!history_file_begin(&file, &json, project, BUILD_FILE, error))
        return false;
    json_string(&json, "command", plan->command ? plan->command : "");
    json_strings(&json, "targets", &plan->targets);
    json_strings(&json, "arguments", &plan->arguments);
    json_integer(&json, "jobs", plan->jobs);
    return history_file_commit(&file, &json, error);
}

void build_plan_free(BuildPlan *plan)
{
    free(plan->command);
    string_list_free(&plan->targets);
    string_list_free(&plan->arguments);
    *plan = (BuildPlan){0};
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

/* The word that starts the instrumented copy of what `word` names, or NULL. */
static char *word_for_copy(const char *word, const StringList *programs)
{
    char *typed = path_absolute(word), *here = path_absolute(".");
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
    free(here);
    free(typed);
    return namesake ? loop_program_word(namesake) : NULL;
}

/* The length of the word of a shell line that starts there, with its quotes. */
static size_t shell_word_length(const char *start)
{
    const char *at = start;
    for (char quote = 0; *at && (quote || !strchr(" \t\n;|&()<>", *at)); at++) {
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? 0 : *at);
    }
    return (size_t)(at - start);
}

/* Only where a command begins: an argument or a redirection may well mean the plain file. */
static char *aim_shell_line(const char *line, const StringList *programs)
{
    Text aimed = {0};
    bool begins_command = true, is_redirected = false;
    for (const char *at = line; *at;) {
        size_t length = shell_word_length(at);
        if (!length) {
            is_redirected |= *at == '<' || *at == '>';
            begins_command |= !is_redirected && strchr("\n;|&(", *at);
            text_add_char(&aimed, *at++);
            continue;
        }
        char *typed = string_copy_bytes(at, length), *copy = NULL;
        StringList words = {0};
        if (begins_command && !is_redirected && typed[strcspn(typed, "=/")] != '=') {
            begins_command = false;
            if (strchr(typed, '/') && run_split_words(typed, &words, NULL) && words.count)
                copy = word_for_copy(words.items[0], programs);
        }
        if (copy)
            text_add_shell_word(&aimed, copy);
        else
            text_add(&aimed, typed);
        is_redirected = false;
        at += length;
        string_list_free(&words);
        free(copy);
        free(typed);
    }
    text_add(&aimed, "");
    return text_take(&aimed);
}

bool loop_aim_at_build(RunPlan *plan, const StringList *programs)
{
    if (plan->is_as_built)
        return false;
    bool is_for_shell = run_plan_shell_line(plan);
    char **word = &plan->command.items[is_for_shell ? 2 : 0];
    char *aimed = is_for_shell ? aim_shell_line(*word, programs) : word_for_copy(*word, programs);
    bool differs = aimed && !string_equal(aimed, *word);
    free(differs ? *word : aimed);
    if (differs)
        *word = aimed;
    return differs;
}

/* Reads the trace whole and unadjusted, since the runs of the history are compared. */
static bool add_afresh(const char *project, const RunPlan *plan, const JobResult *result,
                       const ExportRequest *source, Error *error)
{
    ReplayOptions replay = {.source.folder = source->replay->source.folder};
    Catalog *catalog = catalog_create(NULL);
    Error cause = {0};
    Profile *profile = profile_load(&replay, catalog, (ModelOptions){0}, source->progress, &cause);
    ExportRequest whole = {.profile = profile, .replay = &replay, .catalog = catalog};
    /* What cannot be read is not worth holding up the next run for. */
    bool is_worthless =
        !plan && (profile ? !profile->function_count && !profile->events
                          : cause.kind != ERROR_CANCELLED && cause.kind != ERROR_SYSTEM);
    bool ok = is_worthless || (profile && history_add(project, plan, result, &whole, &cause));
    if (!ok && error)
        *error = cause;
    profile_free(profile);
    catalog_free(catalog);
    return ok;
}

bool loop_keep_trace(const char *project, const char *folder, const Progress *progress,
                     Error *error)
{
    History history = history_list(project);
    bool is_kept = history_find_folder(&history, folder);
    history_free(&history);
    ReplayOptions replay = {.source.folder = folder};
    return is_kept || !trace_folder_has_trace(folder) ||
           add_afresh(project, NULL, NULL,
                      &(ExportRequest){.replay = &replay, .progress = progress}, error);
}

static bool keep_repeat(EarlierRepeats *earlier, const char *folder, const Progress *progress,
                        Error *error)
{
    if (!earlier->catalog)
        earlier->catalog = catalog_create(NULL);
    Profile *profile = profile_load(&(ReplayOptions){.source.folder = folder}, earlier->catalog,
                                    (ModelOptions){0}, progress, error);
    if (profile)
        ARRAY_PUSH(&earlier->profiles, profile);
    return profile != NULL;
}

bool loop_record(const RunOptions *options, const Progress *progress, EarlierRepeats *earlier,
                 RunOutcome *outcome, Error *error)
{
    const RunPlan *plan = options->plan;
    PerfOptions perf = {BACKEND_SAMPLE, plan->frequency, PERF_USUAL_STACK_KB, PERF_USUAL_BUDGET_MB};
    RunOptions each = *options;
    each.exe = plan->exe;
    each.perf = plan->is_sampled ? &perf : NULL;
    if (each.perf && !perf_options_check(&perf, error))
        return false;
    for (uint32_t run = 1;; run++) {
        char note[48];
        snprintf(note, sizeof note, "repeat %u of %u", run, plan->repeats);
        if (plan->repeats > 1 && options->on_note)
            options->on_note(options->context, note);
        bool ok = run_record(&each, progress, outcome, error);
        bool is_last = !ok || run >= plan->repeats || !outcome->has_content ||
                       run_was_cut_short(&outcome->job);
        ok = ok && (is_last || keep_repeat(earlier, options->folder, progress, error));
        run_outcome_close(outcome);
        if (is_last || !ok)
            return ok;
    }
}

void earlier_repeats_free(EarlierRepeats *earlier)
{
    ARRAY_EACH(profile, &earlier->profiles)
        profile_free(*profile);
    ARRAY_FREE(&earlier->profiles);
    if (earlier->catalog)
        catalog_free(earlier->catalog);
    earlier->catalog = NULL;
}

/* Whether the program gets the terminal is a choice made in the browser, which a shell leaves. */
bool loop_finish_shell_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                           const ExportRequest *report, Error *error)
{
    RunPlan suggested = *plan;
    suggested.needs_terminal = false;
    suggested.is_as_built = report->profile->info.hooks == HOOKS_PATCHED;
    return !history_is_kept(project) || (history_suggest_plan(project, &suggested, error) &&
                                         loop_finish_run(project, plan, outcome, report, error));
}

bool loop_finish_run(const char *project, const RunPlan *plan, const RunOutcome *outcome,
                     const ExportRequest *report, Error *error)
{
    if (!outcome->has_content)
        return true;
    if (!report->profile->is_filtered && !report->profile->overhead_subtracted &&
        !report->profile->info.only_snapshot)
        return history_add(project, plan, &outcome->job, report, error);
    return add_afresh(project, plan, &outcome->job, report, error);
}
