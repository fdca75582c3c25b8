/* Keeps the checklist's rows in step with the sources, the config and the filter. */
#include "tui/panes/project/project.h"

#include "engine/base/hash.h"

#include <sys/stat.h>

static void list_file(Checklist *checklist, uint32_t id, Regex *filter)
{
    const SourceIndex *index = checklist->survey.index;
    const SourceFile *file = &index->files.items[id];
    if (file->is_header && !file->function_count)
        return;
    bool matches = regex_matches(filter, file->shown);
    bool is_open = matches && string_list_has(&checklist->open_files, file->path);
    size_t start = checklist->entries.count;
    ARRAY_PUSH(&checklist->entries, (ChecklistEntry){ENTRY_FILE, id});
    for (uint32_t i = file->first_function; i < file->first_function + file->function_count; i++)
        if (is_open || (filter && regex_matches(filter, index->functions.items[i].name)))
            ARRAY_PUSH(&checklist->entries, (ChecklistEntry){ENTRY_FUNCTION, i});
    if (!matches && checklist->entries.count == start + 1)
        checklist->entries.count = start;
}

/* The config's own lines come last: a wide one, or one from a trace, is undone there. */
static void list_rules(Checklist *checklist, Regex *filter)
{
    const Config *config = selection_config(checklist->survey.selection);
    size_t start = checklist->entries.count;
    ARRAY_PUSH(&checklist->entries, (ChecklistEntry){ENTRY_HEADING, 0});
    for (uint32_t i = 0; i < config->rules.count; i++)
        if (regex_matches(filter, config->rules.items[i].pattern.text))
            ARRAY_PUSH(&checklist->entries, (ChecklistEntry){ENTRY_RULE, i});
    for (uint32_t i = 0; i < checklist->survey.warnings.count; i++)
        ARRAY_PUSH(&checklist->entries, (ChecklistEntry){ENTRY_WARNING, i});
    if (checklist->entries.count == start + 1)
        checklist->entries.count = start;
}

void checklist_list_entries(Project *project)
{
    Checklist *checklist = &project->checklist;
    checklist->entries.count = 0;
    if (!checklist->survey.index || checklist->error.kind)
        return;
    Regex *filter = project->shared->filter;
    for (uint32_t id = 0; id < checklist->survey.index->files.count; id++)
        list_file(checklist, id, filter);
    list_rules(checklist, filter);
}

static bool scan(void *context, const Progress *progress, Error *error)
{
    Project *project = context;
    return survey_read(&project->checklist.scanned, ".", NULL, (ScanOptions){.progress = progress},
                       error);
}

static void scanned(void *context, const Error *error)
{
    Checklist *checklist = &((Project *)context)->checklist;
    survey_free(&checklist->survey);
    checklist->survey = checklist->scanned;
    checklist->error = error ? *error : (Error){0};
    checklist->is_scanning = false;
    checklist_list_entries(context);
}

/* Saving replaces the file, so its inode changes even within one tick of the clock. */
static uint64_t config_stamp(void)
{
    struct stat status = {0};
    stat(CONFIG_FILE_NAME, &status);
    int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                       status.st_ctim.tv_nsec};
    return hash_bytes(HASH_SEED, facts, sizeof facts);
}

static void follow_config(Project *project)
{
    Checklist *checklist = &project->checklist;
    uint64_t stamp = config_stamp();
    if (stamp == checklist->config_stamp)
        return;
    checklist->config_stamp = stamp;
    browser_note_config(project->browser);
    checklist->error = (Error){0};
    project->checkup.is_current = false;
    if (checklist->survey.index)
        survey_refresh(&checklist->survey, &checklist->error);
    else
        checklist->is_current = false;
    checklist_list_entries(project);
}

void checklist_keep_current(Project *project)
{
    Checklist *checklist = &project->checklist;
    if (!checklist->is_scanning)
        follow_config(project);
    if (!checklist->is_current && !checklist->is_scanning) {
        checklist->is_current = checklist->is_scanning = true;
        browser_start_task(project->browser, &(Task){"scanning", project, scan, scanned});
    }
}

void checklist_free(Checklist *checklist)
{
    survey_free(&checklist->survey);
    string_list_free(&checklist->open_files);
    ARRAY_FREE(&checklist->entries);
}
