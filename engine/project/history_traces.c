/* The whole traces of the history, and their disk budget. A trace's files are replaced and never
 * rewritten, so a hard link keeps one at no cost in time, nor in space until the next run. */
#include "engine/base/private_files.h"
#include "engine/project/history.h"
#include "engine/project/history_files.h"
#include "engine/trace/folder.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define BUDGET_FILE "history.json"

enum {
    TRACES_ALWAYS_KEPT = 2 /* so that no single run can push out the one before it */
};

static bool copy_file(const char *from, const char *to, Error *error)
{
    int source = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int copy = source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, source, NULL, 1 << 30);
    bool ok = sent == 0 || error_from_errno(error, "cannot copy %s into the history", from);
    if (copy >= 0)
        close(copy);
    if (source >= 0)
        close(source);
    return ok;
}

static bool keep_files(const char *folder, const char *kept, Error *error)
{
    StringList names = {0};
    bool ok = trace_folder_list(folder, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *from = path_join(folder, names.items[i]), *to = path_join(kept, names.items[i]);
        ok = linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0 ||
             copy_file(from, to, error);
        free(from);
        free(to);
    }
    string_list_free(&names);
    return ok;
}

bool history_keep_trace(const char *project, uint32_t number, const char *folder, Error *error)
{
    char *kept = history_run_path(project, number, HISTORY_TRACE_FOLDER);
    char *run = path_folder(kept), *runs = path_folder(run), *part = string_format("%s.part", kept);
    bool is_ours = private_folder_create(runs, error) && private_folder_create(run, error);
    bool ok = is_ours && path_remove_tree(part, error) && private_folder_create(part, error) &&
              keep_files(folder, part, error) &&
              (rename(part, kept) == 0 || error_from_errno(error, "cannot create %s", kept));
    if (is_ours && !ok)
        path_remove_tree(part, NULL);
    free(part);
    free(runs);
    free(run);
    free(kept);
    return ok;
}

/* Its size is -1 if it is missing. */
static struct stat status_of(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){.st_size = -1};
    free(path);
    return status;
}

uint64_t history_trace_bytes(const HistoryEntry *run)
{
    StringList names = {0};
    if (run->trace_folder)
        trace_folder_list(run->trace_folder, &names, NULL);
    uint64_t bytes = 0;
    ARRAY_EACH(name, &names)
        bytes += (uint64_t)status_of(run->trace_folder, *name).st_blocks * 512;
    string_list_free(&names);
    return bytes;
}

/* A name can come again, with a process id, but a copy is never older than its original. */
static bool holds_files(const char *kept, const char *folder, const StringList *names)
{
    ARRAY_EACH(name, names) {
        struct stat copy = status_of(kept, *name), original = status_of(folder, *name);
        if (copy.st_size != original.st_size || copy.st_mtime < original.st_mtime)
            return false;
    }
    return true;
}

const HistoryEntry *history_find_folder(const History *history, const char *folder)
{
    StringList names = {0};
    trace_folder_list(folder, &names, NULL);
    const HistoryEntry *found = NULL;
    ARRAY_EACH(run, history)
        if (!found && names.count && run->trace_folder &&
            holds_files(run->trace_folder, folder, &names))
            found = run;
    string_list_free(&names);
    return found;
}

bool history_owns_folder(const char *project, const char *folder)
{
    char *path = history_path(project, "runs");
    char *runs = realpath(path, NULL), *real = realpath(folder, NULL);
    bool is_within = runs && real && path_within(real, runs);
    free(real);
    free(runs);
    free(path);
    return is_within;
}

uint64_t history_budget_mb(const char *project, bool *was_set)
{
    char *path = history_path(project, BUDGET_FILE);
    cJSON *object = history_file_read(path, NULL);
    uint64_t megabytes = history_number_in(object, "budget_mb");
    cJSON_Delete(object);
    free(path);
    *was_set = megabytes;
    struct statvfs disk;
    if (megabytes || statvfs(project, &disk) != 0)
        return megabytes ? megabytes : HISTORY_USUAL_BUDGET_MB;
    return MIN(HISTORY_USUAL_BUDGET_MB, ((uint64_t)disk.f_bavail * disk.f_frsize >> 20) / 2);
}

bool history_set_budget_mb(const char *project, uint64_t megabytes, Error *error)
{
    OutputFile file;
    JsonWriter json;
    if (!history_file_begin(&file, &json, project, BUDGET_FILE, error))
        return false;
    json_integer(&json, "budget_mb", megabytes);
    return history_file_commit(&file, &json, error);
}

void history_trim_traces(const char *project)
{
    uint64_t budget_mb = history_budget_mb(project, &(bool){0}), bytes = 0;
    History history = history_list(project);
    for (size_t i = 0; i < history.count; i++) {
        const HistoryEntry *run = &history.items[i];
        if (run->is_pinned || !run->trace_folder)
            continue;
        bytes += history_trace_bytes(run);
        if (i >= TRACES_ALWAYS_KEPT && bytes >> 20 >= budget_mb &&
            history_owns_folder(project, run->trace_folder))
            path_remove_tree(run->trace_folder, NULL);
    }
    history_free(&history);
}
