#include "engine/record/snapshot_request.h"

#include "engine/base/files.h"
#include "engine/process/live_process.h"
#include "engine/trace/folder.h"
#include "engine/trace/write/claim.h"
#include "engine/trace/write/ring_copy.h"

enum {
    MAX_PROC_FILE = 256 << 20
};

typedef ARRAY(pid_t) Pids;

/* The parts of a file that each thread has. The main thread's maps are empty once it has ended. */
static void read_tasks(pid_t pid, const char *name, const char *separator, bool wants_all,
                       StringList *parts)
{
    char *tasks = string_format("/proc/%d/task", (int)pid);
    StringList names = {0};
    folder_list(tasks, &names, NULL);
    for (size_t i = 0; i < names.count && (wants_all || !parts->count); i++) {
        char *path = string_format("%s/%s/%s", tasks, names.items[i], name);
        Text text = {0};
        if (file_read(path, MAX_PROC_FILE, &text, NULL))
            string_list_split(parts, text_string(&text), separator);
        text_free(&text);
        free(path);
    }
    string_list_free(&names);
    free(tasks);
}

/* A fork child also has its parent's mapped. One that could make no file of its own is in the
 * annex. NULL if there is neither. */
static char *find_process_file(pid_t pid)
{
    StringList lines = {0};
    const char *own = NULL, *annex = NULL;
    read_tasks(pid, "maps", "\n", false, &lines);
    ARRAY_EACH(line, &lines) {
        const char *path = strchr(*line, '/');
        TraceName name;
        if (!path || !trace_name_parse(path_base_name(path), &name))
            continue;
        if (name.is_open_annex)
            annex = path;
        else if (!own && name.kind == TRACE_NAME_SEGMENT && name.owner == (uint64_t)pid)
            own = path;
    }
    char *found = string_copy(own ? own : annex);
    string_list_free(&lines);
    return found;
}

static void add_children(pid_t pid, Pids *pids)
{
    StringList words = {0};
    pid_t child;
    read_tasks(pid, "children", " \n", true, &words);
    ARRAY_EACH(word, &words)
        if (live_process_parse(*word, &child, NULL) && live_process_check(child, NULL))
            ARRAY_PUSH(pids, child);
    string_list_free(&words);
}

/* ERROR_UNSUPPORTED says that it has no ring. */
static bool save(pid_t pid, SavedSnapshots *saved, Error *error)
{
    char *file = find_process_file(pid);
    if (!file)
        return error_set(error, ERROR_UNSUPPORTED, "no ring");
    char *folder = path_folder(file);
    uint32_t number = 0;
    TraceClaim claim;
    bool ok = trace_claim_open(&claim, folder, CLAIM_JOIN, error) &&
              ring_copy(file, (uint32_t)pid, TRACE_TRIGGER_REQUEST, &number, error);
    trace_claim_close(&claim);
    if (ok)
        ARRAY_PUSH(saved, (SavedSnapshot){pid, number, string_copy(folder)});
    free(folder);
    free(file);
    return ok;
}

bool snapshot_request(pid_t pid, SavedSnapshots *saved, Error *error)
{
    if (!live_process_check(pid, error))
        return false;
    Pids pids = {0};
    Error failure = {0};
    bool ok = true;
    ARRAY_PUSH(&pids, pid);
    for (size_t i = 0; ok && i < pids.count; i++) {
        if (save(pids.items[i], saved, &failure))
            continue;
        ok = failure.kind == ERROR_UNSUPPORTED;
        add_children(pids.items[i], &pids);
    }
    ARRAY_FREE(&pids);
    if (!ok)
        return error_set(error, failure.kind, "%s", failure.message);
    if (saved->count)
        return true;
    error_set(error, ERROR_UNSUPPORTED, "process %d is not recording into a ring", (int)pid);
    return error_hint(error, "start it with `callsight run --ring MB`, or with TRACE_ENABLE=1 "
                             "TRACE_MODE=ring");
}

void saved_snapshots_free(SavedSnapshots *saved)
{
    ARRAY_EACH(snapshot, saved)
        free(snapshot->folder);
    ARRAY_FREE(saved);
}
